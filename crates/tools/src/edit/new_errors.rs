//! Words the errors that an edit brought in.

use std::collections::BTreeSet;

use lsp::{Checked, Reason, Severity, Unavailable};
use workspace::text::{abridged_list, count};
use workspace::{EditCheck, Request};

use crate::omissions;

const MAX_ERRORS: usize = 10;
const MAX_MARKERS: usize = 9;

/// Returns lines for the reply. There are none if all is well and no language server looked.
pub(super) fn lines(request: &Request, check: &EditCheck) -> Vec<String> {
    let total = check.errors.len();
    let mut errors = Vec::from_iter(&check.errors);
    errors.sort_by_key(|(_, it)| it.severity);
    let mut lines = Vec::from_iter(errors.first().map(|(_, first)| match first.severity {
        Severity::Error => "written, with new errors:".to_owned(),
        _ => "written, with possible new errors:".to_owned(),
    }));
    let errors = errors.into_iter().take(MAX_ERRORS);
    lines.extend(
        errors.map(|(path, it)| format!("{}:{} {}", request.show(path), it.line, it.message)),
    );
    if total > MAX_ERRORS {
        lines.push(format!(
            "{MAX_ERRORS} of {total} errors shown; code diagnostics gives all"
        ));
    }
    lines.extend(check.markers.iter().map(|(path, markers)| {
        let places = markers
            .iter()
            .map(|it| format!("{} at line {}", it.text(), it.line));
        let (total, places) = (
            count(markers.len(), "conflict marker"),
            abridged_list(places, MAX_MARKERS),
        );
        format!("{} still has {total}: {places}", request.show(path))
    }));
    lines.extend(omissions::list(&check.omitted).map(|it| format!("syntax not checked in {it}")));
    if check.unparsed > 0 {
        lines.push(format!(
            "{} not checked; code diagnostics does that",
            count(check.unparsed, "file")
        ));
    }
    lines.extend(BTreeSet::from_iter(
        check.answers.iter().filter_map(|it| server_note(check, it)),
    ));
    let unchecked = omissions::list(&check.importers.omitted);
    lines.extend(
        unchecked.map(|it| format!("not type-checked: {it}; code diagnostics waits longer")),
    );
    lines
}

/// Says that a server found nothing, or could not look. One that found errors needs no note.
fn server_note(check: &EditCheck, answer: &Result<Checked, Unavailable>) -> Option<String> {
    match answer {
        Ok(Checked { server, caveat, .. }) => {
            let importers = check.importers.files.iter().map(|it| &it.1);
            let found_errors = check
                .answers
                .iter()
                .flatten()
                .chain(importers.clone())
                .any(|it| it.server == *server && !it.diagnostics.is_empty());
            let caveat = caveat
                .as_ref()
                .map_or_else(String::new, |it| format!(" ({it})"));
            let others = match importers.filter(|it| it.server == *server).count() {
                0 => String::new(),
                importers => format!(" or {}", count(importers, "importer")),
            };
            (!found_errors)
                .then(|| format!("{server}: no new errors in the edited files{others}{caveat}"))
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
