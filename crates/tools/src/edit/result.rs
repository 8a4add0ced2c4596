//! Shows the changed lines among their neighbours, so that no one reads the file to check an edit.

use edit::{Action, EditedFile, Outcome};
use vfs::text::Encoding;
use workspace::text::{LineRange, line_count};
use workspace::{Document, Request};

use crate::quote::Quote;
use crate::styled::Styled;
use crate::{Memory, budget};

const TOKENS: usize = 700;
/// Quoting copies the text, which is not worth the memory for a larger file.
const MAX_FILE_BYTES: usize = 2 << 20;
const CONTEXT_LINES: usize = 2;
/// Of a longer change, the agent needs only the seams, since it wrote what lies between.
const MAX_WHOLE_LINES: usize = 12;
const SEAM_LINES: usize = 2;

pub(super) fn render(request: &Request, memory: &Memory, outcome: &Outcome) -> Styled {
    let mut reply = Styled::default();
    // A notebook is shown as its cells.
    let cells = Vec::from_iter(outcome.files.iter().map(|it| request.edited_cells(it)));
    let files = outcome.files.iter().zip(&cells).flat_map(|(file, cells)| {
        cells
            .as_ref()
            .map_or(std::slice::from_ref(file), |it| &it.cells)
    });
    let files = Vec::from_iter(files);
    let places = Vec::from_iter(files.iter().copied().map(places));
    let (mut left, mut shown) = (budget::bytes(None, TOKENS), 0);
    for (file, own) in files.iter().zip(&places).filter(|it| !it.1.is_empty()) {
        let document = Document {
            name: request.show(&file.location.path),
            text: file.after.as_deref().unwrap_or_default().into(),
            encoding: Encoding::Utf8,
            path: Some(file.location.path.clone()),
            location: Some(file.location.clone()),
        };
        for runs in own {
            let quote = Quote::new(document.clone(), runs.clone(), None);
            reply.end_line();
            let Some(rest) = left.checked_sub(quote.size()) else {
                let total: usize = places.iter().map(Vec::len).sum();
                reply.text +=
                    &format!("[{shown} of {total} changed places shown; git diff gives all]");
                return reply;
            };
            reply.append(&quote.print());
            (memory.seen).record_after_edit(
                &file.location,
                &document.text.indexed(),
                quote.lines(),
            );
            (left, shown) = (rest, shown + 1);
        }
    }
    reply
}

/// Returns the runs of lines to show for each changed place. A file that is large, or was written whole, has none.
fn places(file: &EditedFile) -> Vec<Vec<LineRange>> {
    let (Action::Modified | Action::MovedFrom(_), Some(text)) = (&file.action, &file.after) else {
        return Vec::new();
    };
    let total = line_count(text);
    if total == 0 || text.len() > MAX_FILE_BYTES || file.changed_lines == [1..=total] {
        return Vec::new();
    }
    let around = |first: usize, last: usize| LineRange {
        first: first.saturating_sub(CONTEXT_LINES).clamp(1, total),
        last: (last + CONTEXT_LINES).min(total),
    };
    let mut places: Vec<Vec<LineRange>> = Vec::new();
    for lines in &file.changed_lines {
        let (first, last) = (*lines.start(), *lines.end());
        let mut runs = match last.saturating_sub(first) < MAX_WHOLE_LINES {
            true => vec![around(first, last)],
            false => vec![
                LineRange {
                    last: first + SEAM_LINES - 1,
                    ..around(first, first)
                },
                LineRange {
                    first: last + 1 - SEAM_LINES,
                    ..around(last, last)
                },
            ],
        };
        match places.last_mut() {
            Some(place) if place.last().is_some_and(|it| it.last + 1 >= runs[0].first) => {
                place.append(&mut runs)
            }
            _ => places.push(runs),
        }
    }
    places
}
