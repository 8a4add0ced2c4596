//! Lists the identifiers in some lines of code, each with how it is used.

use std::ops::RangeInclusive;

use vfs::RelPath;

use crate::call_syntax::{CallSite, CallSyntax};
use crate::engine::NonCode;
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::prefilter::{is_identifier, last_word};
use crate::spelling::Spelling;

/// One identifier in the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// The word before `.`, `->` or `::`. It is empty if the receiver is some other expression.
    pub receiver: Option<&'a str>,
    pub is_called: bool,
    /// It is taken for a call, but a variable could be written so too.
    pub lacks_brackets: bool,
}

/// A text, with its language's rules for names and calls.
pub struct Source<'a> {
    path: &'a RelPath,
    text: &'a str,
    calls: &'static CallSyntax,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a RelPath, text: &'a str) -> Self {
        let rules = CodeRules::of_text(path, text);
        let calls = rules.map_or(&CallSyntax::USUAL, |it| &it.calls);
        Self { path, text, calls }
    }

    /// Describes the identifier that takes `length` bytes from `offset` on.
    pub fn mention(&self, offset: usize, length: usize) -> Mention<'a> {
        let (before, rest) = self.text.split_at(offset);
        let (name, after) = rest.split_at(length);
        let site = CallSite {
            path: self.path,
            before,
            name,
            after,
        };
        let has_arguments = has_arguments(before, after);
        let lacks_brackets = !has_arguments && (self.calls.is_bare_call)(&site);
        let mut operators = self.calls.member_operators.iter();
        let rest = operators.find_map(|it| before.strip_suffix(it));
        Mention {
            name,
            // Two dots make a range or a spread, which is not a member access.
            receiver: rest.filter(|it| !it.ends_with('.')).map(last_word),
            is_called: has_arguments || lacks_brackets,
            lacks_brackets,
        }
    }
}

impl Mention<'_> {
    /// Returns whether the receiver is the object or the type whose method is running.
    pub fn is_on_self(&self) -> bool {
        matches!(
            self.receiver,
            Some("self" | "Self" | "this" | "$this" | "static" | "cls")
        )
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
    source: &Source<'a>,
    lines: &Lines,
    range: &RangeInclusive<usize>,
    non_code: &NonCode,
) -> Vec<(usize, Mention<'a>)> {
    let (text, spelling) = (
        source.text,
        Spelling::of_text(source.path.as_path(), source.text),
    );
    let mut at = lines.start_of(*range.start());
    let end = lines.start_of(range.end().saturating_add(1)).max(at);
    let mut found = Vec::new();
    while let Some(skipped) = text[at..end].find(is_identifier) {
        let (before, rest) = text.split_at(at + skipped);
        let length = rest.len() - rest.trim_start_matches(is_identifier).len();
        // Some languages' names have hyphens, or end with a question mark.
        at = end.min(before.len() + length.max(spelling.length(rest)));
        let mention = source.mention(before.len(), at - before.len());
        found.extend((!non_code.contains(before.len())).then_some((before.len(), mention)));
    }
    found
}

/// Type arguments count as a call, and so does a JSX element.
fn has_arguments(before: &str, after: &str) -> bool {
    let openers = ["(", " (", "!(", "![", "::<", "<"];
    openers.iter().any(|it| after.starts_with(it)) || before.ends_with('<')
}
