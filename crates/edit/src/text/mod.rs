//! Finds and replaces text. Nothing here touches a file.

pub(crate) mod closest;
mod comments;
pub(crate) mod exact;
pub(crate) mod indent;
pub(crate) mod insert;
pub(crate) mod keys;
pub(crate) mod line_ends;
pub(crate) mod lines;
mod lists;
pub(crate) mod loose;
pub(crate) mod non_ascii;
pub(crate) mod overlay;
pub(crate) mod parts;
pub(crate) mod sequences;
pub(crate) mod statements;

use std::ops::Range;

/// Replaces a byte range of a text with new text.
#[derive(Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub new: String,
}

impl Splice {
    pub fn new(range: Range<usize>, new: impl Into<String>) -> Self {
        let new = new.into();
        Self { range, new }
    }
}

/// Returns the lengths of the common prefix of `a` and `b`, and of the common suffix of the rest.
pub(crate) fn common_affixes(a: &[u8], b: &[u8]) -> (usize, usize) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let backwards = a[head..].iter().rev().zip(b[head..].iter().rev());
    (head, backwards.take_while(|(a, b)| a == b).count())
}
