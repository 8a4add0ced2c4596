//! Fits new text into the place of whole lines, or of a symbol.

use std::ops::Range;

use super::Splice;
use super::indent::{self, is_blank};
use super::lines::{LineIndex, split_end};

/// Replaces the whole lines at `range`, and keeps the next line from joining the new text.
pub(crate) fn replace_lines(text: &str, range: Range<usize>, new: &str) -> Splice {
    let mut new = new.to_string();
    if !new.is_empty() && !new.ends_with('\n') && text[range.clone()].ends_with('\n') {
        new.push_str(if new.contains("\r\n") { "\r\n" } else { "\n" });
    }
    Splice { range, new }
}

/// Replaces exactly the symbol at `range`. `new` may come with the symbol's indentation or
/// without, and may repeat whatever shares the symbol's first and last lines.
pub(crate) fn replace_symbol(lines: &LineIndex, range: Range<usize>, new: &str) -> Splice {
    let text = lines.text();
    let range = range.start..range.start + text[range].trim_end().len();
    let whole = lines.widen(&range);
    let before = &text[whole.start..range.start];
    let after = split_end(&text[range.end..whole.end]).0;
    if is_blank(new) && is_blank(before) && is_blank(after) {
        return Splice::new(whole, "");
    }
    let new = new.trim_end();
    if is_blank(before) {
        let new = without_repeated_comment(lines, lines.index_at(whole.start), new);
        let new = new.strip_suffix(after.trim_end()).unwrap_or(new);
        return Splice::new(whole.start..range.end, indented(new, before));
    }
    let new = new.trim_start();
    let new = new.strip_prefix(before.trim_start()).unwrap_or(new);
    Splice::new(range, new.strip_suffix(after.trim_end()).unwrap_or(new))
}

/// Returns whether a line starts or continues a comment, in any usual syntax.
pub(super) fn is_comment(line: &str) -> bool {
    let marks = ["//", "/*", "* ", "*/", "**", "# ", "##", "-- ", "---"];
    let line = line.trim();
    matches!(line, "*" | "#" | "--") || marks.iter().any(|mark| line.starts_with(mark))
}

/// Drops the first lines of `new` if they repeat the comment above line `first`.
fn without_repeated_comment<'a>(lines: &LineIndex, first: usize, new: &'a str) -> &'a str {
    let comment = Vec::from_iter(new.split_inclusive('\n').take_while(|it| is_comment(it)));
    let above = first.saturating_sub(comment.len())..first;
    let repeats = above
        .map(|line| lines.body(line).trim())
        .eq(comment.iter().map(|line| line.trim()));
    if repeats {
        &new[comment.concat().len()..]
    } else {
        new
    }
}

/// Indents `new` by `indent`, if it was written from the left margin.
pub(super) fn indented(new: &str, indent: &str) -> String {
    let mut lines = new.lines().filter(|line| !is_blank(line));
    let Some(first) = lines.next().filter(|first| indent::of(first).is_empty()) else {
        return new.into();
    };
    let depths: Vec<usize> = lines.map(|line| indent::of(line).len()).collect();
    let opens_block = first.trim_end().ends_with(':');
    let all_from_margin = depths.iter().any(|&depth| depth < indent.len())
        || (opens_block && depths.first() == Some(&indent.len()));
    let mut out = String::new();
    let mut is_first = true;
    for line in new.split_inclusive('\n') {
        if !is_blank(line) && (std::mem::take(&mut is_first) || all_from_margin) {
            out.push_str(indent);
        }
        out.push_str(line);
    }
    out
}
