//! Says which of a notebook's cells an edit changed.

use edit::{Action, EditedFile};
use workspace::text::{abridged_list, count};
use workspace::{EditedCells, Request};

use crate::listing::line_span;

const MAX_CELLS: usize = 20;
const QUOTED_CHARACTERS: usize = 60;

pub(super) fn describe(request: &Request, file: &EditedFile, edited: &EditedCells) -> String {
    let changed = edited.cells.iter().filter(|it| it.before != it.after);
    let describe = |cell: &EditedFile| {
        let name = request.show(&cell.location.path);
        let first_line = cell
            .before
            .iter()
            .flat_map(|it| it.lines())
            .next()
            .unwrap_or_default();
        let first_line = String::from_iter(first_line.trim().chars().take(QUOTED_CHARACTERS));
        match (
            &cell.action,
            cell.changed_lines.first().zip(cell.changed_lines.last()),
        ) {
            (Action::Created, _) => format!("{name} added"),
            (Action::Deleted, _) => format!("{name} deleted (it began `{first_line}`)"),
            (_, Some((first, last))) => {
                format!("{name}:{} edited", line_span(*first.start()..=*last.end()))
            }
            (_, None) => format!("{name} edited"),
        }
    };
    let mut line = abridged_list(changed.map(describe), MAX_CELLS);
    if let Some(first) = edited.first_renumbered {
        let total = count(edited.total, "cell");
        line += &format!("; {total} now, with new numbers from #cell{} on", first + 1);
    }
    if file.inexact {
        line += "; matched ignoring indentation and trailing space";
    }
    line
}
