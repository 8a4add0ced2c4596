//! Decides when the diagnostics that a server publishes unasked are those of the current text.
//!
//! A version says so. Without one, a list may be the empty one with which the server greets a
//! document, or one from before it had indexed the project. So the server must first fall idle.

use std::path::Path;
use std::time::Duration;

use crate::connection::{Connection, Deadline};
use crate::error::Reason;
use crate::messages::RawDiagnostic;
use crate::server::Document;

/// Servers wait up to a second for more keystrokes before they check a document.
const IDLE_AFTER_OPENING: Duration = Duration::from_millis(1500);
/// A server that publishes only changes has none after this long.
const IDLE_WITHOUT_CHANGES: Duration = Duration::from_millis(500);
/// Any other server is not going to check the document after this long.
const IDLE_WITHOUT_LIST: Duration = Duration::from_secs(5);

pub(crate) fn wait(
    connection: &Connection,
    real: &Path,
    document: Option<&Document>,
    deadline: Deadline,
) -> Result<Vec<RawDiagnostic>, Reason> {
    let version = document.map(|it| it.version.into());
    let was_edited = document.is_some_and(|it| it.was_edited);
    let only_changes = connection.spec().publishes_only_changes;
    loop {
        let step = Deadline {
            at: deadline.next_check(),
            ..deadline
        };
        let current = connection.wait(step, |state| {
            let published = state.published.get(real).filter(|_| !only_changes)?;
            let is_current = match state.sends_versions {
                true => published.version == version,
                false => was_edited && state.progress.is_empty(),
            };
            is_current.then(|| published.diagnostics.clone())
        });
        if !matches!(current, Err(Reason::Busy)) || deadline.has_passed() {
            return current;
        }
        let list = || (connection.state().published.get(real)).map(|it| it.diagnostics.clone());
        let sends_versions = connection.state().sends_versions;
        let needed = match (only_changes, sends_versions) {
            (true, _) => IDLE_WITHOUT_CHANGES,
            (_, true) => continue,
            _ if list().is_some() => IDLE_AFTER_OPENING,
            _ => IDLE_WITHOUT_LIST,
        };
        if connection.idle_time() < needed {
            continue;
        }
        // A server that is stopped is idle too.
        connection.round_trip(deadline)?;
        let none = Reason::Failed("has reported nothing about this file".into());
        return list().or(only_changes.then(Vec::new)).ok_or(none);
    }
}
