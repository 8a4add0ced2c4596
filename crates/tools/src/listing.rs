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
use std::ops::RangeInclusive;

use protocol::methods::mcp::Style;

use crate::styled::Styled;

/// No more than this of one line is shown.
pub(crate) const MAX_LINE_BYTES: usize = 240;

#[derive(Default)]
pub(crate) struct Listing {
    pub reply: Styled,
    path: String,
    label: Option<String>,
}

impl Listing {
    /// Adds `lines` under their headings, unless that would pass `budget`. The first always fit.
    pub fn push(&mut self, budget: usize, path: &str, label: Option<&str>, lines: &Styled) -> bool {
        let is_new_file = self.path != path || label.is_none() && self.label.is_some();
        let mut section = if is_new_file {
            Styled::headed(path)
        } else {
            Styled::default()
        };
        if let Some(label) =
            label.filter(|&label| is_new_file || self.label.as_deref() != Some(label))
        {
            section.push_line(Style::Label, &format!("#{label}"));
        }
        section.append(lines);
        let fits = self.push_section(budget, &section);
        if fits {
            (self.path, self.label) = (path.to_owned(), label.map(str::to_owned));
        }
        fits
    }

    /// Adds a section that has its own heading, on the same terms.
    pub fn push_section(&mut self, budget: usize, section: &Styled) -> bool {
        let fits =
            self.reply.text.is_empty() || self.reply.text.len() + section.text.len() <= budget;
        if fits {
            self.reply.append(section);
            self.path.clear();
        }
        fits
    }
}

/// Prints a line with its number and without its indentation. `column` is where the hit is.
pub(crate) fn numbered(line: usize, text: &str, column: usize) -> Styled {
    let indentation = text.len() - text.trim_start().len();
    row(line, ':', text.trim(), column.saturating_sub(indentation))
}

/// Prints a line after its number and a mark, which is `:` for a hit and `-` for its context.
pub(crate) fn row(line: usize, mark: char, text: &str, column: usize) -> Styled {
    let mut row = Styled::default();
    row.push(Style::LineNumber, &line.to_string());
    row.text += &format!("{mark} {}\n", window(text, column));
    row
}

/// Prints `10` or `10-40`.
pub(crate) fn line_span<T: PartialEq + std::fmt::Display>(lines: RangeInclusive<T>) -> String {
    match lines.into_inner() {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    }
}

/// Cuts a long line to the part around `column`, and says which part that is.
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
