//! Converts between byte offsets and lines. Lines count from 1 and end at `\n`.

/// An index of the lines of a text.
pub struct Lines<'text> {
    text: &'text str,
    starts: Vec<usize>,
}

impl<'text> Lines<'text> {
    pub fn new(text: &'text str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let starts = std::iter::once(0).chain(after_breaks);
        let starts = starts.filter(|&at| at < text.len()).collect();
        Self { text, starts }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// Returns the line that contains the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).max(1)
    }

    /// Returns the offset of a line, or the text's length for a line past the end.
    pub fn start_of(&self, line: usize) -> usize {
        let start = self.starts.get(line.saturating_sub(1));
        start.copied().unwrap_or(self.text.len())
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
}
