//! The record of what a server has said so far. The connection's reader keeps it current.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gen_lsp_types::{LspNotificationMethod as Method, MessageType, ShowMessageParams};
use lsp_server::{RequestId, ResponseError};
use serde_json::{Value, from_value};

use crate::error::{Reason, one_line};
use crate::hang_timer::HangTimer;
use crate::messages::{Progress, Published, ServerStatus, Stage};
use crate::position::{self, Encoding};

#[derive(Default)]
pub(crate) struct State {
    /// Each request that a caller waits for has an entry, which is filled when its answer arrives.
    pub answers: HashMap<RequestId, Option<Result<Value, ResponseError>>>,
    pub is_initialized: bool,
    pub encoding: Encoding,
    /// The server answers `textDocument/diagnostic`.
    pub offers_pull: bool,
    pub offers_references: bool,
    pub offers_rename: bool,
    /// The server answers `workspace/willRenameFiles`.
    pub offers_moves: bool,
    /// The title of each piece of work under way, by its progress token.
    pub progress: BTreeMap<String, String>,
    /// rust-analyzer has not yet reported that it has loaded the project.
    pub is_loading: bool,
    pub problem: Option<Problem>,
    pub published: HashMap<PathBuf, Published>,
    /// The server has published with a version, so a list without one is for a closed document.
    pub sends_versions: bool,
    /// Since this time, and this processor time, the server has had no news and has done no work.
    pub idle_since: Option<(Instant, Duration)>,
    pub check: CargoCheck,
    pub hang_timer: Option<HangTimer>,
    pub ended: Option<Ended>,
    /// The line of the server's stderr that best explains a failure to start.
    pub startup_error: String,
}

/// Something that the server says is wrong with the project.
#[derive(Clone)]
pub(crate) struct Problem {
    pub message: String,
    pub is_fatal: bool,
}

#[derive(Clone)]
pub(crate) struct Ended {
    pub at: Instant,
    pub how: String,
    pub was_idle: bool,
}

/// The state of rust-analyzer's `cargo check`, which runs only on request.
#[derive(Default)]
pub(crate) struct CargoCheck {
    /// The generation of the documents for which a check was last requested, and when that was.
    pub asked: Option<(u64, Instant)>,
    pub begun: bool,
    /// The number of Cargo workspaces that are being checked.
    pub running: usize,
    pub failure: Option<String>,
}

impl State {
    /// Records a notification from the server. One that is unknown or malformed is ignored.
    pub fn record(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        let line = |text: Option<String>| one_line(&text.unwrap_or_default(), 300);
        match Method::from(method) {
            Method::TextDocumentPublishDiagnostics => {
                self.idle_since = None;
                let published: Published = from_value(params)?;
                if let Some(path) = position::path(&published.uri) {
                    self.sends_versions |= published.version.is_some();
                    self.published.insert(path, published);
                }
            }
            Method::Progress => {
                self.idle_since = None;
                let Progress { token, value } = from_value(params)?;
                let (token, check) = (token.to_string(), &mut self.check);
                match (value, token.contains("/flycheck/")) {
                    (Stage::Begin { .. }, true) => {
                        (check.begun, check.running) = (true, check.running + 1)
                    }
                    (Stage::End, true) => check.running = check.running.saturating_sub(1),
                    (Stage::Begin { title }, _) => drop(self.progress.insert(token, line(title))),
                    (Stage::End, _) => drop(self.progress.remove(&token)),
                }
            }
            Method::Custom("experimental/serverStatus") => {
                let status: ServerStatus = from_value(params)?;
                self.is_loading = !status.quiescent;
                self.problem = (status.health != "ok").then(|| Problem {
                    message: line(status.message),
                    is_fatal: status.health == "error",
                });
                // Reloading the workspace drops a running check without reporting its end.
                if self.is_loading {
                    self.check = CargoCheck::default();
                }
            }
            Method::WindowShowMessage if self.check.asked.is_some() => {
                let ShowMessageParams { kind, message } = from_value(params)?;
                if matches!(kind, MessageType::Error | MessageType::Warning) {
                    self.check.failure = Some(line(Some(message)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn is_loaded(&self) -> bool {
        self.is_initialized && !self.is_loading
    }

    /// A server that is loading a project may be silent for long spells, so it gets ten timeouts.
    pub fn has_hung(&self, timeout: Duration) -> bool {
        let factor = if self.is_initialized && self.is_loading {
            10
        } else {
            1
        };
        self.hang_timer
            .is_some_and(|timer| timer.remaining(timeout * factor).is_zero())
    }

    /// Returns a reason if the server has loaded, but neither answers nor works.
    pub fn silence(&self, timeout: Duration) -> Option<Reason> {
        let timer = self
            .hang_timer
            .filter(|it| self.is_loaded() && !it.is_busy())?;
        let restart_in = timer.remaining(timeout);
        Some(Reason::Silent { restart_in })
    }

    /// Returns the title of some work that the server is doing.
    pub fn activity(&self) -> Option<&String> {
        self.progress.values().find(|title| !title.is_empty())
    }

    /// Returns the `state` and `detail` of a running server's status.
    pub fn summary(&self) -> (&'static str, String) {
        let name = match (self.is_loaded(), self.hang_timer) {
            (true, Some(timer)) if timer.is_busy() => "busy",
            (true, Some(_)) => "silent",
            (true, None) if self.progress.is_empty() => "ready",
            _ => "loading",
        };
        let problem = self.problem.as_ref().map(|problem| &problem.message);
        (
            name,
            problem.or(self.activity()).cloned().unwrap_or_default(),
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_that_break_the_protocol_do_not_hide_a_message() {
        let range = json!({ "start": { "line": 1, "character": 0 }, "end": { "line": f64::MAX } });
        let found = json!({ "range": range, "message": "bad", "code": 1_u64 << 40, "tags": "" });
        let published = json!({ "uri": "file:/a b.c", "diagnostics": [found] });
        let begun =
            json!({ "token": 1_u64 << 40, "value": { "kind": "begin", "percentage": 0.5 } });
        let mut state = State::default();
        state.record("$/progress", begun).unwrap();
        state
            .record("textDocument/publishDiagnostics", published)
            .unwrap();
        assert_eq!(state.progress.len(), 1);
        let published = &state.published[&PathBuf::from("/a b.c")];
        assert_eq!(published.diagnostics[0].message, "bad");
    }
}
