//! Gives new text the line ends of the text that it replaces.

use std::ops::Range;

use super::Splice;
use super::lines::{diff, split_end};

/// Returns the line end of the line that holds `offset`, or else of the line before it.
pub(crate) fn near(text: &str, offset: usize) -> &'static str {
    let bytes = text.as_bytes();
    let newline = memchr::memchr(b'\n', &bytes[offset..])
        .map(|at| offset + at)
        .or_else(|| memchr::memrchr(b'\n', &bytes[..offset]));
    match newline {
        Some(at) if bytes[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// Returns the splice that replaces `range` of `text` with `new`, as [`adapt`] converts it.
pub(crate) fn splice(text: &str, range: Range<usize>, new: &str) -> Splice {
    let new = adapt(text, &range, new);
    Splice { range, new }
}

/// Converts the line ends of `new`, which replaces `range` of `text`. Each line gets the end of the
/// line that it keeps or replaces. A `new` that holds a CRLF is left as it is.
pub(crate) fn adapt(text: &str, range: &Range<usize>, new: &str) -> String {
    if !new.contains('\n') || new.contains("\r\n") {
        return new.into();
    }
    let replaced = &text[range.clone()];
    let last_end = near(text, range.end.saturating_sub(1).max(range.start));
    if last_end == "\n" && !replaced.contains("\r\n") {
        return new.into();
    }
    let is_crlf = |at: usize| replaced[..at].ends_with('\r');
    if last_end == "\r\n" && memchr::memchr_iter(b'\n', replaced.as_bytes()).all(is_crlf) {
        return new.replace('\n', "\r\n");
    }
    let (old_bodies, old_ends): (Vec<_>, Vec<_>) =
        replaced.split_inclusive('\n').map(split_end).unzip();
    let (new_bodies, new_ends): (Vec<_>, Vec<_>) = new.split_inclusive('\n').map(split_end).unzip();
    let mut out = String::with_capacity(new.len() + new_bodies.len());
    for op in diff(&old_bodies, &new_bodies) {
        let old = op.old_range();
        for (step, index) in op.new_range().enumerate() {
            out.push_str(new_bodies[index]);
            if !new_ends[index].is_empty() {
                let model = (old.start + step).min(old.end.saturating_sub(1));
                let end = old_ends.get(model).filter(|end| !end.is_empty());
                out.push_str(end.unwrap_or(&last_end));
            }
        }
    }
    out
}
