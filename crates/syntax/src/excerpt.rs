//! Describes and renders a text with some of its lines left out.
//!
//! Invariant: the pieces cover every line once, in order, so each cut can be read by its range.

use crate::lines::Lines;

/// A run of lines, both ends included, that is shown or left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub first: usize,
    pub last: usize,
    /// The reason for leaving the lines out, or `None` if they are shown.
    pub cut: Option<Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Folded,
    Licence,
    Data,
    Generated,
    Minified,
}

impl Piece {
    /// Returns the line that replaces a cut, such as `… 12-40`, with its line end.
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

/// Groups consecutive lines that are shown, or cut for one reason. `cuts` has an entry for each line.
pub(crate) fn pieces(cuts: &[Option<Cut>]) -> Vec<Piece> {
    let mut last = 0;
    let runs = cuts.chunk_by(|a, b| a == b).map(|run| {
        let (first, cut) = (last + 1, run[0]);
        last += run.len();
        Piece { first, last, cut }
    });
    runs.collect()
}

/// Returns the parts of `pieces` that lie in lines `first` to `last`.
pub fn clip(pieces: &[Piece], first: usize, last: usize) -> Vec<Piece> {
    let clipped = pieces.iter().map(|it| Piece {
        first: it.first.max(first),
        last: it.last.min(last),
        cut: it.cut,
    });
    clipped.filter(|piece| piece.first <= piece.last).collect()
}

/// Returns the shown lines verbatim, with a marker for each cut.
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
