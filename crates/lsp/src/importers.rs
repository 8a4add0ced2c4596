//! Checks the files that a change to others may have broken.

use std::sync::Arc;
use std::time::Duration;

use syntax::Language;
use vfs::Location;

use crate::diagnostics::{Edited, diagnose, open_all};
use crate::error::{Reason, Unavailable};
use crate::report::{Checked, Diagnostic, Severity};
use crate::rust_analyzer;
use crate::servers::{Servers, by_server};
use crate::session::Session;
use crate::setup::Call;
use crate::spec::{Dialect, Spec};

/// How much a check may cost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only servers that are ready are asked, for at most this long.
    Quick(Duration),
    /// Servers are started and compilers are run, as for [`Servers::diagnostics`].
    Full,
}

impl Effort {
    fn wait(self, call: &Call) -> Duration {
        match self {
            Self::Quick(wait) => wait,
            Self::Full => call.setup.timing.answer,
        }
    }
}

impl Servers {
    /// Returns the errors of each file. The files are checked in order, for as long as time allows.
    pub fn errors(
        &self,
        call: &Call,
        files: &[Location],
        effort: Effort,
    ) -> Vec<Result<Checked, Unavailable>> {
        let (deadline, is_full) = (call.deadline(effort.wait(call)), effort == Effort::Full);
        let loaded_by = if is_full {
            deadline
        } else {
            call.deadline(Duration::ZERO)
        };
        let check = |spec: &Spec, files: &[&Location]| {
            self.ask(call, spec, is_full, [loaded_by, deadline], |session| {
                let runs_cargo = is_full && spec.dialect == Dialect::RustAnalyzer;
                if runs_cargo {
                    rust_analyzer::cargo_check(session)?;
                }
                let check = |file: &&Location| errors_in(session, file, runs_cargo);
                Ok(files.iter().map(check).collect())
            })
        };
        by_server(call, files, |file| file, check)
    }

    /// Returns the errors that each file has while the server is given the earlier texts of
    /// `changed`. The result is `None` where that cannot be known.
    pub fn earlier_errors(
        &self,
        call: &Call,
        changed: &[Edited],
        files: &[Location],
        effort: Effort,
    ) -> Vec<Option<Vec<Diagnostic>>> {
        let deadline = call.deadline(effort.wait(call));
        let check = |spec: &Spec, files: &[&Location]| {
            self.ask(call, spec, false, [deadline; 2], |session| {
                // Cargo, and servers that build each document, read its imports from disk.
                if session.connection.publishes_diagnostics()
                    || effort == Effort::Full && spec.dialect == Dialect::RustAnalyzer
                    || changed
                        .iter()
                        .any(|it| is_foreign_import(spec, it.location, files))
                {
                    return Err(Reason::NoServer);
                }
                let served = changed.iter().filter(|it| spec.serves(&it.location.real));
                let earlier = served.filter_map(|it| Some((it.location, Arc::from(it.before?))));
                Ok(session.with_texts(&Vec::from_iter(earlier), |session| {
                    let check = |file: &&Location| errors_unremembered(session, file);
                    files.iter().map(check).collect()
                }))
            })
        };
        let results = by_server(call, files, |file| file, check).into_iter();
        results.map(|it| Some(it.ok()?.diagnostics)).collect()
    }
}

/// Returns whether `files` can import `changed` although their server cannot be given its text.
fn is_foreign_import(spec: &Spec, changed: &Location, files: &[&Location]) -> bool {
    let languages = |file: &&Location| Language::of(&file.real).zip(Language::of(&changed.real));
    !spec.serves(&changed.real)
        && (files.iter().filter_map(languages)).any(|(own, other)| own.imports_from(other))
}

fn errors_in(session: &mut Session, file: &Location, runs_cargo: bool) -> Result<Checked, Reason> {
    if session.deadline.has_passed() {
        return Err(Reason::Busy);
    }
    open_all(session, &[file])?.remove(0)?;
    let mut diagnostics = diagnose(session, &file.real)?;
    if runs_cargo {
        diagnostics = rust_analyzer::merge_with_cargo(session, &file.real, diagnostics);
    }
    diagnostics.retain(|it| it.severity == Severity::Error);
    Ok(Checked {
        server: session.spec.name.clone(),
        diagnostics,
        caveat: None,
    })
}

/// What a file has beside earlier texts of others must not become the baseline of its next edit.
fn errors_unremembered(session: &mut Session, file: &Location) -> Result<Checked, Reason> {
    let document = session.documents.open.get_mut(&file.real);
    let remembered = document.and_then(|it| it.last_checked.take());
    let errors = errors_in(session, file, false);
    if let Some(document) = session.documents.open.get_mut(&file.real) {
        document.last_checked = remembered;
    }
    errors
}
