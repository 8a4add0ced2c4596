//! Recognises a lost semicolon among a grammar's errors.

use tree_sitter::Node;

use crate::lines::Lines;

/// A longer line is not looked at, since it may hold thousands of errors.
const MAX_LINE_BYTES: usize = 1000;
/// These words go on with an expression, such as a query in C#.
const CONTINUATIONS: &str =
    "and as catch from group into is join let on or orderby orelse select where";

/// When a statement must end with a semicolon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Semicolons {
    Optional,
    /// Statements are commands, in which any words may follow each other.
    Commands,
    Required,
    /// A macro may supply one.
    RequiredOutsideMacros,
}

impl Semicolons {
    /// Returns an offset in the line that lacks a semicolon, if that is the cause of `error`.
    pub(super) fn missing_at(self, error: Node, code: &[u8], lines: &Lines) -> Option<usize> {
        if matches!(self, Self::Optional | Self::Commands) {
            return None;
        }
        let code_of = |line| &code[lines.start_of(line)..lines.start_of(line + 1)];
        let has_code = |line: &usize| !code_of(*line).trim_ascii().is_empty();
        let own = lines.line_at(error.start_byte());
        // Unknown syntax makes a grammar ask for a `;` in the middle of a line, but hardly at its end.
        let next = code
            .get(error.start_byte()..)?
            .iter()
            .find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
        let is_asked_for =
            error.is_missing() && error.kind() == ";" && matches!(next, None | Some(b'\n' | b'}'));
        let lacks_one = |&line: &usize| {
            let (statement, next) = (code_of(line), (line + 1..=lines.count()).find(has_code));
            let next = next.map_or(&b"}"[..], code_of);
            statement.len() <= MAX_LINE_BYTES
                && (is_asked_for && line == own || is_followed_by_statement(statement, next))
                && (self == Self::Required || is_no_macro(statement, next))
        };
        let mut candidates = [Some(own), (1..own).rfind(has_code)].into_iter().flatten();
        candidates.find(lacks_one).map(|line| lines.start_of(line))
    }
}

fn is_assignment_or_return(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"return") || line.windows(3).any(|it| it == b" = ")
}

/// A statement that goes on would be indented further on its next line.
fn is_followed_by_statement(line: &[u8], next: &[u8]) -> bool {
    let margin = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let starts_with_word = |line: &[u8]| {
        line.trim_ascii_start()
            .first()
            .is_some_and(u8::is_ascii_alphabetic)
    };
    let ends_with_value = line
        .trim_ascii_end()
        .last()
        .is_some_and(|it| it.is_ascii_alphanumeric() || b")]\"'".contains(it));
    ends_with_value
        && is_assignment_or_return(line)
        && starts_with_word(line)
        && starts_with_word(next)
        && !(CONTINUATIONS.split(' ')).any(|it| continues_with(next, it))
        && margin(line) == margin(next)
}

fn continues_with(line: &[u8], word: &str) -> bool {
    let rest = line.trim_ascii_start().strip_prefix(word.as_bytes());
    // Rust's `let` starts a statement, and ends it on its line more often than not.
    rest.is_some_and(|it| it.starts_with(b" ")) && (word != "let" || !line.contains(&b';'))
}

fn is_no_macro(line: &[u8], next: &[u8]) -> bool {
    let start = next.trim_ascii_start().first();
    is_assignment_or_return(line) && start.is_some_and(|&it| it == b'}' || it.is_ascii_lowercase())
}
