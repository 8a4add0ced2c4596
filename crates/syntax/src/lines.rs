//! Converts between byte offsets and lines. Lines count from 1 and end at `\n`.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use vfs::LineTable;

/// An index of the lines of a text.
pub struct Lines<'text> {
    text: &'text str,
    table: Cow<'text, LineTable>,
    /// The text is an excerpt, which has this many lines above it.
    skipped: usize,
}

impl<'text> Lines<'text> {
    pub fn new(text: &'text str) -> Self {
        Self {
            text,
            table: Cow::Owned(LineTable::new(text.as_bytes())),
            skipped: 0,
        }
    }

    /// Numbers the lines as they are below `skipped` others.
    pub fn below(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    pub fn text(&self) -> &'text str {
        self.text
    }

    /// Returns the number of the last line.
    pub fn count(&self) -> usize {
        self.skipped + self.table.count()
    }

    /// Returns the line that contains the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        self.skipped + self.table.index_at(self.text.as_bytes(), offset) + 1
    }

    /// Returns the offset of a line, or the text's length for a line past the end.
    pub fn start_of(&self, line: usize) -> usize {
        let index = line.saturating_sub(self.skipped + 1);
        self.table.start(self.text.as_bytes(), index)
    }

    /// Returns lines `first` to `last`, with their line ends.
    pub fn slice(&self, first: usize, last: usize) -> &'text str {
        let range = self.start_of(first)..self.start_of(last.saturating_add(1));
        self.text.get(range).unwrap_or_default()
    }

    /// Returns one line, without its line end.
    pub fn get(&self, line: usize) -> &'text str {
        self.slice(line, line).trim_end_matches(['\n', '\r'])
    }

    /// Yields each line, without its line end.
    pub fn iter(&self) -> impl Iterator<Item = &'text str> {
        self.text.lines().map(|line| line.trim_end_matches('\r'))
    }
}

/// A text that is cheap to clone. Its lines are indexed on first use, once for all clones.
#[derive(Clone)]
pub struct SharedText {
    text: Arc<str>,
    table: Arc<OnceLock<LineTable>>,
}

impl SharedText {
    pub fn indexed(&self) -> Lines<'_> {
        let table = (self.table).get_or_init(|| LineTable::new(self.text.as_bytes()));
        Lines {
            text: &self.text,
            table: Cow::Borrowed(table),
            skipped: 0,
        }
    }

    pub fn as_arc(&self) -> &Arc<str> {
        &self.text
    }
}

impl<T: Into<Arc<str>>> From<T> for SharedText {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            table: Arc::default(),
        }
    }
}

impl Deref for SharedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Replaces whole characters with spaces, so that every offset and line stays as it is.
pub(crate) fn blank(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        for byte in bytes[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
