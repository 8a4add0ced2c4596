//! The shell's quoting, and its compound commands.

use crate::lexical::{BLOCK_END, BLOCK_START, Heredoc, Lexer, Quoted, trailing_word, words};

/// A parameter's expansion is followed to at most this depth.
const MAX_EXPANSION_DEPTH: usize = 32;

pub fn read_literal(lexer: &mut Lexer) -> bool {
    let starts_word = b" \t\n;&|(".contains(&lexer.behind());
    match lexer.rest() {
        [b'#', ..] if starts_word => {
            // Other shells close their commands in other ways.
            let line = &lexer.text[lexer.at..lexer.line_end()];
            lexer.is_sure &=
                lexer.at > 0 || !words(line).any(|(_, it)| it == b"zsh" || it == b"bats");
            lexer.line_comment()
        }
        [b'\\', b'\n', ..] => lexer.fill(2, b' '),
        [b'\\', b'\r', b'\n', ..] => lexer.fill(3, b' '),
        [b'\\', ..] => lexer.fill(2, b'_'),
        [b'\'', ..] => lexer.string(1, Quoted::block(b"'").raw()),
        [b'$', b'\'', ..] => lexer.string(2, Quoted::block(b"'")),
        [b'$', b'$', ..] => lexer.keep(2),
        [b'"', ..] => double_quoted(lexer),
        [b'`', ..] => lexer.string(1, Quoted::block(b"`")),
        [b'$', b'{', ..] => expansion(lexer),
        [b'$', b'(', b'(', ..] => arithmetic(lexer, 3),
        [b'(', b'(', ..] => arithmetic(lexer, 2),
        [b'<', b'<', b'<', ..] => lexer.keep(3),
        [b'<', b'<', ..] => heredoc(lexer),
        _ => false,
    }
}

fn double_quoted(lexer: &mut Lexer) -> bool {
    let read_inner = |lexer: &mut Lexer| match lexer.rest() {
        [b'$', b'{', ..] => expansion(lexer),
        [b'$', b'(', b'(', ..] if arithmetic(lexer, 3) => lexer.keep(2),
        [b'$', b'(', ..] => {
            // The bracket of a `case` pattern seems to end the substitution.
            let start = lexer.at;
            lexer.embedded_code(b"$(", false);
            lexer.is_sure &= !words(&lexer.code[start..lexer.at]).any(|(_, it)| it == b"case");
            true
        }
        [b'`', ..] => lexer.string(1, Quoted::block(b"`")),
        _ => false,
    };
    lexer.string(
        1,
        Quoted {
            read_inner,
            ..Quoted::block(b"\"")
        },
    )
}

/// Leaves `${_}` for an expansion, since the grammar knows only some of their forms.
fn expansion(lexer: &mut Lexer) -> bool {
    let (rest, mut depth, mut length, mut quote) = (lexer.rest(), 1, 2, None);
    while let Some(&byte) = rest.get(length).filter(|_| depth < MAX_EXPANSION_DEPTH) {
        match (quote, byte) {
            (Some(b'\''), b'\\') => {}
            (_, b'\\') => length += 1,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'{') if rest[length - 1] == b'$' => depth += 1,
            (None, b'}') if depth == 1 => {
                return lexer.keep(2) && lexer.fill(length - 2, b'_') && lexer.keep(1);
            }
            (None, b'}') => depth -= 1,
            _ => {}
        }
        length += 1;
    }
    lexer.is_sure = false;
    lexer.blank_to(usize::MAX)
}

/// In `((a << 1))` there is no heredoc. Two subshells can start that way too, but end otherwise.
fn arithmetic(lexer: &mut Lexer, opening_bytes: usize) -> bool {
    const MAX_BYTES: usize = 1000;
    let mut depth = 0;
    let length = lexer
        .rest()
        .iter()
        .skip(opening_bytes)
        .take(MAX_BYTES)
        .position(|byte| {
            depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
            depth < 0
        });
    let length = length.filter(|it| lexer.peek(opening_bytes + it + 1) == b')');
    length.is_some_and(|length| {
        let is_loop = trailing_word(lexer.before()) == b"for";
        lexer.keep(opening_bytes)
            && if is_loop {
                lexer.keep(length)
            } else {
                lexer.fill(length, b'_')
            }
    })
}

