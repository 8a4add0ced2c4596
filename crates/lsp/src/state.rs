//! What a server has told us so far. The connection's reader keeps it current.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lsp_server::{RequestId, ResponseError};
use serde::Deserialize;
use serde_json::Value;

use crate::error::one_line;
use crate::position::{self, Range, Units};

#[derive(Default)]
pub(crate) struct State {
    /// The requests that someone waits for, and then their answers.
    pub answers: HashMap<RequestId, Option<Result<Value, ResponseError>>>,
    pub initialized: bool,
    pub units: Units,
    pub offers_pull: bool,
    /// The title of each piece of work under way, by token.
    pub progress: BTreeMap<String, String>,
    /// rust-analyzer's word that it has not finished loading.
    pub loading: bool,
    /// What the server says is wrong with the project, and whether that is fatal.
    pub trouble: Option<(String, bool)>,
    pub published: HashMap<PathBuf, Published>,
    /// Once it has, a list without a version is only the echo of a closed document.
    pub sends_versions: bool,
    pub check: Check,
    /// Since when it has owed an answer and sent nothing at all.
    pub silent_since: Option<Instant>,
    pub ended: Option<Ended>,
    /// The most telling line of its stderr.
    pub last_words: String,
}

pub(crate) struct Ended {
    pub at: Instant,
    /// `None` if it was stopped for being idle.
    pub how: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Published {
    uri: String,
    pub version: Option<i64>,
    pub diagnostics: Vec<RawDiagnostic>,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct RawDiagnostic {
    pub range: Range,
    pub severity: Option<u8>,
    pub message: String,
    pub source: Option<String>,
    #[serde(default)]
    pub code: Value,
}

/// rust-analyzer's `cargo check`, which runs only when we ask.
#[derive(Default)]
pub(crate) struct Check {
    /// The generation of the files that it was last asked about, and when.
    pub asked: Option<(u64, Instant)>,
    pub begun: bool,
    /// One for each Cargo workspace.
    pub running: usize,
    pub failure: Option<String>,
}

impl State {
    pub fn notified(&mut self, method: &str, params: Value) {
        let text = |value: &Value| one_line(value.as_str().unwrap_or_default(), 300);
        match method {
            "textDocument/publishDiagnostics" => {
                if let Ok(published) = Published::deserialize(params)
                    && let Some(path) = position::path(&published.uri)
                {
                    self.sends_versions |= published.version.is_some();
                    self.published.insert(path, published);
                }
            }
            "$/progress" => {
                let token = params["token"].to_string();
                match (
                    params["value"]["kind"].as_str(),
                    token.contains("/flycheck/"),
                ) {
                    (Some("begin"), true) => {
                        (self.check.begun, self.check.running) = (true, self.check.running + 1)
                    }
                    (Some("end"), true) => {
                        self.check.running = self.check.running.saturating_sub(1)
                    }
                    (Some("begin"), false) => {
                        drop(self.progress.insert(token, text(&params["value"]["title"])))
                    }
                    (Some("end"), false) => drop(self.progress.remove(&token)),
                    _ => {}
                }
            }
            "experimental/serverStatus" => {
                self.loading = params["quiescent"] != true;
                self.trouble = (params["health"] != "ok")
                    .then(|| (text(&params["message"]), params["health"] == "error"));
                // Reloading the workspace drops a check without a word.
                if self.loading {
                    self.check = Check::default();
                }
            }
            "window/showMessage"
                if self.check.asked.is_some() && params["type"].as_u64() <= Some(2) =>
            {
                self.check.failure = Some(text(&params["message"]));
            }
            _ => {}
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.initialized && !self.loading
    }

    /// A server that is loading a project may be deaf for long spells, and gets ten times as long.
    pub fn has_hung(&self, patience: Duration) -> bool {
        let patience = if self.initialized && self.loading {
            patience * 10
        } else {
            patience
        };
        self.silent_since
            .is_some_and(|since| since.elapsed() >= patience)
    }

    /// What it is doing, in brackets after a space; or nothing.
    pub fn activity(&self) -> String {
        self.progress
            .values()
            .find(|title| !title.is_empty())
            .map(|title| format!(" ({title})"))
            .unwrap_or_default()
    }
}
