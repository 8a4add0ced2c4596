//! Gets diagnostics that are known to be for a file's current bytes.

use std::path::Path;

use gen_lsp_types as lsp;
use serde_json::json;
use vfs::Location;

use crate::error::Reason;
use crate::messages::{Pulled, RawDiagnostic, TsserverReply};
use crate::position::{document_id, uri};
use crate::report::{Checked, Diagnostic, Severity};
use crate::rust_analyzer;
use crate::session::Session;
use crate::spec::Dialect;

pub struct Edited<'a> {
    pub location: &'a Location,
    /// The text before the edit, or `None` for a new file.
    pub before: Option<&'a str>,
}

/// The outer error is the server's, and ends the call. An inner error concerns only its file.
pub(crate) type PerFile = Result<Vec<Result<Checked, Reason>>, Reason>;

pub(crate) fn check(session: &mut Session, files: &[&Location]) -> PerFile {
    let opened = open_all(session, files)?;
    let mut caveat = session.caveat();
    let runs_cargo = session.spec.dialect == Dialect::RustAnalyzer;
    if runs_cargo {
        rust_analyzer::cargo_check(session)?;
        caveat = caveat.or_else(|| rust_analyzer::failures_elsewhere(session, files));
    }
    let check = |(file, opened): (&&Location, Result<(), Reason>)| {
        let mut found = opened.and_then(|()| diagnose(session, &file.real));
        if runs_cargo {
            found = found.map(|own| rust_analyzer::merge_with_cargo(session, &file.real, own));
        }
        checked(session, found, &caveat)
    };
    files.iter().zip(opened).map(check).collect()
}

/// Returns the errors of each file that its earlier text did not have.
pub(crate) fn new_errors(session: &mut Session, files: &[&Edited]) -> PerFile {
    let remembered = files.iter().map(|file| remembered_baseline(session, file));
    let baselines = match remembered.collect() {
        Some(baselines) => baselines,
        None => check_earlier_texts(session, files)?,
    };
    let locations: Vec<_> = files.iter().map(|file| file.location).collect();
    let opened = open_all(session, &locations)?;
    let caveat = (session.spec.dialect == Dialect::RustAnalyzer)
        .then(|| "cargo check, which finds more, was not run".to_string());
    let mut results = Vec::new();
    for ((file, opened), mut baseline) in locations.iter().zip(opened).zip(baselines) {
        // Each earlier diagnostic accounts for at most one error with the same message.
        let is_new = |found: &Diagnostic| {
            let known = baseline.iter().position(|old| old.message == found.message);
            known.is_none_or(|at| baseline.swap_remove(at).severity != Severity::Error)
        };
        let found = opened
            .and_then(|()| diagnose(session, &file.real))
            .map(|all| {
                let errors = all.into_iter().filter(|it| it.severity == Severity::Error);
                errors.filter(is_new).collect()
            });
        results.push(checked(session, found, &caveat)?);
    }
    Ok(results)
}

/// Returns the diagnostics of a file's earlier text, if that was the last text to be checked.
fn remembered_baseline(session: &Session, file: &Edited) -> Option<Vec<Diagnostic>> {
    let Some(before) = file.before else {
        return Some(Vec::new());
    };
    let document = session.documents.open.get(&file.location.real)?;
    let (text, diagnostics) = document.last_checked.as_ref()?;
    (**text == *before).then(|| diagnostics.clone())
}

/// Briefly gives the server the files' earlier texts, and returns their diagnostics.
fn check_earlier_texts(
    session: &mut Session,
    files: &[&Edited],
) -> Result<Vec<Vec<Diagnostic>>, Reason> {
    let reals: Vec<_> = files.iter().map(|file| &file.location.real).collect();
    let mut reverted = Vec::new();
    for (file, &real) in files.iter().zip(&reals) {
        if let Some(before) = file.before
            && session.documents.open.contains_key(real)
        {
            session.set_text(real, &before.into());
            reverted.push(real);
        }
    }
    let baselines = session.rebuild(&reals).and_then(|()| {
        let baseline = |real: &&_| match reverted.contains(real) {
            true => diagnose(session, real),
            false => Ok(Vec::new()),
        };
        reals.iter().map(baseline).collect()
    });
    // Whatever happened, the server must not be left with an earlier text.
    for file in files {
        if session.open(file.location).is_err() {
            session.close(&file.location.real);
        }
    }
    baselines
}

