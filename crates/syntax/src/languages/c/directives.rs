//! Reads preprocessor lines: macros, includes and conditionals.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::lexer::{Class, Lexer, Token};
use super::tokens::Tokens;
use crate::symbol::{Kind, RawSymbol};

struct Conditional {
    depth_at_start: isize,
    inside_skipped: bool,
    /// A branch left a bracket open, which the remaining branches would open again.
    is_unbalanced: bool,
}

/// Returns the tokens of the code, and the macros that are defined.
///
/// Every branch of a conditional is kept, except `#if 0`, and those that follow a branch with
/// unbalanced brackets.
pub fn preprocess<'a>(text: &'a str, lexer: Lexer) -> (Tokens<'a>, Vec<RawSymbol>) {
    let (mut tokens, mut macros) = (Vec::new(), Vec::new());
    let mut open: Vec<Conditional> = Vec::new();
    let (mut depth, mut skipping) = (0, false);
    for token in lexer {
        match token.class {
            Class::Comment => {}
            Class::Directive => {
                let (keyword, argument) = split(text, token);
                match keyword {
                    "define" => macros.extend(argument.and_then(|it| macro_named(text, it, token))),
                    "if" | "ifdef" | "ifndef" => {
                        open.push(Conditional {
                            depth_at_start: depth,
                            inside_skipped: skipping,
                            is_unbalanced: false,
                        });
                        skipping |= is_never_true(text, token);
                    }
                    "else" | "elif" | "elifdef" | "elifndef" => {
                        if let Some(conditional) = open.last_mut() {
                            conditional.is_unbalanced |= depth != conditional.depth_at_start;
                            skipping = conditional.inside_skipped || conditional.is_unbalanced;
                        }
                    }
                    "endif" => skipping = open.pop().is_some_and(|it| it.inside_skipped),
                    _ => {}
                }
            }
            _ if skipping => {}
            _ => {
                match text.as_bytes()[token.range().start] {
                    b'{' | b'(' => depth += 1,
                    b'}' | b')' => depth -= 1,
                    _ => {}
                }
                tokens.push(token);
            }
        }
    }
    (Tokens::new(text, tokens), macros)
}

/// Returns the comments and literals in a directive. A path or a message counts as a literal.
pub fn non_code(text: &str, directive: Token) -> Vec<Range<usize>> {
    if matches!(split(text, directive).0, "include" | "error" | "warning") {
        return vec![directive.range()];
    }
    Lexer::inside(text, directive)
        .filter(|token| matches!(token.class, Class::Comment | Class::Literal))
        .map(Token::range)
        .collect()
}

/// Returns the path that an `#include` names, with its quotes or angle brackets.
pub fn included(text: &str, directive: Token) -> Option<Range<usize>> {
    let ("include" | "include_next" | "import", Some(argument)) = split(text, directive) else {
        return None;
    };
    let mut range = argument.range();
    if &text[range.clone()] == "<" {
        range.end += text[range.end..directive.range().end].find('>')? + 1;
    }
    Some(range)
}

/// Returns an offset after which no `#include` starts. Most files need lexing only that far.
pub fn last_possible_include(text: &str) -> usize {
    static KEYWORDS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| ["include", "import"].map(Finder::new));
    // A comment or a continued line may lie between the `#` and the keyword.
    let may_follow_hash = |&at: &usize| {
        let before = text.as_bytes()[..at].trim_ascii_end();
        before.ends_with(b"#") || before.ends_with(b"*/") || before.ends_with(b"\\")
    };
    let offsets = KEYWORDS.iter().flat_map(|it| it.find_iter(text.as_bytes()));
    offsets.filter(may_follow_hash).max().unwrap_or(0)
}

pub fn code_in(text: &str, directive: Token) -> impl Iterator<Item = Token> {
    Lexer::inside(text, directive).filter(|token| token.class != Class::Comment)
}

/// Returns a directive's keyword and its first argument.
pub fn split(text: &str, directive: Token) -> (&str, Option<Token>) {
    let mut tokens = code_in(text, directive);
    let keyword = tokens.next().map_or("", |keyword| &text[keyword.range()]);
    (keyword, tokens.next())
}

fn is_never_true(text: &str, directive: Token) -> bool {
    let words = code_in(text, directive).map(|token| &text[token.range()]);
    words.eq(["if", "0"])
}

fn macro_named(text: &str, name: Token, directive: Token) -> Option<RawSymbol> {
    let start = directive.range().start;
    let bytes = start..start + text[directive.range()].trim_end().len();
    let (spelling, offset) = (text[name.range()].to_owned(), name.range().start);
    (name.class == Class::Word).then(|| RawSymbol::new(spelling, Kind::Macro, bytes, offset))
}
