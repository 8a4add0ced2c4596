//! Keeps the commas right around a symbol that is an item of a list, such as an enum's or a table's.

use std::ops::Range;

use super::Splice;
use super::comments::{code_of, is_comment};
use super::indent::{self, is_blank};
use super::lines::LineIndex;

/// Splits what follows a symbol into its `,` or `;`, if it has one, and the rest.
pub(super) fn split_separator(after: &str) -> (&str, &str) {
    after.split_at(usize::from(after.starts_with([',', ';'])))
}

/// Returns the offset of the comma that ends the code above `line`, which counts from 0. A comma on
/// a line that is indented otherwise belongs to something else.
pub(super) fn comma_above(lines: &LineIndex, line: usize) -> Option<usize> {
    let is_code = |it: &usize| !is_blank(lines.body(*it)) && !is_comment(lines.body(*it));
    let above = (0..line).rev().find(is_code)?;
    let code = code_of(lines.body(above));
    let is_sibling = indent::of(code) == indent::of(lines.body(line));
    (is_sibling && code.ends_with(',')).then(|| lines.start(above) + code.len() - 1)
}

/// Returns `item` with `separator` in place of its own.
pub(super) fn terminated(item: &str, separator: &str) -> String {
    let start = item.rfind('\n').map_or(0, |it| it + 1);
    let (code, rest) = item.split_at(start + code_of(&item[start..]).len());
    match is_comment(&item[start..]) {
        true => item.to_owned(),
        false => format!("{}{separator}{rest}", code.trim_end_matches([',', ';'])),
    }
}

/// Removes a symbol that has `whole` lines to itself. If it is a list's last item, the one before
/// it takes over its ending.
pub(super) fn remove(lines: &LineIndex, whole: Range<usize>, separator: &str) -> Splice {
    match comma_above(lines, lines.index_at(whole.start)).filter(|_| separator != ",") {
        Some(at) => {
            let between = &lines.text()[at + 1..whole.start];
            Splice::new(at..whole.end, format!("{separator}{between}"))
        }
        None => Splice::new(whole, ""),
    }
}
