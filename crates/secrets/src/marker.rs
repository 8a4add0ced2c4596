//! The text that takes a value's place.

use std::ops::Range;

pub const MARKER_START: &str = "[masked:";
const MAX_NAME_BYTES: usize = 80;

/// Makes the marker for the `number`th value that has gone by `name`.
pub(crate) fn marker(name: &str, number: usize) -> String {
    let name = name.chars().filter(|&c| is_name_char(c));
    let name: String = name.take(MAX_NAME_BYTES).collect();
    match number {
        1 => format!("{MARKER_START}{name}]"),
        _ => format!("{MARKER_START}{name}#{number}]"),
    }
}

/// Finds whatever has the form of a marker.
pub fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), MARKER_START).filter_map(|start| {
        let label = &text[start + MARKER_START.len()..];
        let rest = label.trim_start_matches(|c| is_name_char(c) || c == '#');
        let end = text.len() - rest.strip_prefix(']')?.len();
        Some(start..end)
    })
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}
