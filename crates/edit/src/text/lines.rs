//! Splits a text into lines, and compares lines.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// Gives access to a text by line index, from 0. Only `\n` ends a line.
pub struct LineIndex<'a> {
    text: &'a str,
    /// Holds the offset of each line, and then the length of the text.
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        if starts.last() != Some(&text.len()) {
            starts.push(text.len());
        }
        LineIndex { text, starts }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns the offset of line `index`. Past the last line, that is the end of the text.
    pub fn start(&self, index: usize) -> usize {
        self.starts[index.min(self.count())]
    }

    /// Returns these lines with their line ends.
    pub fn slice(&self, lines: Range<usize>) -> &'a str {
        &self.text[self.start(lines.start)..self.start(lines.end)]
    }

    /// Returns one line without its line end. Past the last line, it is empty.
    pub fn body(&self, index: usize) -> &'a str {
        split_end(self.slice(index..index + 1)).0
    }

    pub fn bodies(&self) -> Vec<&'a str> {
        (0..self.count()).map(|index| self.body(index)).collect()
    }

    /// Returns the line that holds byte `offset`. The end of the text belongs to the last line.
    pub fn index_at(&self, offset: usize) -> usize {
        let after = self.starts.partition_point(|&start| start <= offset);
        (after - 1).min(self.count().saturating_sub(1))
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

    /// Returns the diff to `other`, as `(lines here, lines there, whether they are equal)`.
    pub fn align(&self, other: &LineIndex) -> Vec<(Range<usize>, Range<usize>, bool)> {
        diff(&self.bodies(), &other.bodies())
            .iter()
            .map(|op| (op.old_range(), op.new_range(), op.tag() == DiffTag::Equal))
            .collect()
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
