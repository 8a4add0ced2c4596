//! Keeps the commas right around a symbol that is an item of a list, such as an enum's or a table's.

use std::ops::Range;

use super::Splice;
use super::comments::{Literals, code_of, is_comment, split_comment};
use super::indent::{self, is_blank};
use super::lines::LineIndex;

/// Splits what follows a symbol into its `,` or `;`, if it has one, and the rest.
pub(super) fn split_separator(after: &str) -> (&str, &str) {
    after.split_at(usize::from(after.starts_with([',', ';'])))
}

/// If the symbol at `bytes` is the last item of a list, and has no comma of its own, this returns
/// the offset of the comma before it.
pub(super) fn comma_before_last(lines: &LineIndex, bytes: &Range<usize>) -> Option<usize> {
    let is_code = |it: &usize| !is_blank(lines.body(*it)) && !is_comment(lines.body(*it));
    let own = lines.covering(bytes);
    let ends_list = match split_separator(&lines.text()[bytes.end..]).0 {
        "" => {
            let below = (own.end..lines.count()).find(is_code)?;
            lines.body(below).trim_start().starts_with([')', ']', '}'])
        }
        separator => separator == ";",
    };
    let above = (0..own.start).rev().find(is_code).filter(|_| ends_list)?;
    let code = code_of(lines.body(above));
    code.ends_with(',')
        .then(|| lines.start(above) + code.len() - 1)
}

/// If the symbol at `bytes` ends a list without brackets, on a line that continues its statement,
/// this returns the offset of the comma before it.
pub(super) fn comma_before_continuation(lines: &LineIndex, bytes: &Range<usize>) -> Option<usize> {
    let (own, depth) = (lines.covering(bytes), |line| {
        indent::of(lines.body(line)).len()
    });
    let has_comma =
        |line: &usize| code_of(lines.body(*line)).ends_with(',') && !is_comment(lines.body(*line));
    let first = (0..own.start).rev().take_while(has_comma).last()?;
    let is_last = is_blank(code_of(&lines.text()[bytes.end..lines.start(own.end)]));
    let above = own.start - 1;
    (is_last && depth(first) < depth(own.start))
        .then(|| lines.start(above) + code_of(lines.body(above)).len() - 1)
}

/// In a list whose lines start with their commas, this returns the offset of the comma after `end`.
pub(super) fn leading_comma_after(text: &str, end: usize) -> Option<usize> {
    let (rest, below) = text[end..].split_once('\n')?;
    let next = below.trim_start();
    (is_blank(code_of(rest)) && next.starts_with(',')).then_some(text.len() - next.len())
}

/// Widens an item that shares its line to the comma after it. The last item takes the comma before
/// it, if `may_reach_back`.
pub(super) fn with_comma(
    text: &str,
    bytes: &Range<usize>,
    may_reach_back: bool,
) -> Option<Range<usize>> {
    let before = text[..bytes.start].trim_end_matches([' ', '\t']);
    let previous = before.strip_suffix(',');
    let Some(rest) = text[bytes.end..].strip_prefix(',') else {
        return previous
            .filter(|_| may_reach_back)
            .map(|it| it.len()..bytes.end);
    };
    let ends_line = rest.lines().next().is_none_or(is_blank);
    Some(match previous {
        Some(_) if ends_line => before.len()..bytes.end + 1,
        _ => bytes.start..text.len() - rest.trim_start().len(),
    })
}

/// Returns whether a new text can be an item of a list that ends in `separator`. An attribute or a
/// directive cannot, nor can a statement or a member that follows the list.
pub(super) fn is_item(text: &str, separator: &str) -> bool {
    let last = text.lines().next_back().unwrap_or_default().trim();
    let code = code_of(last);
    let is_annotation = code.starts_with('#') && (!code.starts_with("#[") || code.ends_with(']'))
        || code.starts_with('@') && !code.contains(' ');
    let name = code
        .split(['(', '=', ','])
        .next()
        .unwrap_or_default()
        .trim();
    let is_member = separator == ";" && (name.contains(' ') || code.ends_with('}'));
    // Zig's functions lie among the fields of a struct.
    let is_function = text
        .split('(')
        .next()
        .is_some_and(|it| it.split_whitespace().rev().nth(1) == Some("fn") && !it.contains(':'));
    !is_function && !is_comment(last) && !is_annotation && !is_member && !code.ends_with(';')
}

/// Returns `item` with `separator` after its code, in place of its own.
pub(super) fn terminated(item: &str, separator: &str, literals: Literals) -> String {
    let (code, rest) = split_comment(item, literals);
    format!("{}{separator}{rest}", code.trim_end_matches([',', ';']))
}

/// Removes a list's last item, which has `whole` lines to itself. The one before it takes over its
/// ending, in place of the comma at `comma`.
pub(super) fn remove_last(
    text: &str,
    comma: usize,
    whole: Range<usize>,
    separator: &str,
) -> Splice {
    let between = &text[comma + 1..whole.start];
    Splice::new(comma..whole.end, format!("{separator}{between}"))
}
