//! Fits new text into the place of whole lines, or of a symbol.

use std::ops::Range;

use super::comments::{Literals, is_comment, is_trailing_comment, split_comment};
use super::indent::{self, is_blank};
use super::lines::{LineIndex, split_end};
use super::{Splice, lists};

/// What an edit by symbol knows besides the file's text.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub literals: Literals<'a>,
    /// No other item of the call names a part of this file, so the edit may reach a neighbour's comma.
    pub is_alone: bool,
}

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
pub(crate) fn replace_symbol(
    lines: &LineIndex,
    range: Range<usize>,
    new: &str,
    Surroundings { literals, is_alone }: Surroundings,
) -> Splice {
    let text = lines.text();
    let range = range.start..range.start + text[range].trim_end().len();
    let whole = lines.widen(&range);
    let before = &text[whole.start..range.start];
    let after = split_end(&text[range.end..whole.end]).0;
    let (separator, rest) = lists::split_separator(after);
    let has_own_lines = is_blank(before) && (is_blank(rest) || is_trailing_comment(rest));
    // The commas around an element are prose.
    let is_element = text[range.clone()].starts_with('<');
    if is_blank(new) && is_element {
        let fills_lines = has_own_lines && separator.is_empty();
        return Splice::new(if fills_lines { whole } else { range }, "");
    }
    if is_blank(new) && has_own_lines {
        if let Some(comma) = lists::leading_comma_after(text, range.end) {
            return Splice::new(
                whole.start..comma + 1,
                format!("{} ", &text[whole.end..comma]),
            );
        }
        let comma = lists::comma_before_last(lines, &range);
        match comma.or_else(|| lists::comma_before_continuation(lines, &range)) {
            Some(comma) if is_alone => return lists::remove_last(text, comma, whole, separator),
            // The list still needs its `;`.
            Some(_) if !separator.is_empty() => {}
            _ => return Splice::new(whole, ""),
        }
    }
    if is_blank(new)
        && !has_own_lines
        && let Some(item) = lists::with_comma(text, &range, is_alone)
    {
        return Splice::new(item, "");
    }
    let new = new.trim_end();
    if has_own_lines && !is_blank(after) && !split_comment(new, literals).1.is_empty() {
        // The new text brings its own comment, which must follow the separator.
        let new = without_repeated_comment(lines, lines.index_at(whole.start), new);
        let new = match separator {
            "" => indented(new, before, literals),
            _ => lists::terminated(&indented(new, before, literals), separator, literals),
        };
        return Splice::new(whole.start..range.end + after.len(), new);
    }
    let new = new
        .strip_suffix(',')
        .filter(|_| separator == ";")
        .unwrap_or(new);
    let repeated = Some(after.trim_end()).filter(|it| new.ends_with(it));
    let new = new
        .strip_suffix(repeated.unwrap_or(separator))
        .unwrap_or(new);
    if is_blank(before) {
        let new = without_repeated_comment(lines, lines.index_at(whole.start), new);
        return Splice::new(whole.start..range.end, indented(new, before, literals));
    }
    let new = new.trim_start();
    let new = new.strip_prefix(before.trim_start()).unwrap_or(new);
    Splice::new(range, new)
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
pub(super) fn indented(new: &str, indent: &str, literals: Literals) -> String {
    let mut end = 0;
    let mut lines = Vec::from_iter(new.split_inclusive('\n').map(|line| {
        end += line.len();
        (end - line.len(), line)
    }));
    lines.retain(|it| !is_blank(it.1));
    if indent.is_empty() || !lines.first().is_some_and(is_at_margin) {
        return new.into();
    }
    let first = lines.remove(0);
    drop_verbatim(&mut lines, new, literals);
    let depths = Vec::from_iter(lines.iter().map(|it| indent::of(it.1).len()));
    let opens_block = first.1.trim_end().ends_with(':');
    let all_from_margin = depths.iter().any(|&depth| depth < indent.len())
        || (opens_block && depths.first() == Some(&indent.len()));
    let (mut out, mut copied) = (String::new(), 0);
    for (start, _) in [first]
        .into_iter()
        .chain(lines.into_iter().filter(|_| all_from_margin))
    {
        out.extend([&new[copied..start], indent]);
        copied = start;
    }
    out + &new[copied..]
}

/// A line, with its offset.
type Line<'a> = (usize, &'a str);

fn is_at_margin(line: &Line) -> bool {
    indent::of(line.1).is_empty()
}

/// Drops the lines of each string that reaches the margin, as a heredoc does. Indenting them would
/// change its value.
fn drop_verbatim(lines: &mut Vec<Line>, text: &str, literals: Literals) {
    let at_margin = Vec::from_iter(lines.iter().filter(|it| is_at_margin(it)).map(|it| it.0));
    if at_margin.is_empty() {
        return;
    }
    let holds = |bytes: &Range<usize>, start: usize| bytes.start < start && start <= bytes.end;
    let mut verbatim = literals(text);
    verbatim.retain(|bytes| {
        // Some grammars count its line end as part of a comment.
        let literal = text[bytes.clone()].trim_end();
        let is_line_comment = !literal.contains('\n') && is_comment(literal);
        !is_line_comment && at_margin.iter().any(|&it| holds(bytes, it))
    });
    lines.retain(|line| !verbatim.iter().any(|it| holds(it, line.0)));
}
