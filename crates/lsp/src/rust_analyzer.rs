//! Runs rust-analyzer's `cargo check`, which finds the errors that the server itself does not.

use std::path::Path;
use std::time::{Duration, Instant};

use gen_lsp_types::{
    DiagnosticSeverity, LspNotificationMethod, MessageDirection, Notification,
    TextDocumentIdentifier,
};
use serde::{Deserialize, Serialize};
use vfs::{Location, RelPath};

use crate::error::Reason;
use crate::messages::RawDiagnostic;
use crate::report::Diagnostic;
use crate::session::Session;
use crate::state::CargoCheck;

/// If a check has not begun this long after it was asked for, the server has dropped the request.
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// Asks for a check of one document's workspace or, without a document, of every workspace.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunFlycheck {
    text_document: Option<TextDocumentIdentifier>,
}

impl Notification for RunFlycheck {
    type Params = Self;
    const METHOD: LspNotificationMethod<'static> =
        LspNotificationMethod::new("rust-analyzer/runFlycheck");
    const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ClientToServer;
}

/// Returns once a `cargo check` that began after the last change has ended. Only one runs at a
/// time, because the end of a cancelled check looks like the end of a clean one.
pub(crate) fn cargo_check(session: &Session) -> Result<(), Reason> {
    let (connection, generation) = (session.connection, session.documents.generation);
    loop {
        let is_current = connection.wait(session.deadline, |state| match state.check.asked {
            _ if state.is_loading || state.check.running > 0 => None,
            Some((_, at)) if !state.check.begun => (at.elapsed() > START_TIMEOUT).then_some(false),
            asked => Some(asked.is_some_and(|(asked, _)| asked == generation)),
        })?;
        if !is_current {
            connection.state().check = CargoCheck {
                asked: Some((generation, Instant::now())),
                ..CargoCheck::default()
            };
            let text_document = None;
            connection.notify::<RunFlycheck>(RunFlycheck { text_document });
            continue;
        }
        // The server publishes the results after it reports that the check has ended.
        connection.round_trip(session.deadline)?;
        let check = &mut connection.state().check;
        if let Some(failure) = check.failure.take() {
            *check = CargoCheck::default();
            let message = format!("could not run cargo check: {failure}");
            return Err(Reason::Failed(message));
        }
        if check.running == 0 && check.begun {
            return Ok(());
        }
    }
}

/// Adds rustc's diagnostics to the server's `own`. Where both report on one line, rustc's are kept.
pub(crate) fn merge_with_cargo(
    session: &Session,
    real: &Path,
    mut own: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let published = session
        .connection
        .state()
        .published
        .get(real)
        .map(|it| it.diagnostics.clone());
    let rustc = session.convert(real, published.unwrap_or_default());
    let place = |it: &Diagnostic| (it.line, it.severity);
    own.retain(|own| !rustc.iter().any(|it| place(it) == place(own)));
    own.extend(rustc);
    own.sort();
    own
}

/// Returns a caveat if other files have errors. Those can hide errors in `files`, because Cargo
/// does not check a crate whose dependency fails.
pub(crate) fn failures_elsewhere(session: &Session, files: &[&Location]) -> Option<String> {
    let is_error = |it: &RawDiagnostic| it.severity == Some(DiagnosticSeverity::Error);
    let mut failing = Vec::new();
    for (real, published) in &session.connection.state().published {
        if published.diagnostics.iter().any(is_error) && !files.iter().any(|it| it.real == *real) {
            failing.push(RelPath::within(session.vfs.root(), real));
        }
    }
    let first = failing.iter().min()?;
    Some(match failing.len() - 1 {
        0 => format!("cargo check also fails in {first}"),
        more => format!("cargo check also fails in {first} and {more} more files"),
    })
}
