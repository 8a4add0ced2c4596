//! Diagnostics that are known to be for a file's current bytes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use vfs::{Location, RelPath};

use crate::connection::Deadline;
use crate::documents::{Session, builds_what_is_open};
use crate::error::one_line;
use crate::position::{Index, Position, Range, uri};
use crate::state::{Check, RawDiagnostic};
use crate::{Dialect, Reason};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// Both counted from 1; the column in characters. A server always gives one.
    pub line: usize,
    pub column: Option<usize>,
    pub severity: Severity,
    pub message: String,
    pub source: String,
    pub code: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Checked {
    pub server: String,
    /// By position.
    pub diagnostics: Vec<Diagnostic>,
    /// Why there may be more than these.
    pub caveat: Option<String>,
}

pub struct Edited<'a> {
    pub location: &'a Location,
    /// `None` for a new file.
    pub before: Option<&'a str>,
}

/// A failure that is the server's ends the call; one that is a file's is that file's result.
type PerFile = Result<Vec<Result<Checked, Reason>>, Reason>;

pub(crate) fn check(session: &mut Session, files: &[&Location], deadline: Deadline) -> PerFile {
    let opened: Vec<_> = files.iter().map(|file| session.open(file)).collect();
    session.refresh(
        &files.iter().map(|file| &file.real).collect::<Vec<_>>(),
        deadline,
    )?;
    let mut caveat = session.caveat();
    let runs_cargo = session.spec.dialect == Dialect::RustAnalyzer;
    if runs_cargo {
        cargo_check(session, deadline)?;
        caveat = caveat.or_else(|| failures_elsewhere(session, files));
    }
    let mut results = Vec::new();
    for (file, opened) in files.iter().zip(opened) {
        let diagnostics = opened.and_then(|text| {
            let own = session.diagnose(&file.real, deadline)?;
            Ok(if runs_cargo {
                with_cargos(session, &file.real, &text, own)
            } else {
                own
            })
        });
        results.push(session.checked(diagnostics, caveat.clone())?);
    }
    Ok(results)
}

/// The errors of each file that its earlier text did not have. Where those are
/// not remembered, the server is shown the earlier text first.
pub(crate) fn brought_in(session: &mut Session, files: &[&Edited], deadline: Deadline) -> PerFile {
    let remembered = |session: &Session, file: &Edited| {
        let Some(before) = file.before else {
            return Some(Vec::new());
        };
        let (text, diagnostics) = session
            .documents
            .open
            .get(&file.location.real)?
            .last_checked
            .as_ref()?;
        (**text == *before).then(|| diagnostics.clone())
    };
    let reals: Vec<_> = files.iter().map(|file| &file.location.real).collect();
    let mut baselines: Option<Vec<_>> =
        files.iter().map(|file| remembered(session, file)).collect();
    if baselines.is_none() {
        let opened = |session: &Session, file: &Edited| {
            file.before
                .filter(|_| session.documents.open.contains_key(&file.location.real))
                .map(Arc::from)
        };
        let earlier: Vec<Option<Arc<str>>> =
            files.iter().map(|file| opened(session, file)).collect();
        for (real, text) in reals.iter().zip(&earlier) {
            text.iter().for_each(|text| session.set_text(real, text));
        }
        let found = session.refresh(&reals, deadline).and_then(|()| {
            let diagnose = |(real, text): (&&PathBuf, &Option<_>)| {
                if text.is_some() {
                    session.diagnose(real, deadline)
                } else {
                    Ok(Vec::new())
                }
            };
            reals.iter().zip(&earlier).map(diagnose).collect()
        });
        // Whatever happened, the server must not be left holding the earlier text.
        files
            .iter()
            .for_each(|file| session.open_or_close(file.location));
        baselines = Some(found?);
    }
    let opened: Vec<_> = files
        .iter()
        .map(|file| session.open(file.location))
        .collect();
    session.refresh(&reals, deadline)?;
    let caveat = (session.spec.dialect == Dialect::RustAnalyzer)
        .then(|| "cargo check, which finds more, was not run".to_string());
    let mut results = Vec::new();
    for ((real, opened), mut baseline) in
        reals.iter().zip(opened).zip(baselines.unwrap_or_default())
    {
        let mut is_new =
            |found: &Diagnostic| match baseline.iter().position(|old| old.message == found.message)
            {
                Some(known) => baseline.swap_remove(known).severity != Severity::Error,
                None => true,
            };
        let errors = opened.and_then(|_| session.diagnose(real, deadline));
        let new = errors.map(|all| {
            all.into_iter()
                .filter(|found| found.severity == Severity::Error && is_new(found))
                .collect()
        });
        results.push(session.checked(new, caveat.clone())?);
    }
    Ok(results)
}

