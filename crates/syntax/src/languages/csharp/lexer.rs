//! C#'s literals and directives.

use std::borrow::Cow;
use std::ops::Range;

use crate::lexical::{Lexer, Quoted};

pub fn read_literal(lexer: &mut Lexer) -> bool {
    match lexer.peek(0) {
        b'#' if lexer.starts_line() || lexer.before() == "\u{feff}".as_bytes() => {
            match lexer.word(1 + lexer.count(1, |it| it == b' ')) {
                // A branch may hold part of a statement, or anything at all.
                b"if" | b"elif" | b"else" | b"endif" => {
                    lexer.is_sure = false;
                    lexer.keep(1)
                }
                _ => lexer.line_comment(),
            }
        }
        b'\'' => lexer.character(),
        b'"' | b'$' | b'@' => string(lexer),
        _ => lexer.c_comment(false),
    }
}

fn string(lexer: &mut Lexer) -> bool {
    let prefix = &lexer.rest()[..lexer.count(0, |it| matches!(it, b'$' | b'@'))];
    let (is_verbatim, has_code) = (prefix.contains(&b'@'), prefix.contains(&b'$'));
    let quoted = match lexer.count(prefix.len(), |it| it == b'"') {
        0 => return lexer.keep(prefix.len()),
        quotes @ 3.. if !is_verbatim => {
            let close = &lexer.rest()[prefix.len()..prefix.len() + quotes];
            return lexer.string(prefix.len() + quotes, Quoted::block(close).raw());
        }
        _ if is_verbatim => Quoted::block(b"\"").raw().except(&[b"\"\"", b"{{"]),
        _ => Quoted::line(b"\"").except(&[b"{{"]),
    };
    let quoted = quoted.with(if has_code { &[b"{"] } else { &[] });
    lexer.string(
        prefix.len() + 1,
        Quoted {
            has_formats: true,
            ..quoted
        },
    )
}

/// One `#if` that has not ended yet.
struct Condition {
    directives: Vec<Range<usize>>,
    /// The number of brackets that were open at its start.
    depth: isize,
    /// Each branch so far holds whole statements or members.
    is_whole: bool,
}

/// The grammar reads only the first branch of an `#if`. This blanks the directives, so that all
/// are read. Of branches that cannot follow each other, such as two signatures, the last is kept.
pub fn with_all_branches(text: &str) -> Cow<'_, str> {
    const ENDS: &[u8] = b";{}],";
    if !text.contains("#el") {
        return text.into();
    }
    let code = Lexer::run(text, read_literal).code;
    let (mut blanked, mut open) = (text.as_bytes().to_vec(), Vec::<Condition>::new());
    let (mut end, mut depth, mut last_byte) = (0, 0, b';');
    for line in code.split(|&byte| byte == b'\n') {
        let bytes = end..end + line.len();
        end = bytes.end + 1;
        let Some(directive) = line.trim_ascii_start().strip_prefix(b"#") else {
            let count = |set: &[u8]| line.iter().filter(|it| set.contains(it)).count() as isize;
            depth += count(b"({") - count(b")}");
            last_byte = line.trim_ascii_end().last().copied().unwrap_or(last_byte);
            continue;
        };
        let directive = directive.trim_ascii_start();
        if directive.starts_with(b"if") {
            open.push(Condition {
                directives: vec![bytes],
                depth,
                is_whole: ENDS.contains(&last_byte),
            });
        } else if let Some(condition) = open.last_mut().filter(|_| directive.starts_with(b"e")) {
            condition.directives.push(bytes);
            condition.is_whole &= depth == condition.depth && ENDS.contains(&last_byte);
            if !directive.starts_with(b"endif") {
                depth = condition.depth;
            }
        }
        if let Some(ended) = open.pop_if(|_| directive.starts_with(b"endif")) {
            if let ([first, .., last, _], false) = (&ended.directives[..], ended.is_whole) {
                let dropped = blanked[first.start..last.start].iter_mut();
                dropped.filter(|it| **it != b'\n').for_each(|it| *it = b' ');
            }
            (ended.directives.into_iter()).for_each(|it| blanked[it].fill(b' '));
        }
    }
    String::from_utf8(blanked).map_or(text.into(), Cow::Owned)
}
