//! Chooses the lines that a folded file keeps.

use crate::excerpt::{Cut, Piece, pieces};
use crate::{Kind, Lines, Outline, Symbol};

/// A gap this short costs less than its marker.
const MARKER_BYTES: usize = 16;
/// Of a long list of constants, macros or enum members, this many are kept.
const LIST_SAMPLE: usize = 3;
const MAX_SIGNATURE_LINES: usize = 12;
/// A type that fits in this many lines keeps its fields.
const SMALL_TYPE_LINES: usize = 10;

/// How much of a file stays in sight.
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
    let mut cuts = vec![Some(Cut::Folded); lines.count()];
    let mut show = |first: usize, last: usize| {
        cuts.iter_mut()
            .take(last)
            .skip(first.saturating_sub(1))
            .for_each(|cut| *cut = None);
    };
    let mut listed = 0;
    let mut previous_end = 0;
    for symbol in outline
        .symbols()
        .iter()
        .filter(|it| is_visible(outline, it, detail))
    {
        let is_in_list = is_minor(symbol.kind) && symbol.start_line <= previous_end + 3;
        listed = if is_in_list { listed + 1 } else { 0 };
        previous_end = if is_minor(symbol.kind) {
            symbol.end_line
        } else {
            0
        };
        if listed >= LIST_SAMPLE {
            continue;
        }
        if detail != Detail::Signatures {
            show(symbol.name_line, symbol.name_line);
        } else if is_small_type(symbol) {
            show(symbol.start_line, symbol.end_line);
        } else {
            let first = symbol.start_line.max(symbol.name_line.saturating_sub(2));
            let first = if is_whole_header(lines, first, symbol) {
                first
            } else {
                symbol.name_line
            };
            let last = symbol
                .signature_end_line
                .min(symbol.name_line + MAX_SIGNATURE_LINES);
            show(first, last.max(symbol.name_line));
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
        Detail::Signatures => !owners.any(Kind::is_callable),
        Detail::Names => !is_minor(symbol.kind) && !owners.any(Kind::is_callable),
        Detail::TopLevel => !is_minor(symbol.kind) && owners.all(|kind| kind == Kind::Module),
    }
}

fn is_minor(kind: Kind) -> bool {
    kind.is_value() || matches!(kind, Kind::Macro | Kind::Variant)
}

fn is_small_type(symbol: &Symbol) -> bool {
    matches!(
        symbol.kind,
        Kind::Struct | Kind::Union | Kind::Enum | Kind::Interface | Kind::Type
    ) && symbol.end_line - symbol.start_line < SMALL_TYPE_LINES
}

/// Whether showing from `first` neither starts inside a decorator nor takes in a comment.
fn is_whole_header(lines: &Lines, first: usize, symbol: &Symbol) -> bool {
    first == symbol.start_line
        && (first..symbol.name_line).all(|line| !lines.get(line).trim_start().starts_with("//"))
}
