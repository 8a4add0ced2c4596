//! Finds identifiers without parsing, and describes their surroundings to a language's prefilter.
//!
//! A prefilter judges from one line whether a word could be the name of a definition. It rules out
//! what is plainly a use, which spares parsing the thousands of files that only use a name.

use vfs::RelPath;

/// Returns the offsets at which `word` occurs in `text` as a whole identifier.
pub(crate) fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |&at| {
        !text[..at].ends_with(is_identifier) && !text[at + word.len()..].starts_with(is_identifier)
    })
}

/// Tells from the text around a match that it is a whole identifier.
pub(crate) fn is_whole_word(_: &RelPath, before: &str, after: &str) -> bool {
    !before.ends_with(is_identifier) && !after.starts_with(is_identifier)
}

/// Works as [`is_whole_word`] does, for a language in which `$name` uses `name`.
pub(crate) fn is_whole_with_sigil(_: &RelPath, before: &str, after: &str) -> bool {
    let is_in_name = |c| c != '$' && is_identifier(c);
    !before.ends_with(is_in_name) && !after.starts_with(is_in_name)
}

/// Works as [`is_whole_word`] does, for a language whose names may end with `?` or `!`.
pub(crate) fn is_whole_with_suffix(path: &RelPath, before: &str, after: &str) -> bool {
    let has_suffix = after.starts_with(['?', '!']) && !after[1..].starts_with(['=', '~']);
    !has_suffix && is_whole_word(path, before, after)
}

/// Works as [`is_whole_word`] does, for a language whose names have hyphens.
pub(crate) fn is_whole_with_hyphens(path: &RelPath, before: &str, after: &str) -> bool {
    let continues = after
        .strip_prefix('-')
        .is_some_and(|it| it.starts_with(is_identifier));
    let is_continued = before
        .strip_suffix('-')
        .is_some_and(|it| it.ends_with(is_identifier));
    !continues && !is_continued && is_whole_with_sigil(path, before, after)
}

pub(crate) fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c| !is_identifier(c))
        .filter(|word| !word.is_empty())
}

pub(crate) fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Returns the identifier with which `text` ends, which may be empty.
pub(crate) fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_identifier).len()..]
}

/// One occurrence of a name: its line, and the text on either side of it. All three are trimmed.
pub(crate) struct Occurrence<'a> {
    pub line: &'a str,
    pub before: &'a str,
    pub after: &'a str,
    pub is_indented: bool,
}

impl<'a> Occurrence<'a> {
    pub fn all(line: &'a str, name: &'a str) -> impl Iterator<Item = Self> {
        word_offsets(line, name).map(|at| Self {
            line: line.trim(),
            before: line[..at].trim(),
            after: line[at + name.len()..].trim(),
            is_indented: line.starts_with([' ', '\t']),
        })
    }

    /// Returns whether the name directly follows one of `words`, on a line that is not a comment.
    pub fn follows_any(&self, words: &[&str]) -> bool {
        words.contains(&last_word(self.before)) && !self.line.starts_with("//")
    }

    /// Returns whether one of `words`, which are separated by spaces, is anywhere before the name.
    pub fn comes_after(&self, words: &str) -> bool {
        identifiers(self.before).any(|word| words.split(' ').any(|it| it == word))
    }

    /// Guesses, for a language that has no rules of its own, whether the name is being defined.
    pub fn looks_defined(&self) -> bool {
        const KEYWORDS: &[&str] = &[
            "class",
            "const",
            "def",
            "defmodule",
            "defn",
            "defp",
            "enum",
            "fn",
            "fun",
            "func",
            "function",
            "interface",
            "let",
            "message",
            "module",
            "object",
            "protocol",
            "public",
            "private",
            "record",
            "struct",
            "sub",
            "trait",
            "type",
            "val",
            "var",
        ];
        let is_header =
            self.after.starts_with('(') && self.line.ends_with('{') && !self.is_in_expression();
        is_header
            || identifiers(self.before)
                .next()
                .is_some_and(|it| KEYWORDS.contains(&it))
                && !self.before.contains(['(', '='])
            || self.follows_any(KEYWORDS)
    }

    pub fn is_assigned(&self) -> bool {
        self.after.starts_with('=') && !self.after.starts_with("==")
    }

    pub fn is_in_brackets(&self) -> bool {
        self.before.matches('(').count() > self.before.matches(')').count()
    }

    fn is_in_comment(&self) -> bool {
        self.line.starts_with("//")
            || (self.line.starts_with("/*") || self.line.starts_with("* ") && self.is_indented)
                && !self.before.contains("*/")
                && !self.line.ends_with('{')
    }

    /// Returns whether the name is in an expression or a comment, in a language with C's syntax.
    pub fn is_in_expression(&self) -> bool {
        const OPERATORS: [char; 8] = ['=', '!', '+', '-', '|', '?', '.', '"'];
        let follows_operator = self.before.ends_with(OPERATORS)
            || self.before.ends_with("->")
            || self.before.ends_with(" &&") && self.is_in_brackets()
            || self.follows_any(&["return", "new", "await", "case", "else", "if"]);
        let is_namespace = self.before.contains("namespace ");
        self.is_in_comment() || follows_operator && !self.is_assigned() && !is_namespace
    }
}
