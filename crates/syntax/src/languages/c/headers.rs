//! Finds the name in a header that macros obscure, such as `class API Socket SEALED {`.

use std::ops::Range;

use super::tokens::Tokens;
use crate::symbol::{Kind, RawSymbol};

/// A word that ends with one of these, in any case, is more likely a macro than a type's name.
const MACRO_ENDINGS: &[&str] = &[
    "api",
    "deprecated",
    "dll",
    "export",
    "exported",
    "final",
    "hidden",
    "packed",
    "sealed",
    "visibility",
    "visible",
];
const TYPE_KEYWORDS: &[&str] = &[
    "void", "bool", "char", "short", "int", "long", "float", "double", "unsigned",
];

/// Returns whether a call of this word that has a body is likely to define what its arguments name.
pub fn is_defining_macro(word: &str) -> bool {
    word == "Test" || word.len() > 2 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Returns the function that `MACRO(name, …) { … }` defines, and the index after its body.
pub fn made_by_macro(tokens: &Tokens, start: usize, callee: usize) -> Option<(RawSymbol, usize)> {
    let (word, open) = (tokens.text(callee), tokens.after_call(callee));
    if !is_defining_macro(word) || open == callee + 1 || tokens.text(open) != "{" {
        return None;
    }
    let is_name = |index: usize| {
        tokens.is_word(index)
            && !TYPE_KEYWORDS.contains(&tokens.text(index))
            && matches!(tokens.text(index + 1), "," | ")")
    };
    let (first, second) = (callee + 2, callee + 4);
    // Most test frameworks name the suite first, but Boost names the test first.
    let has_suite = (word == "Test" || word.contains("TEST") || word.ends_with("_F"))
        && !word.starts_with("BOOST")
        && is_name(first)
        && tokens.text(first + 1) == ",";
    let name = if has_suite { second } else { first };
    let kind = match tokens.text(name).starts_with('"') {
        true => Kind::Test,
        false if is_name(name) => Kind::Function,
        false => return None,
    };
    let close = tokens.block_end(open);
    let bytes = tokens.bytes(start).start..tokens.bytes(close).end;
    let spelling = tokens.text(name).trim_matches('"').to_owned();
    let symbol = RawSymbol {
        scope: has_suite.then(|| tokens.text(first).to_owned()),
        signature_end: tokens.bytes(open - 1).start,
        ..RawSymbol::new(spelling, kind, bytes, tokens.bytes(name).start)
    };
    Some((symbol, close + 1))
}

/// If `keyword` starts the definition of a type, returns the tokens of the type's name, and the
/// index of the `{` or `:` that ends its header.
pub fn type_name(tokens: &Tokens, keyword: usize) -> Option<(Range<usize>, usize)> {
    let mut names: Vec<Range<usize>> = Vec::new();
    let mut index = keyword + 1;
    while !matches!(tokens.text(index), "{" | ":") {
        let word = tokens.text(index);
        index = match tokens.text(index + 1) {
            "[" if word == "[" => after_attribute(tokens, index)?,
            _ if !tokens.is_word(index) || matches!(word, "class" | "struct") => return None,
            "(" if macro_likeness(word) > 0 || word == "alignas" => tokens.after_call(index),
            _ if word == "final" && !names.is_empty() => index + 1,
            _ => {
                names.push(index..after_name(tokens, index)?);
                names.last()?.end
            }
        };
    }
    let likeness = |name: &&Range<usize>| macro_likeness(tokens.text(name.start));
    let name = names.iter().rev().min_by_key(likeness)?.clone();
    // `struct stat info {};` is a variable.
    let has_members = || {
        tokens
            .outer(index + 1..tokens.block_end(index))
            .any(|it| matches!(tokens.text(it), ";" | ")" | "("))
    };
    let is_type = names.len() == 1
        || tokens.text(keyword) == "class"
        || tokens.text(index) == ":"
        || names.iter().any(|it| likeness(&it) > 1)
        || has_members();
    is_type.then_some((name, index))
}

fn macro_likeness(word: &str) -> usize {
    let is_capitals = !word.bytes().any(|byte| byte.is_ascii_lowercase());
    let lower = word.to_ascii_lowercase();
    let has_ending = MACRO_ENDINGS
        .iter()
        .any(|it| lower.trim_end_matches('_').ends_with(it));
    usize::from(is_capitals || word.starts_with("__"))
        + 2 * usize::from(is_capitals && word.contains('_'))
        + 2 * usize::from(has_ending)
}

fn after_attribute(tokens: &Tokens, open: usize) -> Option<usize> {
    let mut inside = tokens
        .outer(open..tokens.len())
        .take_while(|&it| !matches!(tokens.text(it), ";" | "{"));
    Some(inside.find(|&it| tokens.text(it) == "]" && tokens.text(it + 1) == "]")? + 2)
}

/// Returns the index after a name such as `a::B<int>`.
fn after_name(tokens: &Tokens, word: usize) -> Option<usize> {
    let mut depth = 0;
    for index in tokens.outer(word + 1..tokens.len()) {
        let is_scope =
            |colon: usize| tokens.text(colon) == ":" && tokens.text(colon.wrapping_add(1)) == ":";
        match tokens.text(index) {
            ";" | "{" | "}" if depth > 0 => return None,
            "<" => depth += 1,
            ">" if depth > 0 => depth -= 1,
            _ if depth > 0 || (0..3).any(|back| is_scope(index.wrapping_sub(back))) => {}
            _ => return Some(index),
        }
    }
    None
}
