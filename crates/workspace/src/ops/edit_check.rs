//! Finds the errors that an edit brought in.

use std::time::{Duration, Instant};

use edit::EditedFile;
use lsp::{Checked, Diagnostic, Edited, Unavailable};
use protocol::{OmissionReason, Omissions};
use syntax::{ConflictMarker, ErrorKind, SyntaxError};
use vfs::RelPath;

use super::syntax_check::{diagnostic, without_masks};
use crate::Request;

/// No further file is parsed after this long.
const PARSING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct EditCheck {
    pub errors: Vec<(RelPath, Diagnostic)>,
    /// The conflict markers that remain in each unmerged file.
    pub markers: Vec<(RelPath, Vec<ConflictMarker>)>,
    pub omitted: Omissions,
    /// The number of files that there was no time to parse.
    pub unparsed: usize,
    /// What a running server said of each file that it was asked about.
    pub answers: Vec<Result<Checked, Unavailable>>,
    /// How long the servers were given.
    pub wait: Duration,
}

impl Request<'_> {
    /// Asks the servers that are running already, and parses the files that none of them checked.
    pub fn check_edit(&self, files: &[&EditedFile]) -> EditCheck {
        let mut check = EditCheck {
            wait: self.config.lsp.edit_wait.0,
            ..EditCheck::default()
        };
        let changed: Vec<_> = files
            .iter()
            .filter(|it| it.after.is_some() && it.after != it.before)
            .collect();
        let edited: Vec<_> = changed
            .iter()
            .map(|it| Edited {
                location: &it.location,
                before: it.before.as_deref(),
            })
            .collect();
        let answers = (self.workspace.servers.any_running() && !check.wait.is_zero())
            .then(|| self.with_servers(|servers, call| servers.new_errors(call, &edited)));
        let mut answers = answers.and_then(Result::ok).unwrap_or_default().into_iter();
        let started = Instant::now();
        for file in changed {
            let answer = answers.next().flatten();
            let path = &file.location.path;
            let markers =
                self.remaining_markers(&file.location, file.after.as_deref().unwrap_or_default());
            let found = match &answer {
                Some(Ok(checked)) => checked.diagnostics.clone(),
                _ if started.elapsed() > PARSING_TIMEOUT => {
                    check.unparsed += 1;
                    Vec::new()
                }
                _ => match new_syntax_errors(file) {
                    Ok(mut errors) => {
                        errors.retain(|it| {
                            it.kind != ErrorKind::ConflictMarker || markers.is_empty()
                        });
                        errors.into_iter().map(|it| diagnostic(path, it)).collect()
                    }
                    Err(syntax::Error::NoGrammar) => Vec::new(),
                    Err(_) => {
                        check
                            .omitted
                            .add(OmissionReason::TooLargeToCheck, [self.show(path)]);
                        Vec::new()
                    }
                },
            };
            check
                .errors
                .extend(found.into_iter().map(|it| (path.clone(), it)));
            check
                .markers
                .extend((!markers.is_empty()).then(|| (path.clone(), markers)));
            check.answers.extend(answer);
        }
        check
    }
}

fn new_syntax_errors(file: &EditedFile) -> Result<Vec<SyntaxError>, syntax::Error> {
    let [before, after] =
        [&file.before, &file.after].map(|text| without_masks(text.as_deref().unwrap_or_default()));
    syntax::new_syntax_errors(&file.location.real, &before, &after)
}