fn heredoc(lexer: &mut Lexer) -> bool {
    let may_be_indented = lexer.peek(2) == b'-';
    let mut start = 2 + usize::from(may_be_indented);
    start += lexer.count(start, |it| matches!(it, b' ' | b'\t' | b'\\'));
    let (start, length, quote) = match lexer.peek(start) {
        mark @ (b'"' | b'\'') => (
            start + 1,
            lexer.count(start + 1, |it| it != mark && it != b'\n'),
            1,
        ),
        _ => (
            start,
            lexer.count(start, |it| !b" \t\r\n;&|<>()".contains(&it)),
            0,
        ),
    };
    let terminator = &lexer.rest()[start..start + length];
    lexer.is_sure &= !terminator.iter().any(|it| b"\"'\\".contains(it));
    let heredoc = Heredoc {
        terminator,
        may_be_indented,
        code_follows: false,
    };
    lexer.heredoc(start + length + quote, heredoc)
}

/// What the next word is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Command,
    Argument,
    /// The name that follows `function`, `for` or `select`.
    Name,
    /// The word that `case` looks at.
    Subject,
    /// A pattern of a `case`, or else its `esac`.
    Pattern,
    RestOfPattern,
    /// An item of an array.
    Item,
}

/// Only compound commands pair up. Any bracket may be a pattern's or an argument, so all are dropped.
pub fn mark_blocks(code: &[u8], marked: &mut [u8]) {
    use Position::*;
    marked
        .iter_mut()
        .filter(|it| b"()[]{}".contains(it))
        .for_each(|it| *it = b'_');
    let (mut at, mut position, mut depth) = (0, Command, 0);
    // For each open bracket, this holds what follows its partner.
    let mut brackets = Vec::new();
    while let Some(rest) = code.get(at..).filter(|it| !it.is_empty()) {
        let word = rest.iter().take_while(|it| !b" \t\r\n;&|()".contains(it));
        let word = &rest[..word.count()];
        let mut mark = |byte| marked[at] = byte;
        position = match (position, word, rest) {
            (_, _, [b' ' | b'\t' | b'\r', ..]) => position,
            (Item | RestOfPattern, _, [b'(', ..]) => {
                depth += 1;
                position
            }
            (Item | RestOfPattern, _, [b')', ..]) if depth > 0 => {
                depth -= 1;
                position
            }
            (Item | RestOfPattern, _, [b')', ..]) => Command,
            (Item | RestOfPattern, ..) | (Pattern, [], _) => position,
            (Subject, b"in", _) => Pattern,
            (Subject, ..) => Subject,
            (Pattern | Command, b"esac", _) | (Command, b"fi" | b"done" | b"}", _) => {
                mark(BLOCK_END);
                Command
            }
            (Pattern, ..) => RestOfPattern,
            (_, _, [b';', b';' | b'&', ..]) if !is_in_loop_header(&code[..at]) => Pattern,
            (_, _, [b'(', ..]) if code[..at].ends_with(b"=") => Item,
            (_, _, [b'(', ..]) => {
                let is_word = matches!(code[..at].last(), Some(b'$' | b'<' | b'>'));
                brackets.push(if is_word { Argument } else { Command });
                Command
            }
            (_, _, [b')', ..]) => brackets.pop().unwrap_or(Command),
            // What follows a redirection's `&` is no command.
            (_, _, [b'&', ..]) if matches!(code[..at].last(), Some(b'>' | b'<')) => Argument,
            (_, [], _) | (Name, ..) => Command,
            (Command, b"if" | b"do" | b"{", _) => {
                mark(BLOCK_START);
                Command
            }
            (Command, b"case", _) => {
                mark(BLOCK_START);
                Subject
            }
            (
                Command,
                b"then" | b"else" | b"elif" | b"while" | b"until" | b"time" | b"!" | b"coproc",
                _,
            ) => Command,
            (Command, b"function" | b"for" | b"select", _) => Name,
            (
                Command,
                [b'}', b'>' | b'<', ..]
                | [b'f', b'i', b'>' | b'<', ..]
                | [b'd', b'o', b'n', b'e', b'>' | b'<', ..],
                _,
            ) => {
                mark(BLOCK_END);
                Argument
            }
            _ => Argument,
        };
        at += word.len().max(1);
    }
}

/// Returns whether `before` ends inside the brackets of `for ((a = 0;; a++))`.
fn is_in_loop_header(before: &[u8]) -> bool {
    let bracket = memchr::memrchr3(b'(', b')', b'\n', before);
    bracket.is_some_and(|at| before[..=at].ends_with(b"(("))
}
