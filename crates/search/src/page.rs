//! Collects the hits that a caller asked for, and keeps none of those that it skips.

/// The hits that are fetched from one file at a time hold about this much text at most.
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: u64,
    /// The text is decoded, and lacks its line end.
    pub text: String,
    /// The first match starts at this byte of `text`.
    pub column: usize,
}

/// A run of one file's matching lines.
#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line>,
    /// The lines are so long that the page ends early. The file may have more hits.
    pub is_cut: bool,
    skip: usize,
    limit: usize,
    bytes_left: usize,
}

impl Page {
    pub(crate) fn new(skip: usize, limit: usize) -> Self {
        Self {
            skip,
            limit,
            bytes_left: MAX_BYTES,
            ..Self::default()
        }
    }

    /// Returns a page for a text that is in memory already, which needs no bound of its own.
    pub(crate) fn uncut(skip: usize, limit: usize) -> Self {
        Self {
            bytes_left: usize::MAX,
            ..Self::new(skip, limit)
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_cut || self.lines.len() >= self.limit
    }

    /// Takes the next hit, which is decoded only if it is kept. Returns whether more are wanted.
    pub(crate) fn offer(&mut self, line: impl FnOnce() -> Line) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
        } else if !self.is_full() {
            let line = line();
            self.bytes_left = self.bytes_left.saturating_sub(line.text.len());
            self.is_cut = self.bytes_left == 0;
            self.lines.push(line);
        }
        !self.is_full()
    }
}
