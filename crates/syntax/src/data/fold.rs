//! Folds a data file to a depth.

use std::ops::RangeInclusive;

use crate::excerpt::{Cut, Piece, pieces};
use crate::lines::Lines;
use crate::outline::Outline;
use crate::symbol::{Kind, Symbol};

/// An array keeps only this many of its items.
const SAMPLE: usize = 3;
/// Below the outermost level, an object keeps only this many of its keys that take one line.
const KEY_SAMPLE: usize = 5;
/// A gap this short is shown, because it costs less than its marker.
const MARKER_BYTES: usize = 16;
/// A longer line that holds a whole entry is folded too.
const MAX_LINE_BYTES: usize = 400;

/// Keeps the first line of each entry in the outermost `depth` levels of `range`, and all of those
/// in `open`. An entry that fills the range is no level, and nor is a YAML document.
pub fn fold_keys(
    lines: &Lines,
    outline: &Outline,
    range: RangeInclusive<usize>,
    depth: usize,
    open: &[&Symbol],
) -> Vec<Piece> {
    let mut cuts = vec![Some(Cut::Folded); lines.count()];
    let symbols = outline.symbols();
    let first = symbols.partition_point(|it| it.start_line < *range.start());
    let inside = &symbols[first..symbols.partition_point(|it| it.start_line <= *range.end())];
    // Each entry has the level of its children, or `None` if they are hidden, and its
    // numbers of items and of plain keys so far.
    let mut states: Vec<(Option<usize>, usize, usize)> = Vec::with_capacity(inside.len());
    let mut outermost = (Some(0), 0, 0);
    for entry in inside {
        let (level, items, plain_keys) = match entry.parent.and_then(|it| it.checked_sub(first)) {
            Some(parent) => &mut states[parent],
            None => &mut outermost,
        };
        // The tables of a TOML array lie at the top, each followed by the tables within it.
        *items = match entry.kind {
            Kind::Item => *items + 1,
            _ if entry.parent.is_none() && entry.name.contains("].") => *items,
            _ => 0,
        };
        let is_plain = entry.kind == Kind::Key && entry.start_line == entry.end_line;
        *plain_keys += usize::from(is_plain);
        let is_sampled = |level: usize| {
            *items <= SAMPLE && (level == 0 || !is_plain || *plain_keys <= KEY_SAMPLE)
        };
        let level = level.filter(|&level| level < depth && is_sampled(level));
        let is_level = entry.kind != Kind::Document
            && (entry.start_line > *range.start() || entry.end_line < *range.end());
        if level.is_some() {
            let line = lines.get(entry.start_line);
            let key_only = entry.end_line > entry.start_line || level == Some(0);
            if let Some(cut) = cuts.get_mut(entry.start_line - 1) {
                *cut = cut.filter(|_| !key_only && line.len() > MAX_LINE_BYTES);
            }
        }
        states.push((level.map(|it| it + usize::from(is_level)), 0, 0));
    }
    for entry in open {
        let shown = cuts.iter_mut().take(entry.end_line);
        shown.skip(entry.start_line - 1).for_each(|cut| *cut = None);
    }
    for gap in pieces(&cuts).iter().filter(|piece| piece.cut.is_some()) {
        if lines.slice(gap.first, gap.last).len() <= MARKER_BYTES {
            cuts[gap.first - 1..gap.last].fill(None);
        }
    }
    pieces(&cuts)
}
