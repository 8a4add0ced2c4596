//! Tells whether a symbol can be deleted without changing the statement around it.

use std::ops::Range;

use super::comments::{code_of, is_comment};
use super::lines::LineIndex;

/// Returns whether the symbol at `bytes` is an element, a section, a whole statement, or a whole
/// item of a list.
pub(crate) fn is_detachable(lines: &LineIndex, bytes: &Range<usize>) -> bool {
    let (text, own) = (lines.text(), lines.covering(bytes));
    let symbol = text[bytes.clone()].trim_end();
    let before = text[lines.start(own.start)..bytes.start].trim();
    let after = code_of(&text[bytes.start + symbol.len()..lines.start(own.end)]).trim();
    let above = own.start.checked_sub(1).map_or("", |it| lines.body(it));
    let ends_with_any = |text: &str, marks: &[&str]| marks.iter().any(|it| text.ends_with(it));
    let starts = match before {
        "" => is_comment(above) || !ends_with_any(code_of(above), &["&&", "||"]),
        _ => ends_with_any(before, &[";", "{", "}", "(", ">", "*/", "<?php"]),
    };
    let is_redirection = after.trim_start_matches(char::is_numeric).starts_with('>');
    let ends = after.is_empty()
        || is_comment(after)
        || after.starts_with("--")
        || after.starts_with([';', '}', ')', '<', '#', '?'])
        || symbol.ends_with([';', '}']) && !is_redirection;
    let is_item = after.starts_with(',') || before.ends_with(',') && ends;
    // In `a, b = 1, 2`, each name gets its value by its position. In an enum, it does not.
    let has_distant_value = symbol.chars().all(|it| it.is_alphanumeric() || it == '_')
        && !before.contains('{')
        && after
            .split(['}', ';'])
            .next()
            .is_some_and(|it| it.contains('='));
    symbol.starts_with(['<', '#']) || (starts && ends || is_item) && !has_distant_value
}
