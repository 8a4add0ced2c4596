//! Words the errors that an edit brought in.

use std::collections::BTreeSet;

use lsp::{Checked, Reason, Unavailable};
use workspace::text::count;
use workspace::{EditCheck, Request};

const MAX_ERRORS: usize = 10;

/// Returns lines for the reply. There are none if all is well and no language server looked.
pub(super) fn lines(request: &Request, check: &EditCheck) -> Vec<String> {
    let total = check.errors.len();
    let mut lines = Vec::from_iter((total > 0).then(|| "written, with new errors:".to_owned()));
    let errors = check.errors.iter().take(MAX_ERRORS);
    lines.extend(
        errors.map(|(path, it)| format!("{}:{} {}", request.show(path), it.line, it.message)),
    );
    if total > MAX_ERRORS {
        lines.push(format!(
            "{MAX_ERRORS} of {total} errors shown; code diagnostics gives all"
        ));
    }
    if check.unparsed > 0 {
        lines.push(format!(
            "{} not checked; code diagnostics does that",
            count(check.unparsed, "file")
        ));
    }
    lines.extend(BTreeSet::from_iter(
        check.answers.iter().filter_map(|it| server_note(check, it)),
    ));
    lines
}

/// Says that a server found nothing, or could not look. One that found errors needs no note.
fn server_note(check: &EditCheck, answer: &Result<Checked, Unavailable>) -> Option<String> {
    match answer {
        Ok(Checked { server, caveat, .. }) => {
            let found_errors = check
                .answers
                .iter()
                .flatten()
                .any(|it| it.server == *server && !it.diagnostics.is_empty());
            let caveat = caveat
                .as_ref()
                .map_or_else(String::new, |it| format!(" ({it})"));
            (!found_errors).then(|| format!("{server}: no new errors in the edited files{caveat}"))
        }
        Err(Unavailable {
            server,
            reason: Reason::Busy | Reason::Silent { .. },
        }) => Some(format!(
            "not type-checked: {server} did not answer within {} s; code diagnostics waits longer",
            check.wait.as_secs_f64()
        )),
        Err(reason) => Some(format!("not type-checked: {reason}")),
    }
}
