//! The lines such as `[line 40]` that number source code without changing any line of it.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;

use protocol::methods::edit::EditItem;
use syntax::{Language, Lines};
use workspace::{Request, Target};

/// A paragraph's first line gets a mark if the last known number is this far above.
const MIN_DISTANCE: usize = 7;
/// Any line gets one at this distance, up to which a model counts reliably.
const MAX_DISTANCE: usize = 12;
/// A run of this many lines or fewer is counted from its two ends.
const MAX_UNMARKED_LINES: usize = 20;

pub(crate) fn applies_to(path: &Path, text: &str) -> bool {
    Language::of_text(path, text).is_some_and(|it| it.is_code()) || syntax::is_unparsed_source(path)
}

pub(crate) fn mark(line: usize) -> String {
    format!("[line {line}]\n")
}

/// Returns the most bytes that the marks of a run take.
pub(crate) fn max_bytes(first: usize, last: usize) -> usize {
    match last.saturating_sub(first) {
        ..MAX_UNMARKED_LINES => 0,
        distance => distance / MIN_DISTANCE * mark(last).len(),
    }
}

/// Chooses the lines of `run` that get a mark above them. The run's two ends are known to a reader.
pub(crate) fn marked_lines<'a>(
    lines: &'a Lines,
    run: RangeInclusive<usize>,
) -> impl Iterator<Item = usize> + 'a {
    let (first, last) = run.into_inner();
    let end = match last.saturating_sub(first) < MAX_UNMARKED_LINES {
        true => first,
        false => last - MIN_DISTANCE / 2,
    };
    let starts_paragraph =
        |line: &usize| lines.get(line - 1).trim().is_empty() && !lines.get(*line).trim().is_empty();
    let next = move |known: &usize| {
        let mut window = known + MIN_DISTANCE..known + MAX_DISTANCE;
        Some(window.find(starts_paragraph).unwrap_or(window.end)).filter(|it| *it < end)
    };
    std::iter::successors(next(&first), next)
}

fn is_mark(line: &str) -> bool {
    let number = line
        .trim_end()
        .strip_prefix("[line ")
        .and_then(|it| it.strip_suffix(']'));
    number.is_some_and(|it| it.parse::<usize>().is_ok())
}

/// Takes the marks that were pasted along with the code out of an item. In `new`, that is a mark
/// which `old` has too, or which comes before a line of the file; any other is the agent's own text.
pub(crate) fn remove(request: &Request, item: &mut EditItem) {
    let [old, new] = [&item.old, &item.new].map(|it| it.as_deref().unwrap_or_default());
    if !old.lines().chain(new.lines()).any(is_mark) {
        return;
    }
    let Ok(Target::Path { location, .. }) =
        request.target(item.path.as_deref().unwrap_or_default())
    else {
        return;
    };
    let path = location.path.clone();
    let file = request.open_file(location, None).ok().map(|it| it.decode());
    let Some(file) = file.filter(|it| applies_to(path.as_path(), &it.text)) else {
        return;
    };
    let in_file: HashSet<_> = file.text.lines().map(str::trim).collect();
    let without_marks = |text: &str| {
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let is_pasted = |index: usize| {
            let line = lines[index].trim();
            is_mark(lines[index])
                && !in_file.contains(line)
                && (old.lines().any(|it| it.trim() == line)
                    || lines
                        .get(index + 1)
                        .is_some_and(|it| in_file.contains(it.trim())))
        };
        String::from_iter(
            (0..lines.len())
                .filter(|it| !is_pasted(*it))
                .map(|it| lines[it]),
        )
    };
    let [old, new] = [&item.old, &item.new].map(|it| it.as_deref().map(without_marks));
    // An `old` that was only a mark must fail to match, and not mean the whole part.
    if old.as_deref() != Some("") || item.old == old {
        (item.old, item.new) = (old, new);
    }
}
