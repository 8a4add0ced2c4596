//! Prints runs of lines with as many line numbers as were asked for.

use syntax::{Lines, Piece};
use workspace::Document;

use crate::line_marks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    None,
    /// Some lines get a [mark](line_marks) above them.
    Marks,
    /// Each line starts with its number and a tab.
    EveryLine,
}

impl Numbering {
    /// `numbers` is the caller's choice. Without one, source code gets marks.
    pub fn of(document: &Document, numbers: Option<bool>) -> Self {
        let path = document
            .path
            .as_ref()
            .or(document.location.as_ref().map(|it| &it.path));
        match numbers {
            Some(true) => Self::EveryLine,
            None if path.is_some_and(|it| line_marks::applies_to(it.as_path(), &document.text)) => {
                Self::Marks
            }
            _ => Self::None,
        }
    }

    /// Returns the most bytes that `pieces` take.
    pub fn size(self, lines: &Lines, pieces: &[Piece]) -> usize {
        let piece_size = |piece: &Piece| match piece.marker() {
            Some(marker) => marker.len(),
            None => {
                lines.slice(piece.first, piece.last).len() + self.overhead(piece.first, piece.last)
            }
        };
        pieces.iter().map(piece_size).sum()
    }

    /// Returns the most bytes that numbering adds to lines `first` to `last`.
    pub fn overhead(self, first: usize, last: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Marks => line_marks::max_bytes(first, last),
            Self::EveryLine => {
                (last.max(1).ilog10() as usize + 2) * (last + 1).saturating_sub(first)
            }
        }
    }

    /// Returns the whole lines and markers that fit `budget`, and the pieces that they make up.
    pub fn page(self, lines: &Lines, pieces: &[Piece], budget: usize) -> (String, Vec<Piece>) {
        let mut text = String::new();
        let mut last = 0;
        'pieces: for piece in pieces {
            if let Some(marker) = piece.marker() {
                text += &marker;
                last = piece.last;
                continue;
            }
            let run = piece.first..=piece.last;
            let mut marked = line_marks::marked_lines(lines, run.clone()).peekable();
            let contents = lines.slice(piece.first, piece.last).split_inclusive('\n');
            for (line, content) in run.zip(contents) {
                let number = match self {
                    Self::EveryLine => format!("{line}\t"),
                    Self::Marks if marked.next_if_eq(&line).is_some() => line_marks::mark(line),
                    _ => String::new(),
                };
                if text.len() + number.len() + content.len() > budget {
                    break 'pieces;
                }
                text.extend([&number, content]);
                last = line;
            }
        }
        (text, syntax::clip(pieces, 1, last))
    }
}
