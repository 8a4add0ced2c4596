//! SQL's comments and strings, under each of the conventions that its dialects follow.

use std::ops::Range;

use crate::lexical::{Lexer, Quoted, is_word_byte, partner, words};
use crate::lexical::{Mistake, ReadLiteral, unpaired};

/// Reads `text` under the first convention that finds no mistake in it. If all find some, this
/// returns those of the convention that the text seems to follow.
pub fn read(text: &str) -> (Lexer<'_>, Vec<Mistake>) {
    let mut conventions: [ReadLiteral; 3] = [standard, mysql, warehouse];
    if text.contains('`') || text.lines().any(is_delimiter_command) {
        conventions.swap(0, 1);
    }
    let read = |convention| {
        let mut lexer = Lexer::run(text, convention);
        // A template may put a bracket in each of its branches.
        lexer.is_sure &= !text.contains("{%") && !text.contains("<%");
        let mistakes = match &lexer.unterminated[..] {
            [] => {
                let round = |&byte: &u8| if b"[]{}".contains(&byte) { b'_' } else { byte };
                unpaired(&Vec::from_iter(lexer.code.iter().map(round)), &lexer.code)
            }
            mistakes => mistakes.to_vec(),
        };
        (lexer, mistakes)
    };
    let likely = read(conventions[0]);
    let mut others = conventions[1..].iter().take_while(|_| !likely.1.is_empty());
    others
        .find_map(|it| Some(read(*it)).filter(|it| it.1.is_empty()))
        .unwrap_or(likely)
}

/// A routine's body is in dollar quotes, but is code.
pub fn non_code(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for range in read(text).0.blanked {
        match text
            .get(range.clone())
            .filter(|_| text.as_bytes()[..range.start].ends_with(b"$"))
        {
            Some(body) => {
                let inner = Lexer::run(body, standard).blanked.into_iter();
                ranges.extend(inner.map(|it| range.start + it.start..range.start + it.end));
            }
            None => ranges.push(range),
        }
    }
    ranges
}

fn is_delimiter_command(line: &str) -> bool {
    line.get(..10)
        .is_some_and(|it| it.eq_ignore_ascii_case("delimiter "))
}

/// PostgreSQL, SQLite, SQL Server and Oracle.
fn standard(lexer: &mut Lexer) -> bool {
    match lexer.rest() {
        [b'/', b'*', ..] => lexer.nested_comment(),
        [b'\'', ..] => lexer.string(1, Quoted::block(b"'").raw().except(&[b"''"])),
        [b'e' | b'E', b'\'', ..] => lexer.string(2, Quoted::block(b"'").except(&[b"''"])),
        [b'q' | b'Q', b'\'', open, ..] => {
            lexer.string(3, Quoted::block(&[partner(*open).0, b'\'']).raw())
        }
        [b'$', ..]
            if !is_word_byte(lexer.behind()) && lexer.peek(1 + lexer.word(1).len()) == b'$' =>
        {
            let tag = &lexer.rest()[..lexer.word(1).len() + 2];
            lexer.string(tag.len(), Quoted::block(tag).raw())
        }
        [b'"', ..] => name(lexer, b'"') || lexer.string(1, Quoted::block(b"\"").raw()),
        [b'[', ..] if !is_word_byte(lexer.behind()) && is_word_byte(lexer.peek(1)) => {
            name(lexer, b']')
        }
        [b';', ..] if ends_copy(lexer.before()) => {
            let rows = memchr::memmem::find(lexer.rest(), b"\n\\.");
            lexer.keep(1) && lexer.blank_to(rows.map_or(usize::MAX, |it| lexer.at + it + 2))
        }
        _ => shared(lexer),
    }
}

fn ends_copy(before: &[u8]) -> bool {
    let line = before
        .rsplit(|&it| matches!(it, b'\n' | b';'))
        .next()
        .unwrap_or(before);
    words(line).any(|(_, word)| word.eq_ignore_ascii_case(b"stdin"))
}

fn mysql(lexer: &mut Lexer) -> bool {
    match lexer.rest() {
        [b'#', ..] => lexer.line_comment(),
        // A dump wraps its triggers and views in comments that only MySQL runs.
        [b'/', b'*', b'!', ..] => lexer.fill(3 + lexer.count(3, |it| it.is_ascii_digit()), b' '),
        [b'*', b'/', ..] => lexer.fill(2, b' '),
        [b'/', b'*', ..] => lexer.comment_until(2, b"*/"),
        [mark @ (b'\'' | b'"'), ..] => lexer.string(1, Quoted::block(&[*mark])),
        _ => shared(lexer),
    }
}

/// BigQuery, Snowflake and Spark.
fn warehouse(lexer: &mut Lexer) -> bool {
    match lexer.rest() {
        rest @ ([b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
            lexer.string(3, Quoted::block(&rest[..3]))
        }
        [b'r' | b'R', mark @ (b'\'' | b'"'), next, ..] if next != mark => {
            lexer.string(2, Quoted::block(&[*mark]).raw())
        }
        [b'$', b'$', ..] => lexer.string(2, Quoted::block(b"$$").raw()),
        _ => lexer.c_comment(false) || mysql(lexer),
    }
}

fn shared(lexer: &mut Lexer) -> bool {
    const PROSE_COMMANDS: [&[u8]; 4] = [b"prompt", b"pro", b"rem", b"remark"];
    match lexer.rest() {
        [b'-', b'-', ..] => lexer.line_comment(),
        [b'{', b'#', ..] => lexer.comment_until(2, b"#}"),
        [b'`', ..] => name(lexer, b'`'),
        // The rest of a client's command is not SQL.
        [b'\\', ..] if lexer.starts_line() => lexer.line_comment(),
        _ if lexer.behind() == b'\n'
            && PROSE_COMMANDS
                .iter()
                .any(|it| lexer.word(0).eq_ignore_ascii_case(it)) =>
        {
            lexer.peek(lexer.word(0).len()) == b' ' && lexer.line_comment()
        }
        _ => false,
    }
}

/// Makes one word of a quoted name, quotes included.
fn name(lexer: &mut Lexer, close: u8) -> bool {
    const MAX_BYTES: usize = 256;
    let mut inside = lexer
        .rest()
        .iter()
        .skip(1)
        .take(MAX_BYTES)
        .take_while(|&&it| it != b'\n');
    inside
        .position(|&it| it == close)
        .is_some_and(|length| lexer.fill(length + 2, b'_'))
}
