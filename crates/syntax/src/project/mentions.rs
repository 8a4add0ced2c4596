//! Lists the identifiers in some lines of code, each with how it is used.

use std::ops::RangeInclusive;

use crate::engine::NonCode;
use crate::lines::Lines;
use crate::prefilter::{is_identifier, last_word};

/// One identifier in the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// The word before `.`, `->` or `::`. It is empty if the receiver is some other expression.
    pub receiver: Option<&'a str>,
    pub is_called: bool,
}

impl<'a> Mention<'a> {
    /// Describes the identifier that takes `length` bytes of `text` from `offset` on.
    pub fn at(text: &'a str, offset: usize, length: usize) -> Self {
        let (before, rest) = text.split_at(offset);
        let (name, after) = rest.split_at(length);
        Self {
            name,
            receiver: receiver(before),
            is_called: is_called(before, after),
        }
    }

    /// Returns whether the receiver is the object or the type whose method is running.
    pub fn is_on_self(&self) -> bool {
        matches!(self.receiver, Some("self" | "Self" | "this" | "cls"))
    }

    /// Returns whether the receiver is another type, such as the `Vec` of `Vec::new`.
    pub fn is_on_type(&self) -> bool {
        let is_capitalised = |it: &str| it.starts_with(char::is_uppercase);
        self.receiver.is_some_and(is_capitalised) && !self.is_on_self()
    }

    /// Returns true for calls and capitalised names. Any other name is more likely a local variable.
    pub fn may_be_imported(&self) -> bool {
        let name = self.name.trim_start_matches('_');
        self.is_called || name.starts_with(char::is_uppercase)
    }
}

/// Returns the identifiers in a range of lines, outside comments and strings, with their offsets.
pub fn mentions<'a>(
    text: &'a str,
    lines: &Lines,
    range: &RangeInclusive<usize>,
    non_code: &NonCode,
) -> Vec<(usize, Mention<'a>)> {
    let mut at = lines.start_of(*range.start());
    let end = lines.start_of(range.end().saturating_add(1)).max(at);
    let mut found = Vec::new();
    while let Some(skipped) = text[at..end].find(is_identifier) {
        let (before, rest) = text.split_at(at + skipped);
        let after = rest.trim_start_matches(is_identifier);
        at = text.len() - after.len();
        let mention = Mention::at(text, before.len(), at - before.len());
        found.extend((!non_code.contains(before.len())).then_some((before.len(), mention)));
    }
    found
}

/// Type arguments count as a call, and so does a JSX element.
pub fn is_called(before: &str, after: &str) -> bool {
    let openers = ["(", " (", "!(", "![", "::<", "<"];
    openers.iter().any(|it| after.starts_with(it)) || before.ends_with('<')
}

pub fn receiver(before: &str) -> Option<&str> {
    let operators = [".", "->", "::"];
    let rest = operators.iter().find_map(|it| before.strip_suffix(it))?;
    // Two dots make a range or a spread, which is not a member access.
    (!rest.ends_with('.')).then(|| last_word(rest))
}
