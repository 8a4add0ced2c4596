//! What the lexical checks report.

use std::ops::Range;

/// A mistake, and the offsets from where it is to where it came to light.
#[derive(Clone)]
pub(crate) struct Mistake {
    pub bytes: Range<usize>,
    pub message: String,
}

impl Mistake {
    pub fn at(offset: usize, message: &str) -> Self {
        Self {
            bytes: offset..offset,
            message: message.to_owned(),
        }
    }
}
