//! Finds the mistakes in a component's expressions: Svelte's blocks, and Vue's brackets.

use std::ops::Range;

use super::page::Event;
use super::tags::Flavor;
use crate::languages::script;
use crate::lexical::Mistake;
use crate::parser::ErrorKind;
use crate::prefilter::identifiers;

pub fn mistakes(text: &str, flavor: Flavor, events: &[Event]) -> Vec<(Mistake, ErrorKind)> {
    let expressions = events.iter().filter_map(|it| match it {
        Event::Braces(bytes) => Some(bytes.clone()),
        _ => None,
    });
    match flavor {
        Flavor::Svelte => unpaired_blocks(text, expressions),
        Flavor::Vue => (expressions.filter(|it| has_unpaired_bracket(&text[it.clone()])))
            .map(|it| Mistake::at(it.start, "this line's expression has an unpaired bracket"))
            .map(|it| (it, ErrorKind::Possible))
            .collect(),
        _ => Vec::new(),
    }
}

fn unpaired_blocks(
    text: &str,
    expressions: impl Iterator<Item = Range<usize>>,
) -> Vec<(Mistake, ErrorKind)> {
    let (mut open, mut unclosed, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for bytes in expressions {
        let inner = text[bytes.start + 1..bytes.end].trim_start();
        let is_keyword = |it: &&str| ["if", "each", "await", "key", "snippet"].contains(it);
        let keyword = identifiers(inner).next().filter(is_keyword);
        let Some(keyword) =
            keyword.filter(|it| inner.get(1..).is_some_and(|rest| rest.starts_with(it)))
        else {
            continue;
        };
        if inner.starts_with('#') {
            open.push((keyword, bytes.start));
        } else if inner.starts_with('/') {
            match open.iter().rposition(|it| it.0 == keyword) {
                Some(depth) => unclosed.extend(open.drain(depth..).skip(1)),
                None => found.push(Mistake::at(
                    bytes.start,
                    &format!("unmatched `{{/{keyword}}}`"),
                )),
            }
        }
    }
    let describe =
        |(keyword, at)| Mistake::at(at, &format!("this line's `{{#{keyword}}}` is never closed"));
    found.extend(unclosed.into_iter().chain(open).map(describe));
    found
        .into_iter()
        .map(|it| (it, ErrorKind::Unpaired))
        .collect()
}

/// Only an expression whose counts differ is parsed, since a string may hold the odd bracket.
fn has_unpaired_bracket(braces: &str) -> bool {
    let count = |brackets: [char; 2]| braces.matches(brackets).count();
    let has_error = || {
        let errors = script::parser_for("ts")?.syntax_errors(braces).ok()?;
        Some(errors.iter().any(|it| it.kind == ErrorKind::Unpaired))
    };
    count(['(', '[']) != count([')', ']']) && has_error() == Some(true)
}
