//! A line of output, with what is known of it.

use std::rc::Rc;

use super::reading::RawLine;
use super::repetition::Template;
use super::vocabulary::Kind;

/// Once the output does not fit whole, an ordinary line is cut at this length.
pub(super) const LONG_LINE: usize = 500;

/// Blank lines are not kept, but only counted by the line that follows them.
pub(super) struct Classified {
    pub raw: RawLine,
    pub blanks_before: usize,
    pub indent: usize,
    pub kind: Kind,
    pub has_place: bool,
    pub template: Template,
}

/// Several problems and lists may hold one line.
pub(super) type Line = Rc<Classified>;

impl Classified {
    pub fn number(&self) -> usize {
        self.raw.number
    }

    pub fn text(&self) -> &str {
        &self.raw.text
    }

    /// Returns the fewest bytes that this line takes in a digest.
    pub fn weight(&self) -> usize {
        self.text().len().min(LONG_LINE) + 1
    }

    /// A rule or a row of carets has none.
    pub fn has_words(&self) -> bool {
        self.text().chars().any(char::is_alphanumeric)
    }

    /// A listing marks the line that failed.
    pub fn is_marked_source(&self) -> bool {
        self.text().trim_start().starts_with("> ")
    }

    pub fn is_library_frame(&self) -> bool {
        matches!(self.kind, Kind::Frame { is_library, .. } if is_library)
    }
}
