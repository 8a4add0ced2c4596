//! Finding and replacing text. Nothing here touches a file.

pub(crate) mod closest;
pub(crate) mod exact;
pub(crate) mod indent;
pub(crate) mod line_ends;
pub(crate) mod lines;
pub(crate) mod loose;
pub(crate) mod parts;

use std::ops::Range;

/// Bytes of a text, and what takes their place.
#[derive(Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub new: String,
}
