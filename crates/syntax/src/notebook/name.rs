//! The names of a notebook's parts: `cell3`, `cell3-7`, `cell3.output` and `cell3:2-5`.

use std::ops::Range;

use super::cells::Notebook;

const OUTPUT: &str = ".output";

/// Some cells, or some of one cell's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellPart {
    /// The cells are indexed from 0, and may lie past the last.
    pub cells: Range<usize>,
    pub is_output: bool,
    /// The first line and the last, counted from 1. An open end is `None`.
    pub lines: Option<(usize, Option<usize>)>,
}

/// Prints the name of the source or the output of the cell at `index`.
pub fn cell_name(index: usize, is_output: bool) -> String {
    format!("cell{}{}", index + 1, if is_output { OUTPUT } else { "" })
}

/// Returns whether `name` has the form of a cell's number, whatever cells there are.
pub fn names_cell(name: &str) -> bool {
    let number = name.strip_prefix("cell").unwrap_or(name);
    number.starts_with(|c: char| c.is_ascii_digit())
}

impl Notebook {
    /// Reads a name, in which a cell's id may stand for `cell3`. Returns `None` for any other name.
    pub fn part(&self, name: &str) -> Option<CellPart> {
        let (name, lines) = match name.split_once(':') {
            Some((name, lines)) => (name, Some(span(lines)?)),
            None => (name, None),
        };
        let owner = name.strip_suffix(OUTPUT).or(name.strip_suffix(".outputs"));
        let (name, is_output) = (owner.unwrap_or(name), owner.is_some());
        let numbered = |numbers: &str| {
            let (first, last) = span(numbers.trim_start())?;
            let last = last.unwrap_or(self.cells.len().max(first));
            // There is no cell 0, and so it lies past the last.
            Some(
                first
                    .checked_sub(1)
                    .map_or(usize::MAX - 1..usize::MAX, |it| it..last),
            )
        };
        let by_id = || {
            let at = self
                .cells
                .iter()
                .position(|it| it.id.as_deref() == Some(name))?;
            Some(at..at + 1)
        };
        let cells = (name.strip_prefix("cell").and_then(numbered))
            .or_else(by_id)
            .or_else(|| numbered(name))?;
        (cells.len() == 1 || !cells.is_empty() && !is_output && lines.is_none()).then_some(
            CellPart {
                cells,
                is_output,
                lines,
            },
        )
    }
}

/// Parses `3`, `3-7` and `3-`.
fn span(text: &str) -> Option<(usize, Option<usize>)> {
    match text.split_once('-') {
        Some((first, "")) => Some((first.parse().ok()?, None)),
        Some((first, last)) => Some((first.parse().ok()?, Some(last.parse().ok()?))),
        None => text.parse().ok().map(|it| (it, Some(it))),
    }
}
