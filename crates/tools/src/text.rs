//! Small pieces of wording and line arithmetic that the tools share.

use crate::{Error, Kind, Result};

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "870B", "12K", "3.4M".
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes}B"),
        1000..1_000_000 => format!("{}K", (bytes + 500) / 1000),
        1_000_000..1_000_000_000 => format!("{:.1}M", bytes as f64 / 1e6),
        _ => format!("{:.1}G", bytes as f64 / 1e9),
    }
}

/// A last line without a line end counts.
pub fn line_count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
        + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// Lines `first` to `last`, with their line ends.
pub fn line_span(text: &str, first: usize, last: usize) -> &str {
    let after = |text: &str, lines: usize| match lines {
        0 => 0,
        _ => memchr::memchr_iter(b'\n', text.as_bytes())
            .nth(lines - 1)
            .map_or(text.len(), |end| end + 1),
    };
    let skipped = first.saturating_sub(1);
    let rest = &text[after(text, skipped)..];
    &rest[..after(rest, last.saturating_sub(skipped))]
}

/// Lines as a caller names them: from 1, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRange {
    pub first: usize,
    /// `usize::MAX` for "to the end".
    pub last: usize,
}

impl LineRange {
    pub const ALL: Self = Self {
        first: 1,
        last: usize::MAX,
    };

    pub fn new(first: usize, last: Option<usize>) -> Result<Self> {
        match last.unwrap_or(usize::MAX) {
            _ if first == 0 => Err(Error::new(Kind::BadParams, "lines count from 1")),
            last if last < first => Err(Error::new(
                Kind::BadParams,
                format!("the range {first}-{last} ends before it starts"),
            )),
            last => Ok(Self { first, last }),
        }
    }

    /// Cuts the end to the file's. A start past it is an error.
    pub fn within(self, total: usize, shown_path: &str) -> Result<Self> {
        if self.first > total.max(1) {
            return Err(Error::new(
                Kind::BadParams,
                format!(
                    "{shown_path} has {}, so there is no line {}",
                    count(total, "line"),
                    self.first
                ),
            ));
        }
        Ok(Self {
            first: self.first,
            last: self.last.min(total),
        })
    }
}
