//! Reads preprocessor lines: macros, includes and conditionals.

use std::ops::Range;

use super::lexer::{Class, Lexer, Token};
use crate::symbol::Found;
use crate::{Error, Kind};

struct Conditional {
    depth_at_start: isize,
    inside_skipped: bool,
    /// A branch left a bracket open, which the other branches would open again.
    is_settled: bool,
}

/// The tokens of the code, and the macros.
///
/// Every branch of a conditional is kept, except `#if 0`, and those that follow a branch with
/// unbalanced brackets.
pub fn preprocess(text: &str) -> (Vec<Token>, Vec<Found>) {
    let (mut tokens, mut macros) = (Vec::new(), Vec::new());
    let mut open: Vec<Conditional> = Vec::new();
    let (mut depth, mut skipping) = (0, false);
    for token in Lexer::new(text) {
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
                            is_settled: false,
                        });
                        skipping |= is_never_true(text, token);
                    }
                    "else" | "elif" | "elifdef" | "elifndef" => {
                        if let Some(conditional) = open.last_mut() {
                            conditional.is_settled |= depth != conditional.depth_at_start;
                            skipping = conditional.inside_skipped || conditional.is_settled;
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
    (tokens, macros)
}

/// What follows each `#include`, with its quotes or angle brackets.
pub(crate) fn includes(text: &str) -> Result<Vec<Range<usize>>, Error> {
    super::check_size(text)?;
    let directives = Lexer::new(text).filter(|token| token.class == Class::Directive);
    Ok(directives
        .filter_map(|token| included(text, token))
        .collect())
}

pub fn prose(text: &str, directive: Token) -> Vec<Range<usize>> {
    if matches!(split(text, directive).0, "include" | "error" | "warning") {
        return vec![directive.range()];
    }
    Lexer::inside(text, directive)
        .filter(|token| matches!(token.class, Class::Comment | Class::Literal))
        .map(Token::range)
        .collect()
}

fn included(text: &str, directive: Token) -> Option<Range<usize>> {
    let ("include" | "include_next" | "import", Some(argument)) = split(text, directive) else {
        return None;
    };
    let mut range = argument.range();
    if &text[range.clone()] == "<" {
        range.end += text[range.end..directive.range().end].find('>')? + 1;
    }
    Some(range)
}

fn code_in(text: &str, directive: Token) -> impl Iterator<Item = Token> {
    Lexer::inside(text, directive).filter(|token| token.class != Class::Comment)
}

fn split(text: &str, directive: Token) -> (&str, Option<Token>) {
    let mut tokens = code_in(text, directive);
    (
        tokens.next().map_or("", |keyword| &text[keyword.range()]),
        tokens.next(),
    )
}

fn is_never_true(text: &str, directive: Token) -> bool {
    code_in(text, directive)
        .map(|token| &text[token.range()])
        .eq(["if", "0"])
}

fn macro_named(text: &str, name: Token, directive: Token) -> Option<Found> {
    let start = directive.range().start;
    let bytes = start..start + text[directive.range()].trim_end().len();
    (name.class == Class::Word)
        .then(|| Found::new(&text[name.range()], Kind::Macro, bytes, name.range().start))
}
