//! Chooses the lines that a folded file keeps.

use crate::data::fold::fold_keys;
use crate::excerpt::{Cut, Piece, pieces};
use crate::lines::Lines;
use crate::outline::Outline;
use crate::symbol::{Kind, Symbol};

/// A gap this short is shown, because it costs less than its marker.
const MARKER_BYTES: usize = 16;
/// A long list of constants, macros or enum members keeps only this many.
const LIST_SAMPLE: usize = 3;
const MAX_SIGNATURE_LINES: usize = 12;
/// A type that fits in this many lines keeps its fields.
const SMALL_TYPE_LINES: usize = 10;

/// The amount of a file that folding keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Whole signatures with their decorators, constants, and the fields of small types.
    Signatures,
    /// One line for each function and type.
    Names,
    /// One line for each function and type that is not a member of a type.
    TopLevel,
}

/// Folds a text, leaving the symbols in `open` whole.
pub fn fold(lines: &Lines, outline: &Outline, detail: Detail, open: &[&Symbol]) -> Vec<Piece> {
    if outline.has_keys() {
        let depth = 1 + usize::from(detail == Detail::Signatures);
        return fold_keys(lines, outline, 1..=lines.count(), depth, open);
    }
    let mut cuts = vec![Some(Cut::Folded); lines.count()];
    let mut show = |first: usize, last: usize| {
        let shown = cuts.iter_mut().take(last).skip(first.saturating_sub(1));
        shown.for_each(|cut| *cut = None);
    };
    let (mut listed, mut list_end) = (0, 0);
    let symbols = outline.symbols().iter();
    for symbol in symbols.filter(|it| is_visible(outline, it, detail)) {
        (listed, list_end) = match is_minor(symbol.kind) {
            true if symbol.start_line <= list_end + 3 => (listed + 1, symbol.end_line),
            true => (0, symbol.end_line),
            false => (0, 0),
        };
        if listed >= LIST_SAMPLE {
            continue;
        }
        if detail != Detail::Signatures {
            show(symbol.name_line, symbol.name_line);
        } else if is_small_type(symbol) {
            show(symbol.start_line, symbol.end_line);
        } else {
            let limit = symbol.name_line + MAX_SIGNATURE_LINES;
            let last = symbol.signature_end_line.clamp(symbol.name_line, limit);
            show(first_header_line(lines, symbol), last);
        }
    }
    for symbol in open {
        show(symbol.start_line, symbol.end_line);
    }
    for gap in pieces(&cuts).iter().filter(|piece| piece.cut.is_some()) {
        if lines.slice(gap.first, gap.last).len() <= MARKER_BYTES {
            cuts[gap.first - 1..gap.last].fill(None);
        }
    }
    pieces(&cuts)
}

fn is_visible(outline: &Outline, symbol: &Symbol, detail: Detail) -> bool {
    let mut owners = outline.ancestors(symbol).map(|owner| owner.kind);
    match detail {
        Detail::Signatures => {
            let implementation = usize::from(outline.is_overload(symbol));
            !owners.skip(implementation).any(Kind::is_callable)
        }
        Detail::Names => !is_minor(symbol.kind) && !owners.any(Kind::is_callable),
        Detail::TopLevel => !is_minor(symbol.kind) && owners.all(|kind| kind == Kind::Module),
    }
}

fn is_minor(kind: Kind) -> bool {
    [Kind::Constant, Kind::Variable, Kind::Macro, Kind::Variant].contains(&kind)
}

fn is_small_type(symbol: &Symbol) -> bool {
    let has_fields = symbol.kind.is_type() && !matches!(symbol.kind, Kind::Class | Kind::Trait);
    has_fields && symbol.end_line - symbol.start_line < SMALL_TYPE_LINES
}

/// The lines above a symbol's name are shown only if there are at most two, and neither is a comment.
fn first_header_line(lines: &Lines, symbol: &Symbol) -> usize {
    let mut above = symbol.start_line..symbol.name_line;
    let is_comment = |line| lines.get(line).trim_start().starts_with("//");
    match above.len() > 2 || above.any(is_comment) {
        true => symbol.name_line,
        false => symbol.start_line,
    }
}
