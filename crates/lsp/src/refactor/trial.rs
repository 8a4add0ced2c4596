//! Tries changes in the server, and tells which errors they would bring in.
//!
//! Invariant: an error is placed in the text as it is now, so that trials can be compared.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use gen_lsp_types::DiagnosticSeverity;
use vfs::Location;

use super::changes::FileChanges;
use crate::diagnostics;
use crate::error::Reason;
use crate::messages::RawDiagnostic;
use crate::session::Session;

#[derive(Clone)]
pub(super) struct NewError {
    pub file: Location,
    pub offset: usize,
    pub raw: RawDiagnostic,
}

impl NewError {
    /// A rename can change an error's code and its hints, so only its place identifies it.
    pub fn is_among(&self, errors: &[Self]) -> bool {
        (errors.iter()).any(|it| it.offset == self.offset && it.file.real == self.file.real)
    }
}

/// Remembers the errors that each file has without any change.
#[derive(Default)]
pub(super) struct Trials {
    baselines: HashMap<PathBuf, Vec<NewError>>,
}

impl Trials {
    /// Returns the errors that `changes` add to `files`. No file is begun after `until`.
    pub fn new_errors(
        &mut self,
        session: &mut Session,
        changes: &[FileChanges],
        files: &[Location],
        until: Instant,
    ) -> Result<Vec<NewError>, Reason> {
        let mut found = errors_with(session, changes, files, Some(until))?;
        for error in &found {
            if !self.baselines.contains_key(&error.file.real) {
                let own = errors_with(session, &[], std::slice::from_ref(&error.file), None)?;
                self.baselines.insert(error.file.real.clone(), own);
            }
        }
        found.retain(|it| !it.is_among(&self.baselines[&it.file.real]));
        Ok(found)
    }
}

fn errors_with(
    session: &mut Session,
    changes: &[FileChanges],
    files: &[Location],
    until: Option<Instant>,
) -> Result<Vec<NewError>, Reason> {
    let texts = FileChanges::texts_for(session, changes);
    session.with_texts(&texts, |session| {
        let mut found = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if index > 0 && until.is_some_and(|it| Instant::now() > it) {
                break;
            }
            let changed = changes.iter().find(|it| it.file.real == file.real);
            let text = match texts.iter().find(|it| it.0.real == file.real) {
                Some((_, text)) => Ok(Arc::clone(text)),
                None => session.open(file),
            };
            let answer = text.and_then(|it| Ok((it, diagnostics::ask(session, &file.real)?)));
            let (text, all) = match answer {
                // A server declines a file that is too large, or no part of the build.
                Err(Reason::Failed(_)) => continue,
                other => other?,
            };
            let index = session.line_index(&text);
            let is_error =
                |it: &RawDiagnostic| matches!(it.severity, None | Some(DiagnosticSeverity::Error));
            found.extend(all.into_iter().filter(is_error).map(|raw| {
                let offset = index.offset(raw.range.start);
                NewError {
                    file: file.clone(),
                    offset: changed.map_or(offset, |it| {
                        it.earlier_offset(offset).unwrap_or_else(|start| start)
                    }),
                    raw,
                }
            }));
        }
        Ok(found)
    })
}
