//! Chooses the lines that an edit cannot have affected.

use std::ops::Range;

use memchr::memmem;

use super::edit::{Earlier, TextEdit};
use crate::lines::Lines;
use crate::symbol::Symbol;

/// Runs of whole lines that both versions of a text have. Each lies between two sibling symbols that
/// the edit did not touch. Those stay, so that the grammar shows what surrounds the cut.
pub(crate) struct Cuts<'a> {
    /// Each text comes with the bytes of the cuts in it, in order.
    pub before: (Lines<'a>, Vec<Range<usize>>),
    pub after: (Lines<'a>, Vec<Range<usize>>),
}

impl<'a> Cuts<'a> {
    /// No cut is shorter than `min_bytes`.
    pub fn choose(edit: &TextEdit<'a>, earlier: &Earlier, min_bytes: usize) -> Self {
        let (before, after) = (Lines::new(edit.before), Lines::new(edit.after));
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (stretch, start) in unchanged_stretches(edit, &after) {
            for cut in cuts_within(&before, earlier, &stretch, min_bytes) {
                new.push(cut.start - stretch.start + start..cut.end - stretch.start + start);
                old.push(cut);
            }
        }
        Self {
            before: (before, old),
            after: (after, new),
        }
    }

    pub fn bytes(&self) -> usize {
        self.before.1.iter().map(Range::len).sum()
    }

    /// Returns the index of the cut that holds an offset of the earlier text.
    pub fn holding(&self, offset: usize) -> Option<usize> {
        let index = self.before.1.partition_point(|it| it.end <= offset);
        (self.before.1.get(index)?.start <= offset).then_some(index)
    }

    /// Maps an offset that lies in a cut to the edited text.
    pub fn moved(&self, offset: usize) -> Option<usize> {
        let index = self.holding(offset)?;
        Some(offset - self.before.1[index].start + self.after.1[index].start)
    }
}

/// Returns the bytes of the earlier text that lie between the changes, each with its new start.
fn unchanged_stretches(edit: &TextEdit, after: &Lines) -> Vec<(Range<usize>, usize)> {
    let firsts = edit
        .changed_lines
        .iter()
        .map(|it| it.end().saturating_add(1));
    let ends = edit.changed_lines.iter().map(|it| *it.start());
    let lines = [1]
        .into_iter()
        .chain(firsts)
        .zip(ends.chain([after.count() + 1]));
    let mut searched = 0;
    let locate = |(first, end): (usize, usize)| {
        let text = after.slice(first, end - 1);
        let start = searched + memmem::find(&edit.before.as_bytes()[searched..], text.as_bytes())?;
        // Where a blank line was added beside another, two stretches share the old one.
        searched = start + after.slice(first, end.saturating_sub(2)).len();
        Some((start..start + text.len(), after.start_of(first)))
    };
    let stretches = lines.filter(|&(first, end)| first < end && end <= after.count() + 1);
    stretches.filter_map(locate).collect()
}

/// Among the children of each parent, this cuts from the first that `stretch` holds to the last.
fn cuts_within(
    text: &Lines,
    earlier: &Earlier,
    stretch: &Range<usize>,
    min_bytes: usize,
) -> Vec<Range<usize>> {
    let symbols = earlier.outline.symbols();
    let first = symbols.partition_point(|it| it.bytes.start < stretch.start);
    let inside = symbols[first..].iter();
    let inside = inside.take_while(|it| it.bytes.start < stretch.end);
    let mut anchors = Vec::from_iter(inside.filter(|it| {
        text.start_of(it.start_line) >= stretch.start
            && it.bytes.end < stretch.end
            && margin(text, it).is_some()
    }));
    // A parent comes before its children, and so do the cuts among its siblings.
    anchors.sort_by_key(|it| it.parent);
    let mut cuts: Vec<Range<usize>> = Vec::new();
    for siblings in
        anchors.chunk_by(|a, b| a.parent == b.parent && margin(text, a) == margin(text, b))
    {
        if let [first, .., last] = siblings
            && let cut = (text.start_of(first.end_line + 1)..text.start_of(last.start_line))
            && let next = cuts.partition_point(|it| it.end <= cut.start)
            && cut.len() >= min_bytes
            && cuts.get(next).is_none_or(|it| cut.end <= it.start)
            && !leaves_block(text, earlier, first, last)
        {
            cuts.insert(next, cut);
        }
    }
    cuts
}

/// Returns whether some code between two symbols is indented less than they are, as an `else` is.
fn leaves_block(text: &Lines, earlier: &Earlier, first: &Symbol, last: &Symbol) -> bool {
    let depth = margin(text, first).map_or(0, str::len);
    let non_code = earlier.non_code.unwrap_or_default();
    let is_code = |offset: usize| {
        let next = non_code.get(non_code.partition_point(|it| it.end < offset));
        next.is_none_or(|it| offset < it.start)
    };
    let mut offset = text.start_of(first.end_line + 1);
    let between = text.slice(first.end_line + 1, last.start_line - 1);
    between.split_inclusive('\n').any(|line| {
        let indentation = line.len() - line.trim_start().len();
        let start = offset;
        offset += line.len();
        indentation < depth.min(line.len()) && is_code(start + indentation)
    })
}

/// Returns the indentation of a symbol that has its lines to itself.
fn margin<'a>(text: &Lines<'a>, symbol: &Symbol) -> Option<&'a str> {
    let before = text
        .text()
        .get(text.start_of(symbol.start_line)..symbol.bytes.start)?;
    let after = text
        .text()
        .get(symbol.bytes.end..text.start_of(symbol.end_line + 1))?;
    (before.trim().is_empty() && matches!(after.trim(), "" | ";" | ",")).then_some(before)
}
