//! Finds the errors that an edit brought in.

use std::time::{Duration, Instant};

use edit::{EditedFile, LineIndex};
use lsp::{Checked, Diagnostic, Edited, Unavailable};
use syntax::{SyntaxError, syntax_errors};
use vfs::RelPath;

use super::diagnostics::from_syntax_error;
use crate::Request;

/// No further file is parsed after this long.
const PARSING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct EditCheck {
    pub errors: Vec<(RelPath, Diagnostic)>,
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
            let found = match &answer {
                Some(Ok(checked)) => checked.diagnostics.clone(),
                _ if started.elapsed() > PARSING_TIMEOUT => {
                    check.unparsed += 1;
                    Vec::new()
                }
                _ => new_syntax_errors(file)
                    .into_iter()
                    .map(from_syntax_error)
                    .collect(),
            };
            check
                .errors
                .extend(found.into_iter().map(|it| (file.location.path.clone(), it)));
            check.answers.extend(answer);
        }
        check
    }
}

/// Grammars misread some valid code, such as C macros, so only what was not there before counts.
fn new_syntax_errors(file: &EditedFile) -> Vec<SyntaxError> {
    let [before, after] =
        [&file.before, &file.after].map(|text| text.as_deref().unwrap_or_default());
    let mut new = syntax_errors(&file.location.real, after).unwrap_or_default();
    if new.is_empty() {
        return new;
    }
    let Ok(mut old) = syntax_errors(&file.location.real, before) else {
        return Vec::new();
    };
    let (before, after) = (LineIndex::new(before), LineIndex::new(after));
    let same_line = |old: &SyntaxError, new: &SyntaxError| {
        before.body(old.line - 1) == after.body(new.line - 1)
    };
    let mut drop_known = |is_known: &dyn Fn(&SyntaxError, &SyntaxError) -> bool| {
        new.retain(|new| {
            old.iter()
                .position(|old| is_known(old, new))
                .map(|known| old.swap_remove(known))
                .is_none()
        });
    };
    drop_known(&|old, new| old.message == new.message && same_line(old, new));
    drop_known(&|old, new| old.message == new.message);
    new
}
