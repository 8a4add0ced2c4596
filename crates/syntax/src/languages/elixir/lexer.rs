//! Elixir's literals, and the keywords that `end` closes.

use crate::lexical::{BLOCK_END, BLOCK_START, Lexer, Quoted, is_word_byte, partner, words};

pub fn read_literal(lexer: &mut Lexer) -> bool {
    match (lexer.peek(0), lexer.peek(1)) {
        (b'#', _) => lexer.line_comment(),
        (b'?', _) if is_word_byte(lexer.behind()) => false,
        (b'?', next) => lexer.keep(1) && lexer.fill(1 + usize::from(next == b'\\'), b'_'),
        (b'"' | b'\'', _) => quoted(lexer, 0),
        (b'~', next) if next.is_ascii_alphabetic() => quoted(lexer, 1 + lexer.word(1).len()),
        _ => false,
    }
}

/// Reads a string, or a sigil whose name is `prefix` bytes long with its `~`.
fn quoted(lexer: &mut Lexer, prefix: usize) -> bool {
    let rest = &lexer.rest()[prefix..];
    let close = match rest {
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => rest[..3].to_vec(),
        [open, ..] if b"\"'/|([{<".contains(open) => vec![partner(*open).0],
        _ => return false,
    };
    let is_plain = prefix > 0 && lexer.peek(1).is_ascii_uppercase();
    let quoted = Quoted::block(&close).with(if is_plain { &[] } else { &[b"#{"] });
    lexer.string(prefix + close.len(), quoted)
}

pub fn mark_blocks(code: &[u8], marked: &mut [u8]) {
    for (at, word) in words(code) {
        let is_name = matches!(code[..at].last(), Some(b'.' | b':' | b'@'))
            || matches!(code.get(at + word.len()), Some(b':' | b'?' | b'!'));
        match word {
            b"do" | b"fn" if !is_name => marked[at] = BLOCK_START,
            b"end" if !is_name => marked[at] = BLOCK_END,
            _ => {}
        }
    }
}
