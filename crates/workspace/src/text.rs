//! Line arithmetic, and the pieces of wording that errors and replies share.

use std::fmt;

use crate::{Error, Result};

/// Returns "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Joins the first `limit` items with commas, and ends with an ellipsis if there are more.
pub fn abridged_list(items: impl Iterator<Item = String>, limit: usize) -> String {
    let mut listed: Vec<_> = items.take(limit + 1).collect();
    listed
        .iter_mut()
        .skip(limit)
        .for_each(|extra| *extra = "…".to_owned());
    listed.join(", ")
}

/// Counts lines, including a last one that has no line end.
pub fn line_count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
        + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// Returns lines `first` to `last`, with their line ends.
pub fn line_span(text: &str, first: usize, last: usize) -> &str {
    let skipped = first.saturating_sub(1);
    let rest = &text[end_of_lines(text, skipped)..];
    &rest[..end_of_lines(rest, last.saturating_sub(skipped))]
}

/// Returns the length of the first `lines` lines. Counting a block is quicker than finding each end.
fn end_of_lines(text: &str, lines: usize) -> usize {
    const BLOCK_BYTES: usize = 1024;
    let Some(mut skip) = lines.checked_sub(1) else {
        return 0;
    };
    for (index, block) in text.as_bytes().chunks(BLOCK_BYTES).enumerate() {
        let mut ends = memchr::memchr_iter(b'\n', block);
        match skip.checked_sub(ends.clone().count()) {
            Some(rest) => skip = rest,
            None => return index * BLOCK_BYTES + ends.nth(skip).map_or(0, |end| end + 1),
        }
    }
    text.len()
}

/// Lines as a caller names them. They count from 1, and both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRange {
    pub first: usize,
    /// `usize::MAX` means the end of the file.
    pub last: usize,
}

impl LineRange {
    pub const ALL: Self = Self {
        first: 1,
        last: usize::MAX,
    };

    pub fn new(first: usize, last: Option<usize>) -> Result<Self> {
        match last.unwrap_or(usize::MAX) {
            _ if first == 0 => Err(Error::bad_params("lines count from 1")),
            last if last < first => Err(Error::bad_params(format!(
                "the range {first}-{last} ends before it starts"
            ))),
            last => Ok(Self { first, last }),
        }
    }

    pub fn of(symbol: &syntax::Symbol) -> Self {
        Self {
            first: symbol.start_line,
            last: symbol.end_line,
        }
    }

    pub fn contains(self, line: usize) -> bool {
        (self.first..=self.last).contains(&line)
    }

    pub fn for_git(self) -> git::Lines {
        let narrow = |line| u32::try_from(line).unwrap_or(u32::MAX);
        narrow(self.first)..=narrow(self.last)
    }

    /// Cuts the range to a file of `total` lines. A start past the end is an error.
    pub fn within(self, total: usize, shown_path: &str) -> Result<Self> {
        if self.first > total.max(1) {
            return Err(Error::bad_params(format!(
                "{shown_path} has {}, so there is no line {}",
                count(total, "line"),
                self.first
            )));
        }
        Ok(Self {
            first: self.first,
            last: self.last.min(total),
        })
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            usize::MAX => write!(f, "{}-", self.first),
            last => write!(f, "{}-{last}", self.first),
        }
    }
}
