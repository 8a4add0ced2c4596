//! `code.diagnostics`, `code.lookup` and `code.servers`.

use protocol::frame::MAX_PAYLOAD_BYTES;
use protocol::methods::lsp::{
    CodeDiagnostics, CodeLookup, CodeServers, Diagnostic, DiagnosticsParams, DiagnosticsReply,
    FoundDefinition, LookupParams, LookupReply, ServersReply, Unchecked,
};
use workspace::text::line_span;
use workspace::{Error, Kind, Request, Result};

use super::paging::within;
use crate::dispatch::Methods;

const DEFAULT_LIMIT: usize = 200;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<CodeDiagnostics>(diagnostics)
        .add::<CodeLookup>(lookup)
        .add::<CodeServers>(|request, _| {
            let servers = request.needed_servers()?;
            Ok(ServersReply { servers })
        });
}

fn lookup(request: &Request, params: LookupParams) -> Result<LookupReply> {
    let lookup = request.lookup(&params.target)?;
    let found = lookup.names.iter().flat_map(|name| {
        name.found.iter().map(|it| FoundDefinition {
            name: name.word.name.clone(),
            path: it.document.name.clone(),
            start_line: it.lines.first,
            end_line: it.lines.last,
            text: line_span(&it.document.text, it.lines.first, it.lines.last).to_owned(),
        })
    });
    let (definitions, truncated) = within(found, usize::MAX, MAX_PAYLOAD_BYTES / 2);
    let unresolved = lookup.names.iter().filter(|it| it.found.is_empty());
    Ok(LookupReply {
        definitions,
        unresolved: unresolved.map(|it| it.word.name.clone()).collect(),
        precise: lookup.server.is_ok(),
        truncated,
        note: tools::code::lookup_note(&lookup),
        omitted: lookup.omitted,
    })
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
