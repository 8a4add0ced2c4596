//! Decides which errors an edit is to blame for.
//!
//! Lines move, names change, and a grammar recovers differently from an old error after a harmless
//! edit. So errors are matched by what their lines look like, not by their places.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::lines::Lines;
use crate::parser::{ErrorKind, SyntaxError};
use crate::prefilter::is_identifier;

/// Takes each text with its errors, and returns those of the second that are new.
pub(super) fn on_edit(
    (before, old): (&str, Vec<SyntaxError>),
    (after, mut new): (&str, Vec<SyntaxError>),
) -> Vec<SyntaxError> {
    if old.is_empty() {
        return new;
    }
    let (before, after) = (Lines::new(before), Lines::new(after));
    let unreadable = lines_within(&before, &old);
    let mut old = (&before, old);
    cancel(&mut old, (&after, &mut new), |it, line| {
        (it.message.clone(), line.to_owned())
    });
    cancel(&mut old, (&after, &mut new), |it, line| {
        (it.kind, shape(line))
    });
    // The edit changed the line of an old error, and did not mend it.
    let kept: HashSet<_> = (1..=after.count())
        .map(|line| after.get(line).trim())
        .collect();
    old.1
        .retain(|it| it.kind == ErrorKind::Unpaired || !kept.contains(before.get(it.line).trim()));
    cancel(&mut old, (&after, &mut new), |it, _| it.message.clone());

    let changes = changed_lines(&before, &after);
    new.retain(|it| {
        let next_change = changes.get(changes.partition_point(|&line| line < it.line));
        it.kind != ErrorKind::Possible
            || next_change.is_some_and(|&line| line <= it.end_line + 1)
                && !unreadable.contains(after.get(it.line).trim())
    });
    new
}

/// Removes the pairs of an old and a new error that have the same key.
fn cancel<K: Eq + Hash>(
    (before, old): &mut (&Lines, Vec<SyntaxError>),
    (after, new): (&Lines, &mut Vec<SyntaxError>),
    key: impl Fn(&SyntaxError, &str) -> K,
) {
    let mut unmatched: HashMap<K, Vec<SyntaxError>> = HashMap::new();
    for error in old.drain(..) {
        let key = key(&error, before.get(error.line).trim());
        unmatched.entry(key).or_default().push(error);
    }
    new.retain(|error| {
        let same = unmatched.get_mut(&key(error, after.get(error.line).trim()));
        same.and_then(Vec::pop).is_none()
    });
    old.extend(unmatched.into_values().flatten());
}

/// Returns a line's punctuation, which renaming does not change.
fn shape(line: &str) -> String {
    line.replace(|c: char| is_identifier(c) || c.is_whitespace(), "")
}

/// Returns the text of every line that the grammar could not read. `errors` are in order.
fn lines_within<'a>(lines: &Lines<'a>, errors: &[SyntaxError]) -> HashSet<&'a str> {
    let (mut within, mut next) = (HashSet::new(), 1);
    for error in errors.iter().filter(|it| it.kind == ErrorKind::Possible) {
        within.extend((error.line.max(next)..=error.end_line).map(|line| lines.get(line).trim()));
        next = next.max(error.end_line + 1);
    }
    within
}

/// Returns the lines of `after` that did not follow the same line in `before`, in order.
fn changed_lines<'a>(before: &Lines<'a>, after: &Lines<'a>) -> Vec<usize> {
    let pair = |lines: &Lines<'a>, line: usize| (lines.get(line - 1), lines.get(line));
    let known: HashSet<_> = (1..=before.count() + 1)
        .map(|it| pair(before, it))
        .collect();
    Vec::from_iter((1..=after.count() + 1).filter(|&it| !known.contains(&pair(after, it))))
}
