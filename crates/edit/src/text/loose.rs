//! Finds `old` where it differs from the file only in indentation or trailing space.

use std::ops::Range;

use similar::DiffTag;

use super::Splice;
use super::indent::{Reindent, is_blank};
use super::lines::{LineIndex, diff};
use super::sequences::SequenceFinder;
use crate::Result;
use crate::deadline::Deadline;
use crate::error::Several;

pub(crate) enum Fit {
    Nowhere,
    Once(Splice),
    /// The places are offsets.
    Several(Several),
}

/// Finds the one place where `old` fits. The splice that replaces it has LF line ends.
pub(crate) fn fit(text: &str, old: &str, new: &str, deadline: &Deadline) -> Result<Fit> {
    let (old, new) = (pieces(old), pieces(new));
    let (leading, trailing) = blank_edges(&old);
    if leading == old.len() {
        return Ok(Fit::Nowhere);
    }
    let lines = LineIndex::new(text);
    match LooseMatcher::new(&old, true).fit(&lines, &new, deadline)? {
        Fit::Nowhere if leading + trailing > 0 => {
            // The blank lines round `old` are not all in the file. Leave the file's own alone.
            let (new_leading, new_trailing) = blank_edges(&new);
            let new = &new[new_leading.min(leading)..];
            let new = &new[..new.len().saturating_sub(new_trailing.min(trailing))];
            let old = &old[leading..old.len() - trailing];
            LooseMatcher::new(old, false).fit(&lines, new, deadline)
        }
        fit => Ok(fit),
    }
}

/// Splits a text at its line ends, so that a final line end leaves an empty last piece.
fn pieces(text: &str) -> Vec<&str> {
    text.split('\n')
        .map(|piece| piece.strip_suffix('\r').unwrap_or(piece))
        .collect()
}

fn blank_edges(pieces: &[&str]) -> (usize, usize) {
    let blank = |piece: &&&str| is_blank(piece);
    (
        pieces.iter().take_while(blank).count(),
        pieces.iter().rev().take_while(blank).count(),
    )
}

/// Yields the lines from `first` on. A final line end leaves an empty last one, as in [`pieces`].
fn bodies<'a>(lines: &LineIndex<'a>, first: usize) -> impl Iterator<Item = &'a str> {
    let has_empty_last = lines.text().ends_with('\n') && first <= lines.count();
    (lines.bodies(first..usize::MAX)).chain(has_empty_last.then_some(""))
}

struct LooseMatcher<'a> {
    old: &'a [&'a str],
    trimmed: Vec<&'a str>,
    /// The first and the last of several pieces may be parts of lines.
    open_ends: bool,
}

impl<'a> LooseMatcher<'a> {
    fn new(old: &'a [&'a str], open_ends: bool) -> Self {
        Self {
            old,
            trimmed: old.iter().map(|piece| piece.trim()).collect(),
            open_ends: open_ends && old.len() > 1,
        }
    }

    fn fit(&self, lines: &LineIndex, new: &[&str], deadline: &Deadline) -> Result<Fit> {
        let (old, places) = (self.old, self.places(lines, deadline)?);
        let start = match places.first[..] {
            [] => return Ok(Fit::Nowhere),
            [start] => start,
            _ => return Ok(Fit::Several(places.map(|at| lines.start(at)))),
        };
        let matched = (0..old.len()).zip(bodies(lines, start)).map(|(at, line)| {
            let span = self.span(at, line)?;
            Some((span.clone(), &line[span]))
        });
        let Some((spans, actual)) = matched.collect::<Option<(Vec<_>, Vec<_>)>>() else {
            return Ok(Fit::Nowhere);
        };
        let last = old.len() - 1;
        let end = match new {
            [] => lines.start(start + old.len()),
            _ => lines.start(start + last) + spans[last].end,
        };
        let range = lines.start(start) + spans[0].start..end;
        Ok(Fit::Once(Splice::new(range, rewrite(old, &actual, new))))
    }

    /// Returns the lines at which `old` may begin.
    fn places(&self, lines: &LineIndex, deadline: &Deadline) -> Result<Several> {
        let last = self.old.len() - 1;
        let middle = self.trimmed.get(1..last).unwrap_or_default();
        let mut finder = SequenceFinder::default();
        finder.add(middle.iter().copied());
        let mut inner = bodies(lines, 1).map(str::trim);
        for line in inner.by_ref().take(middle.len().saturating_sub(1)) {
            finder.push(line, |_, _| {});
        }
        let mut places = Several::default();
        for (start, (top, bottom)) in bodies(lines, 0).zip(bodies(lines, last)).enumerate() {
            deadline.tick()?;
            let mut middle_fits = middle.is_empty();
            if !middle_fits && let Some(line) = inner.next() {
                finder.push(line, |_, _| middle_fits = true);
            }
            if middle_fits && self.span(0, top).and(self.span(last, bottom)).is_some() {
                places.push(start);
            }
        }
        Ok(places)
    }

    /// Returns the bytes of the file's `line` that match `old[at]`.
    fn span(&self, at: usize, line: &str) -> Option<Range<usize>> {
        let (old, piece, open) = (self.old, self.trimmed[at], self.open_ends);
        let (first, last) = (open && at == 0, open && at == old.len() - 1);
        if old[at].is_empty() && (first || last) {
            let edge = if first { line.len() } else { 0 };
            return Some(edge..edge);
        }
        if line.trim() == piece {
            return Some(0..line.len());
        }
        if first && !old[at].starts_with([' ', '\t']) {
            let head = line.trim_end().strip_suffix(piece)?;
            return (!splits_word(head, piece)).then_some(head.len()..line.len());
        }
        if last {
            let tail = line.trim_start().strip_prefix(piece)?;
            return (!splits_word(piece, tail)).then_some(0..line.len() - tail.len());
        }
        None
    }
}

fn splits_word(before: &str, after: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    before.ends_with(in_word) && after.starts_with(in_word)
}

/// Returns `new` in the file's indentation. A line that it does not change keeps the file's bytes.
fn rewrite(old: &[&str], actual: &[&str], new: &[&str]) -> String {
    let reindent = Reindent::new(old, actual);
    let mut out: Vec<String> = Vec::new();
    for op in diff(old, new) {
        if op.tag() == DiffTag::Equal {
            out.extend(actual[op.old_range()].iter().map(|line| line.to_string()));
        } else {
            let lines = new[op.new_range()].iter().zip(op.old_range().start..);
            out.extend(lines.map(|(line, near)| reindent.apply(line, near)));
        }
    }
    out.join("\n")
}
