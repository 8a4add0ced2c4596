//! Judges from one line whether a word on it could be the name of a definition.
//!
//! This spares parsing the thousands of files that only use a name. It rules out what is plainly
//! a use, and lets the parser decide the rest.

use std::path::Path;

use crate::language::{C, Family, Language};

/// Where `word` stands in `text` as a whole identifier.
pub(crate) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |&at| {
        !text[..at].ends_with(is_identifier) && !text[at + word.len()..].starts_with(is_identifier)
    })
}

pub(crate) fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c| !is_identifier(c))
        .filter(|word| !word.is_empty())
}

pub(crate) fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// False when `line`, of the file `path`, only uses `name`.
pub fn may_define(path: &Path, line: &str, name: &str) -> bool {
    let Some(language) = Language::of(path) else {
        return false;
    };
    occurrences(line, name).any(|at| {
        let place = Place {
            line: line.trim(),
            before: line[..at].trim(),
            after: line[at + name.len()..].trim(),
            is_indented: line.starts_with([' ', '\t']),
        };
        match language.family {
            Family::Rust => place.may_define_in_rust(),
            Family::Python => place.may_define_in_python(),
            Family::C if place.word_before() == "define" => true,
            Family::C => !place.is_in_expression() && !place.is_use_in_c(language.is(&C)),
            Family::Script => !place.is_in_expression() && !place.is_use_in_script(),
            Family::Go => !place.is_in_expression() && !place.is_use_in_go(),
            Family::Java => !place.is_in_expression() && !place.is_use_in_java(),
            Family::Markdown => false,
        }
    })
}

struct Place<'a> {
    line: &'a str,
    before: &'a str,
    after: &'a str,
    is_indented: bool,
}

impl Place<'_> {
    fn word_before(&self) -> &str {
        &self.before[self.before.trim_end_matches(is_identifier).len()..]
    }

    fn is_assigned(&self) -> bool {
        self.after.starts_with('=') && !self.after.starts_with("==")
    }

    fn is_in_brackets(&self) -> bool {
        self.before.matches('(').count() > self.before.matches(')').count()
    }

    fn is_in_comment(&self) -> bool {
        self.line.starts_with("//")
            || (self.line.starts_with("/*") || self.line.starts_with("* ") && self.is_indented)
                && !self.before.contains("*/")
                && !self.line.ends_with('{')
    }

    fn is_in_expression(&self) -> bool {
        let follows_operator = self
            .before
            .ends_with(['=', '!', '+', '-', '|', '?', '.', '"'])
            || self.before.ends_with("->")
            || self.before.ends_with(" &&") && self.is_in_brackets()
            || matches!(
                self.word_before(),
                "return" | "new" | "await" | "case" | "else" | "if"
            );
        let is_namespace = self.before.contains("namespace ");
        self.is_in_comment() || follows_operator && !self.is_assigned() && !is_namespace
    }

    fn may_define_in_rust(&self) -> bool {
        const KEYWORDS: [&str; 9] = [
            "fn", "struct", "enum", "union", "trait", "type", "mod", "const", "static",
        ];
        let may_be_variant = (matches!(self.before, "" | "pub")
            || self.before.ends_with(['{', ',', ']', '/']))
            && !self.after.starts_with([':', '.', '!'])
            && !self.line.starts_with("use ")
            && (!self.line.ends_with(';') || self.line.contains("enum "));
        !self.line.starts_with("//")
            && (KEYWORDS.contains(&self.word_before())
                || ["static mut", "macro_rules!", "r#"]
                    .iter()
                    .any(|it| self.before.ends_with(it))
                || may_be_variant)
    }

    fn may_define_in_python(&self) -> bool {
        let starts_statement = self.before.is_empty() || self.before.ends_with(['=', ';', ':']);
        matches!(self.word_before(), "def" | "class" | "type")
            || starts_statement && (self.is_assigned() || self.after.starts_with(':'))
    }

    /// Whether the brackets that follow open with a type and a name.
    fn has_parameters(&self) -> bool {
        let inside = self.after.trim_start_matches('(');
        let rest = inside.trim_start_matches(is_identifier).strip_prefix(' ');
        inside.starts_with("void)")
            || rest.is_some_and(|it| it.starts_with(|c| c == '*' || is_identifier(c)))
    }

    /// In C++, functions are often defined at an indentation; in C, hardly ever.
    fn is_use_in_c(&self, is_plain_c: bool) -> bool {
        let is_argument = self.is_in_brackets() && !self.before.ends_with(['*', '&', '{']);
        let is_statement = self.before.is_empty()
            && self.after.starts_with('(')
            && !self.line.ends_with('{')
            && (is_plain_c && !self.has_parameters() || self.line.ends_with(';'));
        let names_variable = self.after.starts_with(|c: char| c.is_lowercase())
            && !self.after.starts_with("final")
            && !self.after.starts_with("asm");
        let is_type = self.after.starts_with('*') || names_variable;
        is_type || self.is_indented && (is_argument && !self.line.contains("enum") || is_statement)
    }

    fn is_use_in_script(&self) -> bool {
        self.line.starts_with("import ")
            || self.after.starts_with('.') && !matches!(self.word_before(), "namespace" | "module")
            || self.before.ends_with(['(', '<', '[']) && !self.is_assigned()
    }

    fn is_use_in_go(&self) -> bool {
        self.after.starts_with('.') || self.before.ends_with(['*', '&', ']', ':'])
    }

    fn is_use_in_java(&self) -> bool {
        self.after.starts_with(['.', '>', ')']) || self.before.ends_with(['(', '<', '@'])
    }
}
