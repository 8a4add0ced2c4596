//! Finds `old` exactly as it is written, except that LF and CRLF match each other.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

/// A text and an `old`, with their CRLFs turned into LFs wherever that matters.
pub(crate) struct Search<'a> {
    original: &'a str,
    text: Cow<'a, str>,
    old: Cow<'a, str>,
}

impl<'a> Search<'a> {
    /// `old` must not be empty.
    pub fn new(original: &'a str, old: &'a str) -> Self {
        let fold = |it: &'a str| match old.contains('\n') && it.contains('\r') {
            true => Cow::Owned(it.replace("\r\n", "\n")),
            false => Cow::Borrowed(it),
        };
        Self {
            original,
            text: fold(original),
            old: fold(old),
        }
    }

    /// Yields where `old` occurs. With `overlapping`, `aa` occurs twice in `aaa`.
    pub fn places(&self, mut overlapping: bool) -> impl Iterator<Item = Range<usize>> {
        let (finder, length) = (memmem::Finder::new(&*self.old), self.old.len());
        let (mut from, mut start_of, mut end_of) = (0, self.unfolder(), self.unfolder());
        std::iter::from_fn(move || {
            let start = from + finder.find(&self.text.as_bytes()[from..])?;
            // One overlap proves the text ambiguous; looking for them all would be quadratic.
            let may_overlap = std::mem::take(&mut overlapping);
            from = start + if may_overlap { 1 } else { length };
            Some(start_of(start)..end_of(start + length))
        })
    }

    /// Returns a function that maps ascending offsets in the folded text to the original.
    fn unfolder(&self) -> impl FnMut(usize) -> usize {
        let is_folded = self.text.len() < self.original.len();
        let searched = if is_folded { self.original } else { "" };
        let mut pairs = memmem::find_iter(searched.as_bytes(), b"\r\n").peekable();
        let mut dropped = 0;
        move |offset| {
            while pairs.next_if(|&at| at - dropped < offset).is_some() {
                dropped += 1;
            }
            offset + dropped
        }
    }
}
