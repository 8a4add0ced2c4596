//! Finds `old` where it differs from the file only in indentation or trailing space.

use std::ops::Range;

use similar::DiffTag;

use super::Splice;
use super::indent::{self, Reindent, is_blank};
use super::lines::{LineIndex, diff};

pub(crate) enum Fit {
    Nowhere,
    Once(Splice),
    /// Holds the offset of each place that fits.
    Several(Vec<usize>),
}

/// Finds the one place where `old` fits. The splice that replaces it has LF line ends.
pub(crate) fn fit(text: &str, old: &str, new: &str) -> Fit {
    let (old, new) = (pieces(old), pieces(new));
    let (leading, trailing) = blank_edges(&old);
    if leading == old.len() {
        return Fit::Nowhere;
    }
    let lines = LineIndex::new(text);
    let mut bodies = lines.bodies();
    if text.ends_with('\n') {
        bodies.push("");
    }
    let matcher = LooseMatcher { lines, bodies };
    match matcher.fit(&old, &new, true) {
        Fit::Nowhere if leading + trailing > 0 => {
            // The blank lines round `old` are not all in the file. Leave the file's own alone.
            let (new_leading, new_trailing) = blank_edges(&new);
            let new = &new[new_leading.min(leading)..];
            let new = &new[..new.len().saturating_sub(new_trailing.min(trailing))];
            matcher.fit(&old[leading..old.len() - trailing], new, false)
        }
        fit => fit,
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

struct LooseMatcher<'a> {
    lines: LineIndex<'a>,
    bodies: Vec<&'a str>,
}

impl LooseMatcher<'_> {
    fn fit(&self, old: &[&str], new: &[&str], open_ends: bool) -> Fit {
        let starts = 0..(self.bodies.len() + 1).saturating_sub(old.len());
        let fits = |&start: &usize| {
            (0..old.len()).all(|at| self.span(start, old, at, open_ends).is_some())
        };
        let places: Vec<usize> = starts.filter(fits).collect();
        let start = match places[..] {
            [] => return Fit::Nowhere,
            [start] => start,
            _ => return Fit::Several(places.iter().map(|&at| self.lines.start(at)).collect()),
        };
        let spans: Vec<_> = (0..old.len())
            .filter_map(|at| self.span(start, old, at, open_ends))
            .collect();
        let actual: Vec<&str> = spans
            .iter()
            .zip(&self.bodies[start..])
            .map(|(span, body)| &body[span.clone()])
            .collect();
        let last = old.len() - 1;
        let end = match new {
            [] => self.lines.start(start + old.len()),
            _ => self.lines.start(start + last) + spans[last].end,
        };
        let range = self.lines.start(start) + spans[0].start..end;
        Fit::Once(Splice::new(range, rewrite(old, &actual, new)))
    }

    /// Returns the bytes of the file's line that match `old[at]`, if `old` begins at line `start`.
    /// With `open_ends`, the first and last of several pieces may be parts of lines.
    fn span(&self, start: usize, old: &[&str], at: usize, open_ends: bool) -> Option<Range<usize>> {
        let (line, piece) = (self.bodies[start + at], old[at].trim());
        let open = open_ends && old.len() > 1;
        let (first, last) = (open && at == 0, open && at == old.len() - 1);
        if old[at].is_empty() && (first || last) {
            let edge = if first { line.len() } else { 0 };
            return Some(edge..edge);
        }
        if line.trim() == piece {
            return Some(0..line.len());
        }
        if first && indent::of(old[at]).is_empty() {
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