/// Brings the server up to date on each file, and says for each whether it could be opened.
pub(crate) fn open_all(
    session: &mut Session,
    files: &[&Location],
) -> Result<Vec<Result<(), Reason>>, Reason> {
    let opened = files.iter().map(|it| session.open(it).map(drop)).collect();
    session.rebuild(&Vec::from_iter(files.iter().map(|file| &file.real)))?;
    Ok(opened)
}

fn checked(
    session: &Session,
    found: Result<Vec<Diagnostic>, Reason>,
    caveat: &Option<String>,
) -> Result<Result<Checked, Reason>, Reason> {
    match found {
        Ok(diagnostics) => Ok(Ok(Checked {
            server: session.spec.name.clone(),
            diagnostics,
            caveat: caveat.clone(),
        })),
        Err(reason @ Reason::Failed(_)) => Ok(Err(reason)),
        Err(reason) => Err(reason),
    }
}

/// Asks for an open document's diagnostics, and remembers them.
pub(crate) fn diagnose(session: &mut Session, real: &Path) -> Result<Vec<Diagnostic>, Reason> {
    let raw = ask(session, real)?;
    let diagnostics = session.convert(real, raw);
    if let Some(document) = session.documents.open.get_mut(real) {
        document.last_checked = Some((document.text.clone(), diagnostics.clone()));
    }
    Ok(diagnostics)
}

/// Returns the server's own diagnostics for an open document.
pub(crate) fn ask(session: &Session, real: &Path) -> Result<Vec<RawDiagnostic>, Reason> {
    let offers_pull = session.connection.state().offers_pull;
    let mut found = match session.spec.dialect {
        Dialect::Tsserver => ask_tsserver(session, real)?,
        _ if offers_pull => pull(session, real)?.items,
        // Older releases cannot be asked, and leave every diagnostic to `cargo check`.
        Dialect::RustAnalyzer => Vec::new(),
        Dialect::Standard => session.published(real)?,
    };
    if !session.spec.serves(Path::new("component.vue")) {
        found.retain(|it| !misses_a_component(it, real));
    }
    Ok(found)
}

/// TypeScript's own server finds no Vue file, although the project's checker does. Only a relative
/// path can show that one is really missing.
fn misses_a_component(found: &RawDiagnostic, importer: &Path) -> bool {
    const MODULE_NOT_FOUND: u32 = 2307;
    let module = found.message.split('\'').nth(1).unwrap_or_default();
    found.code == MODULE_NOT_FOUND
        && module.ends_with(".vue")
        && (!module.starts_with('.') || importer.with_file_name(module).is_file())
}

fn pull(session: &Session, real: &Path) -> Result<Pulled, Reason> {
    let params = lsp::DocumentDiagnosticParams {
        text_document: document_id(real),
        identifier: None,
        previous_result_id: None,
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    };
    session.request::<lsp::DocumentDiagnosticRequest, _>(params)
}

fn ask_tsserver(session: &Session, real: &Path) -> Result<Vec<RawDiagnostic>, Reason> {
    let mut found = Vec::new();
    for kind in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
        let params = lsp::ExecuteCommandParams {
            command: "typescript.tsserverRequest".into(),
            arguments: Some(vec![kind.into(), json!({ "file": uri(real) })]),
            ..Default::default()
        };
        let reply = session.request::<lsp::ExecuteCommandRequest, TsserverReply>(params)?;
        found.extend(reply.body.into_iter().map(RawDiagnostic::from));
    }
    Ok(found)
}
