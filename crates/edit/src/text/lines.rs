//! Splits a text into lines, and compares lines.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};
use vfs::LineTable;

use super::common_affixes;

/// Two texts are not compared line by line if they differ over more lines than this.
const MAX_COMPARED_LINES: usize = 500_000;

/// Gives access to a text by line index, from 0. Only `\n` ends a line.
pub struct LineIndex<'a> {
    text: &'a str,
    table: Cow<'a, LineTable>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let table = Cow::Owned(LineTable::new(text.as_bytes()));
        LineIndex { text, table }
    }

    pub(crate) fn with_table(text: &'a str, table: &'a LineTable) -> Self {
        let table = Cow::Borrowed(table);
        LineIndex { text, table }
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    pub fn count(&self) -> usize {
        self.table.count()
    }

    /// Returns the offset of line `index`. Past the last line, that is the end of the text.
    pub fn start(&self, index: usize) -> usize {
        self.table.start(self.text.as_bytes(), index)
    }

    /// Returns these lines with their line ends.
    pub fn slice(&self, lines: Range<usize>) -> &'a str {
        &self.text[self.start(lines.start)..self.start(lines.end)]
    }

    /// Returns one line without its line end. Past the last line, it is empty.
    pub fn body(&self, index: usize) -> &'a str {
        split_end(self.slice(index..index + 1)).0
    }

    /// Yields these lines without their line ends.
    pub fn bodies(&self, lines: Range<usize>) -> std::str::Lines<'a> {
        self.slice(lines).lines()
    }

    /// Returns the line that holds byte `offset`. The end of the text belongs to the last line.
    pub fn index_at(&self, offset: usize) -> usize {
        self.table.index_at(self.text.as_bytes(), offset)
    }

    /// Returns the lines that `bytes` touches. An empty range touches one line.
    pub fn covering(&self, bytes: &Range<usize>) -> Range<usize> {
        let last_byte = bytes.end.saturating_sub(1).max(bytes.start);
        self.index_at(bytes.start)..self.index_at(last_byte) + 1
    }

    /// Extends `bytes` to whole lines.
    pub(crate) fn widen(&self, bytes: &Range<usize>) -> Range<usize> {
        let lines = self.covering(bytes);
        self.start(lines.start)..self.start(lines.end)
    }

    /// Returns the diff to `other`, as `(lines here, lines there, whether they are equal)`. It
    /// leaves out a changed stretch that is too long to compare.
    pub fn align(&self, other: &LineIndex) -> Vec<(Range<usize>, Range<usize>, bool)> {
        let (old, new) = self.differing(other);
        let shift = |lines: Range<usize>| old.start + lines.start..old.start + lines.end;
        let mut runs = vec![(0..old.start, 0..new.start, true)];
        if old.len().max(new.len()) <= MAX_COMPARED_LINES {
            let here = Vec::from_iter(self.bodies(old.clone()));
            let there = Vec::from_iter(other.bodies(new.clone()));
            runs.extend(diff(&here, &there).iter().map(|op| {
                let (tag, here, there) = op.as_tag_tuple();
                (shift(here), shift(there), tag == DiffTag::Equal)
            }));
        }
        runs.push((old.end..self.count(), new.end..other.count(), true));
        runs
    }

    /// Returns the lines of each text that lie between their common head and their common tail.
    fn differing(&self, other: &LineIndex) -> (Range<usize>, Range<usize>) {
        let bytes = self.text.as_bytes();
        let (head, _) = common_affixes(bytes, other.text.as_bytes());
        let first = memchr::memchr_iter(b'\n', &bytes[..head]).count();
        let rest = [self, other].map(|it| &it.text.as_bytes()[it.start(first)..]);
        let same = rest[0].iter().rev().zip(rest[1].iter().rev());
        let start = bytes.len() - same.take_while(|(a, b)| a == b).count();
        let starts_line = |it: &&[u8]| {
            let before = &it[..it.len() - (bytes.len() - start)];
            before.last().is_none_or(|&last| last == b'\n')
        };
        let partial = usize::from(!rest.iter().all(starts_line));
        let tail = match start < bytes.len() {
            true => self.count() - self.index_at(start) - partial,
            false => 0,
        };
        (first..self.count() - tail, first..other.count() - tail)
    }

    /// Works as [`excerpt_of_changes`] does, for this whole text and what it `became`.
    pub fn excerpt_of_changes(&self, became: &LineIndex) -> String {
        let (old, new) = self.differing(became);
        let first_line = old.start + 1;
        if old.len().max(new.len()) > MAX_COMPARED_LINES {
            return format!("\n@@ line {first_line}\n(too many lines to compare; read the file)");
        }
        let [old, new] = [self.bodies(old), became.bodies(new)].map(Vec::from_iter);
        excerpt_of_changes(&old, &new, first_line)
    }
}

/// Splits a line into its body and its end, which is `\n`, `\r\n` or empty.
pub(crate) fn split_end(line: &str) -> (&str, &str) {
    let body = line
        .strip_suffix("\r\n")
        .or_else(|| line.strip_suffix('\n'))
        .unwrap_or(line);
    line.split_at(body.len())
}

/// Returns a valid diff, which is minimal unless finding that would take long.
pub(crate) fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Instant::now() + Duration::from_millis(200);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

/// Cuts a line to a length that suits a message.
pub(crate) fn clip(line: &str) -> String {
    const CHARS: usize = 240;
    match line.char_indices().nth(CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}

/// Quotes the first lines that differ, each after a newline. `new[0]` is line `first_line`.
pub fn excerpt_of_changes(old: &[&str], new: &[&str], first_line: usize) -> String {
    const SHOWN: usize = 30;
    let mut out = String::new();
    let mut total = 0;
    for op in diff(old, new)
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
    {
        if total < SHOWN {
            let _ = write!(out, "\n@@ line {}", first_line + op.new_range().start);
        }
        let removed = old[op.old_range()].iter().map(|line| ('-', line));
        let added = new[op.new_range()].iter().map(|line| ('+', line));
        for (sign, line) in removed.chain(added) {
            if total < SHOWN {
                let _ = write!(out, "\n{sign}{}", clip(line));
            }
            total += 1;
        }
    }
    if total > SHOWN {
        let _ = write!(
            out,
            "\n({SHOWN} of {total} changed lines; read the file for the rest)"
        );
    }
    out
}
