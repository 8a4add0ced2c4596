//! Turns a text with conditionals into a few that a compiler could be given.
//!
//! A grammar accepts a directive only between statements. So directives are blanked, and branches
//! that hold whole statements stay side by side. Other branches take turns.

use std::ops::Range;

use super::directives::{code_in, split};
use super::lexer::{Class, Lexer, Token};
use crate::lines::blank;
use crate::prefilter::last_word;

/// Of the branches that must take turns, at most this many are checked.
const MAX_VARIANTS: usize = 4;

#[derive(Default)]
pub struct Branches<'a> {
    text: &'a str,
    /// The directives, and the branches that are never compiled.
    ignored: Vec<Range<usize>>,
    /// The branches of each conditional that cannot stay side by side.
    alternatives: Vec<Vec<Range<usize>>>,
    unbalanced_conditionals: usize,
    has_unbalanced_macro: bool,
}

#[derive(Default)]
struct Conditional {
    branches: Vec<Range<usize>>,
    /// The start of the current branch.
    start: usize,
    is_dead: bool,
    /// An earlier branch is always taken.
    is_decided: bool,
    tests_language: bool,
    depth_at_start: isize,
    depth_after_first: Option<isize>,
    is_unbalanced: bool,
    has_fragment: bool,
}

impl<'a> Branches<'a> {
    pub fn of(text: &'a str, is_cpp: bool) -> Self {
        let mut found = Self {
            text,
            ..Self::default()
        };
        let mut open: Vec<Conditional> = Vec::new();
        let (mut depth, mut last_code) = (0, 0);
        for token in Lexer::new(text).filter(|it| it.class != Class::Comment) {
            if token.class != Class::Directive {
                depth += nesting(text, token);
                last_code = token.range().end;
                continue;
            }
            found.ignored.push(token.range());
            let keyword = split(text, token).0;
            if matches!(keyword, "else" | "elif" | "elifdef" | "elifndef" | "endif")
                && let Some(conditional) = open.last_mut()
            {
                found.end_branch(conditional, token.range().start, depth, last_code);
                depth = conditional.depth_at_start;
                conditional.begin_branch(text, token, is_cpp);
            }
            match keyword {
                "if" | "ifdef" | "ifndef" => {
                    let mut conditional = Conditional {
                        depth_at_start: depth,
                        ..Conditional::default()
                    };
                    conditional.begin_branch(text, token, is_cpp);
                    open.push(conditional);
                }
                "endif" if let Some(conditional) = open.pop() => {
                    depth = conditional.depth_after_first.unwrap_or(depth);
                    found.unbalanced_conditionals +=
                        usize::from(conditional.is_unbalanced && !conditional.tests_language);
                    if conditional.has_fragment && conditional.branches.len() > 1 {
                        found.alternatives.push(conditional.branches);
                    }
                }
                "define" => {
                    found.has_unbalanced_macro |= code_in(text, token)
                        .map(|it| nesting(text, it))
                        .sum::<isize>()
                        != 0;
                }
                _ => {}
            }
        }
        // A file that ends with a macro may leave its last bracket to that.
        let ending = last_word(&text[..last_code]);
        found.has_unbalanced_macro |= ending.contains('_') && !ending.contains(char::is_lowercase);
        found
    }

    fn end_branch(
        &mut self,
        conditional: &mut Conditional,
        end: usize,
        depth: isize,
        last_code: usize,
    ) {
        let branch = conditional.start..end;
        if conditional.is_dead {
            return self.ignored.push(branch);
        }
        let is_unbalanced = depth != conditional.depth_at_start;
        let ends_statement =
            last_code <= branch.start || self.text[..last_code].ends_with([';', '}']);
        conditional.is_unbalanced |= is_unbalanced;
        conditional.has_fragment |= is_unbalanced || !ends_statement;
        conditional.depth_after_first.get_or_insert(depth);
        conditional.branches.push(branch);
    }

    /// Returns whether the preprocessor could supply a bracket that seems to be missing. A
    /// mistake unbalances one conditional, but code that relies on them unbalances two.
    pub fn may_hide_brackets(&self) -> bool {
        self.has_unbalanced_macro || self.unbalanced_conditionals > 1
    }

    pub fn variants(&self) -> impl Iterator<Item = String> {
        let count = self.alternatives.iter().map(Vec::len).max().unwrap_or(1);
        (0..count.min(MAX_VARIANTS)).map(|variant| {
            let not_taken = self.alternatives.iter().flat_map(|branches| {
                let taken = &branches[variant.min(branches.len() - 1)];
                branches.iter().filter(move |it| *it != taken)
            });
            blank(self.text, self.ignored.iter().chain(not_taken).cloned())
        })
    }
}

impl Conditional {
    fn begin_branch(&mut self, text: &str, directive: Token, is_cpp: bool) {
        let words = code_in(text, directive).map(|it| &text[it.range()]);
        let words = Vec::from_iter(
            words
                .filter(|it| !matches!(*it, "(" | ")" | "defined"))
                .take(4),
        );
        let value = match words[..] {
            ["if" | "elif", "0"] | ["if" | "elif", "0", "&", ..] => Some(false),
            ["if" | "ifdef", "__cplusplus"] => Some(is_cpp),
            ["ifndef", "__cplusplus"] | ["if", "!", "__cplusplus"] => Some(!is_cpp),
            [
                "if" | "ifdef",
                "__ASSEMBLY__" | "__ASSEMBLER__" | "__OBJC__",
            ] => Some(false),
            ["ifndef", "__ASSEMBLY__" | "__ASSEMBLER__"] => Some(true),
            _ => None,
        };
        self.tests_language |= words.contains(&"__cplusplus");
        self.start = directive.range().end;
        self.is_dead = self.is_decided || value == Some(false);
        self.is_decided |= value == Some(true);
    }
}

fn nesting(text: &str, token: Token) -> isize {
    match text.as_bytes()[token.range().start] {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    }
}