impl Session<'_> {
    fn checked(
        &self,
        diagnostics: Result<Vec<Diagnostic>, Reason>,
        caveat: Option<String>,
    ) -> Result<Result<Checked, Reason>, Reason> {
        match diagnostics {
            Ok(diagnostics) => Ok(Ok(Checked {
                server: self.spec.name.clone(),
                diagnostics,
                caveat,
            })),
            Err(reason @ Reason::Failed(_)) => Ok(Err(reason)),
            Err(reason) => Err(reason),
        }
    }

    /// Makes a publishing server rebuild those of these documents around which something
    /// has changed. Only reopening one is sure to be answered, even with the same diagnostics.
    pub fn refresh(&mut self, reals: &[&PathBuf], deadline: Deadline) -> Result<(), Reason> {
        if !builds_what_is_open(self.spec, self.connection) {
            return Ok(());
        }
        let outdated = |real: &&&PathBuf| {
            self.documents
                .open
                .get(**real)
                .is_some_and(|document| document.current_at != self.documents.generation)
        };
        let outdated: Vec<_> = reals.iter().filter(outdated).collect();
        if outdated.is_empty() {
            return Ok(());
        }
        outdated.iter().for_each(|real| self.retract(real));
        // Closing is answered with an empty list, which must not pass for the new one.
        let flushed = self.connection.round_trip(deadline);
        for real in outdated {
            self.connection.state().published.remove(*real);
            self.announce(real);
        }
        flushed
    }

    /// What the server publishes for the version of the document that it now holds.
    pub fn published(&self, real: &Path, deadline: Deadline) -> Result<Vec<RawDiagnostic>, Reason> {
        let version = self
            .documents
            .open
            .get(real)
            .map(|document| document.version);
        self.connection.wait(deadline, |state| {
            let published = state.published.get(real)?;
            let current = !state.sends_versions || published.version == version;
            current.then(|| published.diagnostics.clone())
        })
    }

    /// The server's own diagnostics for an open document.
    fn diagnose(&mut self, real: &Path, deadline: Deadline) -> Result<Vec<Diagnostic>, Reason> {
        let offers_pull = self.connection.state().offers_pull;
        let raw = match self.spec.dialect {
            Dialect::Tsserver => ask_tsserver(self, real, deadline)?,
            _ if offers_pull => {
                let mut report = self.connection.request(
                    "textDocument/diagnostic",
                    json!({ "textDocument": { "uri": uri(real) } }),
                    deadline,
                )?;
                parse(report.get_mut("items").map(Value::take))?
            }
            // Older releases cannot be asked, and leave it all to `cargo check`.
            Dialect::RustAnalyzer => Vec::new(),
            Dialect::Standard => self.published(real, deadline)?,
        };
        let text = self
            .documents
            .open
            .get(real)
            .map(|document| document.text.clone())
            .unwrap_or_default();
        let diagnostics = self.convert(&text, raw);
        if let Some(document) = self.documents.open.get_mut(real) {
            document.last_checked = Some((text, diagnostics.clone()));
        }
        Ok(diagnostics)
    }

    fn convert(&self, text: &str, raw: Vec<RawDiagnostic>) -> Vec<Diagnostic> {
        let index = Index::new(text, self.connection.state().units);
        let convert = |raw: RawDiagnostic| {
            let spot = index.spot(raw.range.start);
            Diagnostic {
                line: spot.line,
                column: Some(spot.characters + 1),
                severity: match raw.severity {
                    None | Some(1) => Severity::Error,
                    Some(2) => Severity::Warning,
                    Some(_) => Severity::Hint,
                },
                message: one_line(&raw.message.trim().replace('\n', "; "), 600),
                source: raw.source.unwrap_or_else(|| self.spec.name.clone()),
                code: raw
                    .code
                    .as_str()
                    .map(Into::into)
                    .or_else(|| raw.code.as_i64().map(|code| code.to_string())),
            }
        };
        let mut diagnostics: Vec<_> = raw.into_iter().map(convert).collect();
        diagnostics.sort();
        diagnostics.dedup();
        diagnostics
    }
}

