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

/// The most of one line that is shown.
const MAX_LINE_BYTES: usize = 240;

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
}

/// A line without its indentation, cut to a window round `needle` if it is long.
pub(crate) fn numbered(line: usize, text: &str, needle: &str) -> String {
    let text = text.trim();
    if text.len() <= MAX_LINE_BYTES {
        return format!("{line}: {text}\n");
    }
    let start = text.floor_char_boundary(
        text.find(needle)
            .unwrap_or(0)
            .saturating_sub(MAX_LINE_BYTES / 3),
    );
    let end = text.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!(
        "{line}: {}{}{}\n",
        mark(start > 0),
        &text[start..end],
        mark(end < text.len())
    )
}
