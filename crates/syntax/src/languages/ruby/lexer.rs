//! Ruby's literals, and the keywords that `end` closes.

use crate::lexical::{
    BLOCK_END, BLOCK_START, Heredoc, Lexer, Quoted, is_word_byte, partner, trailing_word,
    trim_blanks, words,
};

const INTERPOLATION: &[&[u8]] = &[b"#{"];
/// An expression starts after each of these.
const BEFORE_OPERAND: &str =
    "and begin case do else elsif if in not or then unless until when while";

pub fn read_literal(lexer: &mut Lexer) -> bool {
    match (lexer.peek(0), lexer.peek(1)) {
        (b'#', _) => lexer.line_comment(),
        (b'=', b'b') if lexer.behind() == b'\n' && lexer.sees(b"=begin") => {
            lexer.comment_until(0, b"\n=end") && lexer.line_comment()
        }
        (b'_', b'_') if lexer.behind() == b'\n' && lexer.word(0) == b"__END__" => {
            lexer.blank_to(usize::MAX)
        }
        (b'\\', b'\n') => lexer.fill(2, b' '),
        (b'\\', b'\r') => lexer.fill(3, b' '),
        (b'$', next) if next.is_ascii_punctuation() => lexer.keep(1) && lexer.fill(1, b'_'),
        (b':', b':') => lexer.keep(2),
        (b':', next) if b"+-*/%<>=!~^&|`".contains(&next) && !ends_operand(lexer.behind()) => {
            lexer.keep(1) && lexer.fill(lexer.count(0, |it| b"+-*/%<>=!~^&|`@".contains(&it)), b'_')
        }
        (b'`' | b'/' | b'%' | b'<', _) if names_method(lexer) => lexer.keep(1),
        (b'\'', _) => lexer.string(1, Quoted::block(b"'")),
        (mark @ (b'"' | b'`'), _) => lexer.string(1, Quoted::block(&[mark]).with(INTERPOLATION)),
        (b'/', _) if starts_operand(lexer, 1) => {
            lexer.string(1, Quoted::block(b"/").with(INTERPOLATION))
        }
        (b'%', _) if starts_operand(lexer, 1) => percent_literal(lexer),
        (b'<', b'<') => heredoc(lexer) || lexer.keep(2),
        (b'?', b'\\') if starts_operand(lexer, 1) => lexer.keep(1) && lexer.fill(2, b'_'),
        (b'?', next)
            if next.is_ascii_punctuation() && next != b'_' && !ends_operand(lexer.behind()) =>
        {
            starts_operand(lexer, 1) && lexer.keep(1) && lexer.fill(1, b'_')
        }
        _ => false,
    }
}

fn ends_operand(byte: u8) -> bool {
    is_word_byte(byte) || b")]}\"'`".contains(&byte)
}

fn is_one_of(word: &[u8], keywords: &str) -> bool {
    keywords.split(' ').any(|it| it.as_bytes() == word)
}

fn names_method(lexer: &Lexer) -> bool {
    let before = lexer.before();
    before.ends_with(b".") && !before.ends_with(b"..") || trailing_word(before) == b"def"
}

/// Returns the word that ends `before`, with the `?` or `!` of a method's name.
fn last_name(before: &[u8]) -> &[u8] {
    let bare = before.strip_suffix(b"?").or(before.strip_suffix(b"!"));
    match bare.map(trailing_word) {
        Some([]) | None => trailing_word(before),
        Some(word) => &before[before.len() - word.len() - 1..],
    }
}

/// Tells a literal from an operator, which is `length` bytes long. After a name, only the spaces
/// tell `split /a/` from `total / 2`.
fn starts_operand(lexer: &Lexer, length: usize) -> bool {
    match last_name(lexer.before()) {
        [] => !lexer.before().last().is_some_and(|&it| ends_operand(it)),
        word if is_one_of(word, BEFORE_OPERAND) || word == b"return" => true,
        [b'0'..=b'9', ..] => false,
        _ => lexer.behind() == b' ' && !b" \r\n=".contains(&lexer.peek(length)),
    }
}

