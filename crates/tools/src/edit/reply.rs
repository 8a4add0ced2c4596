//! Says where each edit landed, in a line for each file, and what else its author should know.

use edit::{Action, EditedFile, Outcome};
use workspace::text::{count, line_count};
use workspace::{Dropped, EditCheck, Request};

use super::{cells, new_errors};
use crate::listing::line_span;
use crate::styled::Styled;

const MAX_FILES: usize = 40;
const MAX_PLACES: usize = 6;

/// Lists the files of an edit, without the place that a moved one has left.
pub(super) fn listed_files(outcome: &Outcome) -> Vec<&EditedFile> {
    let moved = |gone: &EditedFile| {
        outcome.files.iter().any(
            |file| matches!(&file.action, Action::MovedFrom(source) if *source == gone.location),
        )
    };
    let is_listed = |file: &&EditedFile| !(matches!(file.action, Action::Deleted) && moved(file));
    outcome.files.iter().filter(is_listed).collect()
}

pub(super) fn render(
    request: &Request,
    outcome: &Outcome,
    renumbered: &[String],
    dropped: &[Dropped],
    result: &Styled,
    check: &EditCheck,
    is_brief: bool,
) -> Styled {
    let files = listed_files(outcome);
    let mut lines: Vec<String> = outcome
        .undid
        .iter()
        .map(|id| format!("undid transaction {}", request.show_id(id)))
        .collect();
    lines.extend(
        files
            .iter()
            .take(MAX_FILES)
            .map(|file| describe(request, file, is_brief)),
    );
    if files.len() > MAX_FILES {
        lines.push(format!(
            "{MAX_FILES} of {} files shown; read changes: for all",
            files.len()
        ));
    }
    let mut reply = Styled::with_first_line(lines.join("\n"));
    let mut lines = renumbered.to_vec();
    let describe_loss =
        |it: &Dropped| format!("removed from {}: {}", it.target, it.parts.join(", "));
    lines.extend(dropped.iter().take(MAX_FILES).map(describe_loss));
    if dropped.len() > MAX_FILES {
        lines.push(format!(
            "and likewise from {}",
            count(dropped.len() - MAX_FILES, "more symbol")
        ));
    }
    match outcome.transaction {
        None => lines.push("nothing changed".to_owned()),
        Some(id) => {
            lines.extend(new_errors::lines(request, check));
            lines.extend(
                (request.caller.command_line && outcome.undid.is_none())
                    .then(|| format!("transaction {}", request.show_id(id))),
            );
        }
    }
    for part in [result, &lines.join("\n").into()] {
        if !part.text.is_empty() {
            reply.end_line();
            reply.append(part);
        }
    }
    reply
}

/// With `is_brief`, a file that changed in several places is named without them.
fn describe(request: &Request, file: &EditedFile, is_brief: bool) -> String {
    if let Some(edited) = request.edited_cells(file) {
        return cells::describe(request, file, &edited);
    }
    let path = request.show(&file.location.path);
    let [before, after] =
        [&file.before, &file.after].map(|text| text.as_deref().map_or(0, line_count));
    let mut line = match &file.action {
        Action::Created => return format!("{path} created, {}", count(after, "line")),
        Action::Deleted => return format!("{path} deleted"),
        Action::Unchanged => return format!("{path} unchanged"),
        Action::Modified if is_brief && file.changed_lines.len() > 1 => {
            let lines = file.changed_lines.iter().map(|it| it.clone().count());
            return format!("{path} edited in {}", count(lines.sum(), "line"));
        }
        Action::Modified | Action::MovedFrom(_) if after == 0 || file.changed_lines.is_empty() => {
            path
        }
        Action::Modified | Action::MovedFrom(_) => {
            let places: Vec<_> = file
                .changed_lines
                .iter()
                .take(MAX_PLACES)
                .map(|lines| format!("{path}:{}", line_span(lines.clone())))
                .collect();
            places.join(", ")
        }
    };
    if file.changed_lines.len() > MAX_PLACES {
        line += &format!(" and {} more places", file.changed_lines.len() - MAX_PLACES);
    }
    match &file.action {
        Action::MovedFrom(source) => line += &format!(" moved from {}", request.show(&source.path)),
        _ => line += " edited",
    }
    if after != before {
        let sign = if after > before { '+' } else { '-' };
        line += &format!(", {sign}{}", count(after.abs_diff(before), "line"));
    }
    if file.inexact {
        line += "; matched ignoring indentation and trailing space";
    }
    line
}
