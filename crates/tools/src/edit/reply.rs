//! Says where each edit landed, in a line for each file.

use std::fmt::Write;

use edit::{Action, EditedFile};

use super::context::span;
use super::{Written, new_errors};
use crate::Call;
use crate::text::{count, line_count};

const MAX_FILES: usize = 40;
const MAX_PLACES: usize = 6;

pub(super) fn render(
    call: &Call,
    Written {
        outcome,
        renumbered,
    }: &Written,
) -> String {
    let moved = |gone: &EditedFile| {
        outcome.files.iter().any(
            |file| matches!(&file.action, Action::MovedFrom(source) if *source == gone.location),
        )
    };
    let files: Vec<_> = outcome
        .files
        .iter()
        .filter(|file| !(matches!(file.action, Action::Deleted) && moved(file)))
        .collect();
    let mut lines: Vec<String> = outcome
        .undid
        .iter()
        .map(|id| format!("undid transaction {}", call.show_id(&id.to_string())))
        .collect();
    lines.extend(
        files
            .iter()
            .take(MAX_FILES)
            .map(|file| describe(call, file)),
    );
    if files.len() > MAX_FILES {
        lines.push(format!(
            "{MAX_FILES} of {} files shown; read changes: for all",
            files.len()
        ));
    }
    lines.extend(renumbered.iter().take(MAX_PLACES).cloned());
    match outcome.transaction {
        None => lines.push(protocol::tools::NO_CHANGE.to_owned()),
        Some(id) => {
            lines.extend(new_errors::report(call, &files));
            lines.extend(
                (call.session.command_line && outcome.undid.is_none())
                    .then(|| format!("transaction {}", call.show_id(&id.to_string()))),
            );
        }
    }
    lines.join("\n")
}

fn describe(call: &Call, file: &EditedFile) -> String {
    let path = call.show(&file.location.path);
    let [before, after] =
        [&file.before, &file.after].map(|text| text.as_deref().map_or(0, line_count));
    let mut line = match &file.action {
        Action::Created => return format!("{path} created, {}", count(after, "line")),
        Action::Deleted => return format!("{path} deleted"),
        Action::Unchanged => return format!("{path} unchanged"),
        Action::Modified | Action::MovedFrom(_) if after == 0 || file.landed.is_empty() => path,
        Action::Modified | Action::MovedFrom(_) => {
            let places: Vec<_> = file
                .landed
                .iter()
                .take(MAX_PLACES)
                .map(|lines| format!("{path}:{}", span(*lines.start(), *lines.end())))
                .collect();
            places.join(", ")
        }
    };
    if file.landed.len() > MAX_PLACES {
        let _ = write!(line, " and {} more places", file.landed.len() - MAX_PLACES);
    }
    let _ = match &file.action {
        Action::MovedFrom(source) => write!(line, " moved from {}", call.show(&source.path)),
        _ => write!(line, " edited"),
    };
    if after != before {
        let _ = write!(
            line,
            ", {}{}",
            if after > before { '+' } else { '-' },
            count(after.abs_diff(before), "line")
        );
    }
    if file.inexact {
        line += "; matched ignoring indentation and trailing space";
    }
    line
}
