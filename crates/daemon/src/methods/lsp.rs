//! `code.diagnostics`.

use protocol::methods::lsp::{
    CodeDiagnostics, Diagnostic, DiagnosticsParams, DiagnosticsReply, Unchecked,
};
use tools::{Error, Kind, Result, lsp};

use super::page;
use crate::dispatch::{Context, Methods};

const DEFAULT_LIMIT: usize = 200;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<CodeDiagnostics>(diagnostics);
}

fn diagnostics(context: &Context, params: DiagnosticsParams) -> Result<DiagnosticsReply> {
    let survey = lsp::survey(context, params.path.as_deref())?;
    let total = survey.diagnostics().count();
    let awaited = survey
        .files
        .iter()
        .filter_map(|file| file.unchecked.as_ref())
        .find(|why| why.is_temporary());
    if let Some(why) = awaited.filter(|_| total == 0) {
        return Err(Error::new(Kind::Timeout, format!("not ready: {why}")));
    }
    let all = survey.diagnostics().map(|(path, found)| Diagnostic {
        path: path.to_string(),
        line: found.line,
        column: found.column,
        severity: found.severity.name().to_owned(),
        message: found.message.clone(),
        source: found.source.clone(),
        code: found.code.clone(),
    });
    let json_bytes = |found: &Diagnostic| 6 * (found.path.len() + found.message.len()) + 200;
    let (diagnostics, cut) = page(
        all,
        params.skip,
        params.limit.unwrap_or(DEFAULT_LIMIT),
        json_bytes,
    );
    let unchecked = survey.files.iter().filter_map(|file| {
        Some(Unchecked {
            path: file.path.to_string(),
            reason: file.why_unchecked()?,
        })
    });
    let unchecked: Vec<_> = unchecked.collect();
    Ok(DiagnosticsReply {
        diagnostics,
        total,
        truncated: cut || survey.left_out > 0,
        precise: unchecked.is_empty() && survey.left_out == 0,
        ready: awaited.is_none(),
        unchecked,
        notes: survey.notes,
    })
}
