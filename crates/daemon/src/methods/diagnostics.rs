//! `code.diagnostics`.

use protocol::frame::MAX_PAYLOAD_BYTES;
use protocol::methods::lsp::{
    CodeDiagnostics, Diagnostic, DiagnosticsParams, DiagnosticsReply, Unchecked,
};
use workspace::{Error, Kind, Request, Result};

use super::paging::within;
use crate::dispatch::Methods;

const DEFAULT_LIMIT: usize = 200;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<CodeDiagnostics>(diagnostics);
}

fn diagnostics(request: &Request, params: DiagnosticsParams) -> Result<DiagnosticsReply> {
    let report = request.diagnostics(params.path.as_deref())?;
    let total = report.diagnostics().count();
    let awaited = report
        .files
        .iter()
        .filter_map(|file| file.unchecked.as_ref())
        .find(|why| why.is_temporary());
    if let Some(why) = awaited.filter(|_| total == 0) {
        return Err(Error::new(Kind::Timeout, format!("not ready: {why}")));
    }
    let all = report.diagnostics().map(|(path, found)| Diagnostic {
        path: request.show(path),
        line: found.line,
        column: found.column,
        severity: found.severity.name().to_owned(),
        message: found.message.clone(),
        source: found.source.clone(),
        code: found.code.clone(),
    });
    // Half of the frame is left for the other lists.
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
    let (diagnostics, cut) = within(
        all.skip(params.skip.unwrap_or(0)),
        limit,
        MAX_PAYLOAD_BYTES / 2,
    );
    let unchecked = report.files.iter().filter_map(|file| {
        Some(Unchecked {
            path: request.show(&file.path),
            reason: tools::code::why_unchecked(file)?,
        })
    });
    let unchecked: Vec<_> = unchecked.collect();
    Ok(DiagnosticsReply {
        diagnostics,
        total,
        truncated: cut || report.left_out > 0,
        precise: unchecked.is_empty() && report.left_out == 0 && report.omitted.is_empty(),
        ready: awaited.is_none(),
        unchecked,
        notes: tools::code::diagnostics_notes(request, &report),
        omitted: report.omitted,
    })
}