fn parse<T: for<'de> Deserialize<'de>>(answer: Option<Value>) -> Result<Vec<T>, Reason> {
    Vec::deserialize(answer.unwrap_or_default())
        .map_err(|error| Reason::Failed(format!("gave a malformed answer: {error}")))
}

fn ask_tsserver(
    session: &Session,
    real: &Path,
    deadline: Deadline,
) -> Result<Vec<RawDiagnostic>, Reason> {
    #[derive(Deserialize)]
    struct Start {
        line: usize,
        offset: usize,
    }
    #[derive(Deserialize)]
    struct Item {
        start: Start,
        text: String,
        category: String,
        #[serde(default)]
        code: Value,
    }
    let mut found = Vec::new();
    for kind in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
        let params = json!({ "command": "typescript.tsserverRequest", "arguments": [kind, { "file": uri(real) }] });
        let mut answer =
            session
                .connection
                .request("workspace/executeCommand", params, deadline)?;
        found.extend(
            parse(answer.get_mut("body").map(Value::take))?
                .into_iter()
                .map(|item: Item| RawDiagnostic {
                    range: Range {
                        start: Position {
                            line: item.start.line.saturating_sub(1),
                            character: item.start.offset.saturating_sub(1),
                        },
                    },
                    severity: Some(match item.category.as_str() {
                        "error" => 1,
                        "warning" => 2,
                        _ => 4,
                    }),
                    message: item.text,
                    source: Some("typescript".into()),
                    code: item.code,
                }),
        );
    }
    Ok(found)
}

/// Returns once a `cargo check` that began after the last change has ended. One runs
/// at a time, since the end of a cancelled check looks like that of a clean one.
fn cargo_check(session: &Session, deadline: Deadline) -> Result<(), Reason> {
    /// A request that has not been taken up by now was dropped.
    const PICK_UP: Duration = Duration::from_secs(5);
    let (connection, generation) = (session.connection, session.documents.generation);
    loop {
        let is_current = connection.wait(deadline, |state| match state.check.asked {
            _ if state.loading || state.check.running > 0 => None,
            Some((_, at)) if !state.check.begun => (at.elapsed() > PICK_UP).then_some(false),
            asked => Some(asked.is_some_and(|(asked, _)| asked == generation)),
        })?;
        if !is_current {
            connection.state().check = Check {
                asked: Some((generation, Instant::now())),
                ..Check::default()
            };
            connection.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
            continue;
        }
        // The results follow the word that it has ended.
        connection.round_trip(deadline)?;
        let mut state = connection.state();
        if let Some(failure) = state.check.failure.take() {
            state.check = Check::default();
            return Err(Reason::Failed(format!(
                "could not run cargo check: {failure}"
            )));
        }
        if state.check.running == 0 && state.check.begun {
            return Ok(());
        }
    }
}

/// rust-analyzer's own findings and rustc's; where both report an error on a line, rustc's words.
fn with_cargos(
    session: &Session,
    real: &Path,
    text: &str,
    own: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let published = session
        .connection
        .state()
        .published
        .get(real)
        .map(|published| published.diagnostics.clone());
    let mut all = session.convert(text, published.unwrap_or_default());
    let repeats = |own: &Diagnostic| {
        all.iter()
            .any(|rustc| (rustc.line, rustc.severity) == (own.line, own.severity))
    };
    let own: Vec<_> = own.into_iter().filter(|own| !repeats(own)).collect();
    all.extend(own);
    all.sort();
    all
}

/// Cargo does not check a crate whose dependency fails, so errors elsewhere can hide errors here.
fn failures_elsewhere(session: &Session, files: &[&Location]) -> Option<String> {
    let state = session.connection.state();
    let failing = (state.published.iter())
        .filter(|(real, published)| {
            published
                .diagnostics
                .iter()
                .any(|found| found.severity == Some(1))
                && !files.iter().any(|file| file.real == **real)
        })
        .map(|(real, _)| RelPath::within(session.vfs.root(), real));
    let mut failing: Vec<_> = failing.collect();
    failing.sort();
    let more = if failing.len() > 1 {
        format!(" and {} more files", failing.len() - 1)
    } else {
        String::new()
    };
    Some(format!(
        "cargo check also fails in {}{more}",
        failing.first()?
    ))
}
