//! Places new lines beside some lines, or beside a symbol.

use std::ops::Range;

use super::comments::is_comment;
use super::indent::{self, is_blank};
use super::lines::{LineIndex, split_end};
use super::parts::{Surroundings, indented};
use super::{Splice, line_ends, lists};
use crate::Side;

/// No style separates two definitions by more blank lines than this.
const MAX_GAP: usize = 2;

/// Inserts `new` as whole lines at `offset`, which is the start of a line or the end of the text.
pub(crate) fn at(text: &str, offset: usize, new: &str) -> Splice {
    let new = match text[..offset].is_empty() || text[..offset].ends_with('\n') {
        true if new.ends_with('\n') => new.to_owned(),
        true => format!("{new}\n"),
        // The text has no final line end, and keeps having none.
        false => format!("\n{}", split_end(new).0),
    };
    line_ends::splice(text, offset..offset, &new.replace("\r\n", "\n"))
}

/// Inserts `new` beside the symbol at `bytes`, with its indentation and the file's spacing.
/// `first_line` is where the symbol's comment starts. Returns `None` if other code shares that
/// side's line, since whole lines would then land outside what encloses the symbol.
pub(crate) fn beside_symbol(
    lines: &LineIndex,
    bytes: Range<usize>,
    first_line: usize,
    side: Side,
    new: &str,
    Surroundings {
        literals,
        is_alone: may_reach,
    }: Surroundings,
) -> Option<Splice> {
    let text = lines.text();
    let bytes = bytes.start..bytes.start + text[bytes].trim_end().len();
    let own = lines.covering(&bytes);
    let beside = match side {
        Side::Before => &text[lines.start(own.start)..bytes.start],
        Side::After => text[bytes.end..lines.start(own.end)].trim_start_matches([',', ';']),
    };
    if !is_blank(beside) && !is_comment(beside) {
        return None;
    }
    let is_gap = |index: &usize| *index < lines.count() && is_blank(lines.body(*index));
    let above = (0..first_line).rev().take_while(is_gap).count();
    let below = (own.end..).take_while(is_gap).count();
    let is_alone = above == first_line && own.end + below >= lines.count();
    let gap = match above.max(below) {
        0 => usize::from(own.len() > 1 && (is_alone || new.trim().contains('\n'))),
        gap if own.len() == 1 && !new.trim().contains('\n') => gap.min(above).min(below),
        gap => gap,
    };
    let gap = "\n".repeat(gap.min(MAX_GAP));
    let start = new.len() - new.trim_start().len();
    let start = new[..start].rfind('\n').map_or(0, |at| at + 1);
    let margin = indent::of(lines.body(own.start));
    let body = indented(new[start..].trim_end(), margin, literals);
    let (separator, _) = lists::split_separator(&text[bytes.end..]);
    let next_comma = lists::leading_comma_after(text, bytes.end);
    let has_leading_comma = lines.body(own.start).trim_start().starts_with(',');
    if (has_leading_comma || next_comma.is_some())
        && separator.is_empty()
        && lists::is_item(&body, ",")
    {
        let item = body.trim_start_matches([' ', '\t', ',']);
        let comma_line = next_comma.map_or(own.start, |it| lines.index_at(it));
        return Some(match side {
            Side::Before => {
                let item = lists::terminated(item, ",", literals);
                at(text, lines.start(first_line), &format!("{margin}{item}"))
            }
            Side::After => {
                let (margin, item) = (
                    indent::of(lines.body(comma_line)),
                    lists::terminated(item, "", literals),
                );
                at(text, lines.start(own.end), &format!("{margin}, {item}"))
            }
        });
    }
    let is_last = lists::comma_before_last(lines, &bytes).is_some();
    let is_item = (separator == "," || is_last) && lists::is_item(&body, separator);
    if is_item && is_last && side == Side::After && may_reach {
        let end = lines.start(own.end);
        let added = at(
            text,
            end,
            &format!("{gap}{}\n", lists::terminated(&body, separator, literals)),
        );
        let kept = &text[bytes.end + separator.len()..end];
        return Some(Splice::new(bytes.end..end, format!(",{kept}{}", added.new)));
    }
    let body = match is_item && !(is_last && side == Side::After) {
        true => lists::terminated(&body, ",", literals),
        false => body,
    };
    Some(match side {
        Side::Before => at(text, lines.start(first_line), &format!("{body}\n{gap}")),
        Side::After => at(text, lines.start(own.end), &format!("{gap}{body}\n")),
    })
}