fn percent_literal(lexer: &mut Lexer) -> bool {
    let (letter, open) = match lexer.peek(1) {
        letter if b"qQwWiIrsx".contains(&letter) => (Some(letter), lexer.peek(2)),
        open => (None, open),
    };
    let (close, nests) = partner(open);
    let is_plain = letter.is_some_and(|it| b"qwis".contains(&it));
    let close = [close];
    let quoted = Quoted::block(&close).with(if is_plain { &[] } else { INTERPOLATION });
    open.is_ascii_punctuation()
        && lexer.string(
            2 + usize::from(letter.is_some()),
            Quoted { nests, ..quoted },
        )
}

fn heredoc(lexer: &mut Lexer) -> bool {
    let may_be_indented = matches!(lexer.peek(2), b'~' | b'-');
    let start = 2 + usize::from(may_be_indented);
    let (terminator, quotes) = match lexer.peek(start) {
        mark @ (b'"' | b'\'' | b'`') => {
            let length = lexer.count(start + 1, |it| it != mark && it != b'\n');
            (&lexer.rest()[start + 1..start + 1 + length], 2)
        }
        b'0'..=b'9' => return false,
        _ => (lexer.word(start), 0),
    };
    let heredoc = Heredoc {
        terminator,
        may_be_indented,
        code_follows: false,
    };
    !terminator.is_empty()
        && trailing_word(lexer.before()) != b"class"
        && (may_be_indented || starts_operand(lexer, 2))
        && lexer.heredoc(start + terminator.len() + quotes, heredoc)
}

pub fn mark_blocks(code: &[u8], marked: &mut [u8]) {
    // The `do` of `while a do` belongs to the loop.
    let mut loop_start = None;
    for (at, word) in words(code) {
        let (before, after) = (trim_blanks(&code[..at]), &code[at + word.len()..]);
        let is_keyword = || {
            let is_member = before.ends_with(b".") && !before.ends_with(b"..");
            let is_name = matches!(code[..at].last(), Some(b':' | b'@' | b'$'))
                || matches!(after, [b'?' | b'!', ..])
                || after.starts_with(b":") && !after.starts_with(b"::");
            let follows_dot = before.ends_with(b"\n")
                && before.trim_ascii_end().ends_with(b".")
                && !before.trim_ascii_end().ends_with(b"..");
            !is_member
                && !is_name
                && !follows_dot
                && !is_one_of(trailing_word(before), "def alias undef")
        };
        // Anywhere else, `if` and its like modify the statement before them.
        let starts_expression = || match last_name(before) {
            [] => {
                !before
                    .last()
                    .is_some_and(|&it| ends_operand(it) || it == b'/')
                    && !before.ends_with(b"..")
            }
            previous => {
                is_one_of(previous, BEFORE_OPERAND)
                    && !matches!(
                        before[..before.len() - previous.len()].last(),
                        Some(b':' | b'.')
                    )
            }
        };
        let is_start = match word {
            b"end" if is_keyword() => {
                marked[at] = BLOCK_END;
                continue;
            }
            b"class" | b"module" | b"begin" | b"case" => is_keyword(),
            b"def" => is_keyword() && !is_endless(after),
            b"if" | b"unless" => is_keyword() && starts_expression(),
            b"while" | b"until" | b"for" if is_keyword() && starts_expression() => {
                loop_start = Some(at);
                true
            }
            b"do" if is_keyword() => {
                let header = loop_start.take().map(|start| &code[start..at]);
                header.is_none_or(|it| it.contains(&b'\n') || it.contains(&b';'))
            }
            _ => false,
        };
        if is_start {
            marked[at] = BLOCK_START;
        }
    }
}

/// Tells from what follows `def` whether the method is written as `def total(a) = a`.
fn is_endless(header: &[u8]) -> bool {
    let header = header.trim_ascii_start();
    let name = header.iter().take_while(|it| !b" \t\r\n(;".contains(it));
    let (mut rest, mut depth) = (&header[name.count()..], 0);
    while let [byte, after @ ..] = rest {
        match byte {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b' ' | b'\t' => {}
            _ if depth > 0 => {}
            _ => return *byte == b'=',
        }
        rest = after;
    }
    false
}
