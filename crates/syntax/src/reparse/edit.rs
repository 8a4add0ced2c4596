//! An edit, and what is known of the texts on either side of it.

use std::ops::{Range, RangeInclusive};

use crate::import::Import;
use crate::outline::Outline;

/// What is known of one text.
#[derive(Debug, PartialEq)]
pub(crate) struct Analyses<O, N, I> {
    pub outline: O,
    pub non_code: Option<N>,
    pub imports: Option<I>,
}

pub(super) type Bytes = Range<usize>;
pub(crate) type Earlier<'a> = Analyses<&'a Outline, &'a [Bytes], &'a [Import]>;
pub(crate) type Derived = Analyses<Outline, Vec<Bytes>, Vec<Import>>;

pub struct TextEdit<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// The lines of `after` that differ, in order. A wrong list costs only time.
    pub changed_lines: &'a [RangeInclusive<usize>],
}
