//! Checks Python's indentation and the colons of its blocks, about which the grammar is lax.

use std::borrow::Cow;

use foldhash::HashSet;

use crate::lexical::Mistake;
use crate::parser::{LimitExceeded, Parsed};

const BLOCK_KEYWORDS: &[&str] = &[
    "class", "def", "elif", "else", "except", "finally", "for", "if", "try", "while", "with",
];

/// The width of an indentation, with tabs eight columns wide and one column wide.
type Width = (usize, usize);

/// The grammar's scanner can abort beyond this many levels. Python itself allows 100.
const MAX_LEVELS: usize = 380;

/// Refuses a text with more distinct indentations than the scanner can keep levels.
pub fn guard(text: &str) -> Parsed<Cow<'_, str>> {
    let margins = (text.lines()).map(|it| &it[..it.len() - it.trim_ascii_start().len()]);
    match HashSet::from_iter(margins).len() > MAX_LEVELS {
        true => Err(LimitExceeded::Depth),
        false => Ok(text.into()),
    }
}

/// The brackets of `code` must pair up. Its continued lines are joined.
pub fn check(code: &mut [u8]) -> Vec<Mistake> {
    join_continued_lines(code);
    let mut mistakes = Vec::new();
    let mut levels: Vec<Width> = vec![(0, 0)];
    // This is the offset of the previous statement, if that opens a block.
    let mut header = None;
    // After a mistake, the next statement may be indented to any level.
    let mut is_recovering = false;
    let mut offset = if code.starts_with("\u{feff}".as_bytes()) {
        3
    } else {
        0
    };
    for line in code[offset..].split(|&byte| byte == b'\n') {
        let (statement, margin) = (
            line.trim_ascii(),
            line.len() - line.trim_ascii_start().len(),
        );
        let start = offset + margin;
        offset += line.len() + 1;
        if statement.is_empty() {
            continue;
        }
        let problem = enter(&mut levels, width(&line[..margin]), header.is_some());
        let problem = problem.filter(|_| !is_recovering);
        mistakes.extend(problem.map(|it| Mistake::at(start, it)));
        is_recovering = problem.is_some();
        header = statement.ends_with(b":").then_some(start);
        if header.is_none() && lacks_colon(statement) {
            mistakes.push(Mistake::at(start + statement.len() - 1, "missing `:`"));
            is_recovering = true;
        }
    }
    mistakes.extend(header.map(|it| Mistake::at(it, "expected an indented block")));
    mistakes
}

fn join_continued_lines(code: &mut [u8]) {
    let mut depth = 0usize;
    for at in 0..code.len() {
        match code[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'\n' | b'\r' if depth > 0 => code[at] = b' ',
            b'\\' if code[at..].starts_with(b"\\\n") => code[at..at + 2].fill(b' '),
            b'\\' if code[at..].starts_with(b"\\\r\n") => code[at..at + 3].fill(b' '),
            _ => {}
        }
    }
}

fn width(margin: &[u8]) -> Width {
    margin
        .iter()
        .fold((0, 0), |(wide, narrow), byte| match byte {
            b'\t' => (wide / 8 * 8 + 8, narrow + 1),
            b' ' => (wide + 1, narrow + 1),
            _ => (0, 0),
        })
}

/// Moves to the level of a statement, and returns what is wrong with that level.
fn enter(levels: &mut Vec<Width>, width: Width, follows_header: bool) -> Option<&'static str> {
    const MIXED: &str = "inconsistent use of tabs and spaces";
    let depth = levels.len();
    while levels.pop_if(|level| level.0 > width.0).is_some() {}
    let has_left_block = levels.len() < depth;
    let level = levels.last().copied().unwrap_or_default();
    let is_deeper = width.0 > level.0;
    levels.extend(is_deeper.then_some(width));
    match (is_deeper, has_left_block, follows_header) {
        (true, false, true) => (width.1 <= level.1).then_some(MIXED),
        (_, _, true) => Some("expected an indented block"),
        (true, false, _) => Some("unexpected indent"),
        (true, true, _) => Some("the indentation matches no outer block"),
        (false, ..) => (width.1 != level.1).then_some(MIXED),
    }
}

fn lacks_colon(statement: &[u8]) -> bool {
    let statement = statement.strip_prefix(b"async ").unwrap_or(statement);
    let is_boundary = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
    let first_word = statement.split(is_boundary).next().unwrap_or_default();
    let mut depth = 0;
    let is_outer_colon = |byte: &u8| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        *byte == b':' && depth == 0
    };
    BLOCK_KEYWORDS.iter().any(|it| it.as_bytes() == first_word)
        && !statement.iter().any(is_outer_colon)
}
