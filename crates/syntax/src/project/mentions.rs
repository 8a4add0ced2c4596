//! The identifiers in some lines of code, each with what stands next to it.

use std::ops::RangeInclusive;

use crate::Lines;
use crate::language::Family;
use crate::prose::Prose;
use crate::screen::is_identifier;

/// In C, these are followed by a bracket without being calls.
const KEYWORDS: &[&str] = &[
    "defined", "for", "if", "return", "sizeof", "switch", "typeof", "while",
];

pub(super) const SELVES: &[&str] = &["self", "Self", "this", "cls"];

pub(super) struct Mention<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub line: usize,
    /// The word before `.`, `->` or `::`; empty when an expression stands there.
    pub receiver: Option<&'a str>,
    pub is_called: bool,
}

impl Mention<'_> {
    pub fn is_plain_call(&self) -> bool {
        self.is_called && self.receiver.is_none() && !KEYWORDS.contains(&self.name)
    }

    /// Whether what it means depends on the type whose member holds it.
    pub fn may_be_member(&self, family: Family) -> bool {
        match self.receiver {
            Some(receiver) => SELVES.contains(&receiver),
            None => matches!(family, Family::Java | Family::C),
        }
    }

    /// Any other name is more likely a local variable's.
    pub fn may_be_imported(&self) -> bool {
        self.is_called
            || self
                .name
                .trim_start_matches('_')
                .starts_with(char::is_uppercase)
    }

    /// Whether the receiver is a type, such as the `Vec` of `Vec::new`, whose methods are its own.
    pub fn names_a_type(&self) -> bool {
        self.receiver
            .is_some_and(|it| it.starts_with(char::is_uppercase) && it != "Self")
    }
}

/// Those in `range` of `text`, outside comments and strings, in order.
pub(super) fn mentions<'a>(
    lines: &Lines,
    text: &'a str,
    range: RangeInclusive<usize>,
    prose: &Prose,
) -> Vec<Mention<'a>> {
    let mut at = lines.start_of(*range.start());
    let end = lines.start_of(range.end().saturating_add(1)).max(at);
    let mut found = Vec::new();
    while let Some(skipped) = text[at..end].find(is_identifier) {
        let offset = at + skipped;
        let after = text[offset..].trim_start_matches(is_identifier);
        at = text.len() - after.len();
        if !prose.contains(offset) {
            found.push(Mention {
                name: &text[offset..at],
                offset,
                line: lines.line_at(offset),
                receiver: receiver(&text[..offset]),
                is_called: is_called(&text[..offset], after),
            });
        }
    }
    found
}

/// Type arguments count as a call, and so does a JSX element.
fn is_called(before: &str, after: &str) -> bool {
    ["(", " (", "!(", "![", "::<", "<"]
        .iter()
        .any(|it| after.starts_with(it))
        || before.ends_with('<')
}

fn receiver(before: &str) -> Option<&str> {
    let rest = [".", "->", "::"]
        .iter()
        .find_map(|it| before.strip_suffix(it))?;
    // A range or a spread is no member access.
    (!rest.ends_with('.')).then(|| &rest[rest.trim_end_matches(is_identifier).len()..])
}
