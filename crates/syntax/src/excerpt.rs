//! A text with some of its lines left out.
//!
//! Invariant: the pieces cover every line once, in order, so each cut can be read by its range.

use crate::Lines;

/// A run of lines, both ends included, that is shown or left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub first: usize,
    pub last: usize,
    /// `None` when the lines are shown.
    pub cut: Option<Cut>,
}

/// Why lines were left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Folded,
    Licence,
    Data,
    Generated,
    Minified,
}

impl Piece {
    /// The line that stands in for a cut, such as `… 12-40`, with its line end.
    pub fn marker(&self) -> Option<String> {
        let reason = match self.cut? {
            Cut::Folded => "",
            Cut::Licence => " licence",
            Cut::Data => " data",
            Cut::Generated => " generated",
            Cut::Minified => " minified",
        };
        Some(format!("… {}-{}{reason}\n", self.first, self.last))
    }
}

/// Joins lines that share a fate. `cuts` holds one entry for each line.
pub(crate) fn pieces(cuts: &[Option<Cut>]) -> Vec<Piece> {
    let mut last = 0;
    let runs = cuts.chunk_by(|a, b| a == b).map(|run| {
        let first = last + 1;
        last += run.len();
        Piece {
            first,
            last,
            cut: run[0],
        }
    });
    runs.collect()
}

/// The parts of `pieces` that lie in lines `first` to `last`.
pub fn clip(pieces: &[Piece], first: usize, last: usize) -> Vec<Piece> {
    let clipped = pieces.iter().map(|it| Piece {
        first: it.first.max(first),
        last: it.last.min(last),
        cut: it.cut,
    });
    clipped.filter(|piece| piece.first <= piece.last).collect()
}

/// The shown lines verbatim, with a marker for each cut.
pub fn render(lines: &Lines, pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces {
        match piece.marker() {
            Some(marker) => text.push_str(&marker),
            None => text.push_str(lines.slice(piece.first, piece.last)),
        }
    }
    text
}
