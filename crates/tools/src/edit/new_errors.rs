//! The errors that an edit brought in.

use std::time::{Duration, Instant};

use edit::{EditedFile, Lines};
use syntax::{SyntaxError, syntax_errors};

use crate::Call;
use crate::text::count;

const MAX_ERRORS: usize = 10;
/// No further file is parsed after this.
const PARSING_TIME: Duration = Duration::from_secs(2);

/// Lines for the reply; none if all is well and no language server looked.
pub(super) fn report(call: &Call, files: &[&EditedFile]) -> Vec<String> {
    let changed: Vec<_> = files
        .iter()
        .copied()
        .filter(|file| file.after.is_some() && file.after != file.before)
        .collect();
    let mut typed = crate::lsp::new_errors(call, &changed);
    let mut errors = Vec::new();
    let (started, mut unparsed) = (Instant::now(), 0);
    for (file, from_server) in changed.iter().zip(typed.by_file) {
        let found = match from_server {
            // A server knows the language better than a grammar does.
            Some(found) => found,
            None if started.elapsed() > PARSING_TIME => {
                unparsed += 1;
                continue;
            }
            None => of_syntax(file)
                .into_iter()
                .map(|error| (error.line, format!("syntax error: {}", error.message)))
                .collect(),
        };
        errors.extend(
            found.into_iter().map(|(line, message)| {
                format!("{}:{line} {message}", call.show(&file.location.path))
            }),
        );
    }
    let total = errors.len();
    if total > 0 {
        errors.truncate(MAX_ERRORS);
        errors.insert(0, "written, with new errors:".to_owned());
    }
    if total > MAX_ERRORS {
        errors.push(format!(
            "{MAX_ERRORS} of {total} errors shown; code diagnostics gives all"
        ));
    }
    if unparsed > 0 {
        errors.push(format!(
            "{} not checked; code diagnostics does that",
            count(unparsed, "file")
        ));
    }
    errors.append(&mut typed.notes);
    errors
}

/// Grammars misread some valid code, such as C macros, so only what was not there before counts.
fn of_syntax(file: &EditedFile) -> Vec<SyntaxError> {
    let [before, after] =
        [&file.before, &file.after].map(|text| text.as_deref().unwrap_or_default());
    let mut new = syntax_errors(&file.location.real, after).unwrap_or_default();
    if new.is_empty() {
        return new;
    }
    let Ok(mut old) = syntax_errors(&file.location.real, before) else {
        return Vec::new();
    };
    let (before, after) = (Lines::new(before), Lines::new(after));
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
