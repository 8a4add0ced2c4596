//! Lines grouped by file and by symbol, as `grep` and `refs` print them.
//!
//! ```text
//! src/walk.rs
//! 3: use crate::ignore::is_ignored;
//! #Walker.next
//! 212: if self.is_ignored(&entry) {
//! ```
//!
//! A label holds until the next label or path, so a file's unlabelled lines must come first.
//! Nothing is indented: that would cost a token a line.

use std::borrow::Cow;

/// The most of one line that is shown.
pub(crate) const MAX_LINE_BYTES: usize = 240;

#[derive(Default)]
pub(crate) struct Listing {
    pub text: String,
    path: String,
    label: Option<String>,
}

impl Listing {
    /// Adds `lines` under their headings, unless that would pass `room`. The first always fits.
    pub fn push(&mut self, room: usize, path: &str, label: Option<&str>, lines: &str) -> bool {
        let before = self.text.len();
        let is_new_file = self.path != path || label.is_none() && self.label.is_some();
        if is_new_file {
            self.text.extend([path, "\n"]);
        }
        if let Some(label) =
            label.filter(|&label| is_new_file || self.label.as_deref() != Some(label))
        {
            self.text.extend(["#", label, "\n"]);
        }
        self.text.push_str(lines);
        if before > 0 && self.text.len() > room {
            self.text.truncate(before);
            return false;
        }
        (self.path, self.label) = (path.to_owned(), label.map(str::to_owned));
        true
    }

    /// Adds a section that has its own header, on the same terms.
    pub fn push_apart(&mut self, room: usize, section: &str) -> bool {
        let fits = self.text.is_empty() || self.text.len() + section.len() <= room;
        if fits {
            self.text.push_str(section);
            self.path.clear();
        }
        fits
    }
}

/// A line with its number and without its indentation. `column` is where the hit is.
pub(crate) fn numbered(line: usize, text: &str, column: usize) -> String {
    let indentation = text.len() - text.trim_start().len();
    format!(
        "{line}: {}\n",
        window(text.trim(), column.saturating_sub(indentation))
    )
}

/// A long line is cut to the part round `column`, and says which part that is.
pub(crate) fn window(text: &str, column: usize) -> Cow<'_, str> {
    if text.len() <= MAX_LINE_BYTES {
        return text.into();
    }
    let start = text.floor_char_boundary(column.saturating_sub(MAX_LINE_BYTES / 3));
    let end = text.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let (before, after) = (mark(start > 0), mark(end < text.len()));
    format!(
        "{before}{}{after} [bytes {start}-{end} of {}]",
        &text[start..end],
        text.len()
    )
    .into()
}
