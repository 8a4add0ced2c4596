//! The code at the places that a failure names, so that reading it takes no second turn.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use vfs::{Location, RelPath, View};

use crate::Call;
use crate::code::Source;
use crate::text::LineRange;

const MAX_PLACES: usize = 4;
/// Most lines of a long stack name libraries; only so many are tried.
const MAX_TRIED: usize = 200;
/// A longer function gives only the lines near the place.
const MAX_WHOLE_LINES: usize = 40;
const NEAR_LINES: usize = 8;

/// Python's `File "a.py", line 3`; `a.rs:3`; or tsc's `a.ts(3,`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"File "([^"\n]+)", line (\d+)|([^\s:"'()\[\]<>,]+\.\w+)(?::|\()(\d+)"#)
        .expect("the pattern is valid")
});

/// `read` targets for the project's places in `output`, of a command that ran in `cwd`.
pub(super) fn targets(call: &Call, output: &str, cwd: Option<&RelPath>) -> Vec<String> {
    let Ok(view) = call.vfs.sync() else {
        return Vec::new();
    };
    let mut shown: Vec<(RelPath, LineRange)> = Vec::new();
    let mut tried = HashSet::new();
    let distinct = places(output).into_iter().filter(|it| tried.insert(*it));
    for (path, line) in distinct.take(MAX_TRIED) {
        let Some(location) = in_project(call, &view, path, cwd) else {
            continue;
        };
        let is_shown = |(path, lines): &(RelPath, LineRange)| {
            *path == location.path && (lines.first..=lines.last).contains(&line)
        };
        if !shown.iter().any(is_shown) {
            shown.push((location.path.clone(), surroundings(call, &location, line)));
        }
        if shown.len() == MAX_PLACES {
            break;
        }
    }
    let target = |(path, lines): &(RelPath, LineRange)| {
        format!("{}:{}-{}", call.show(path), lines.first, lines.last)
    };
    shown.iter().map(target).collect()
}

/// The nearest to the fault comes first. Python alone prints that frame last.
fn places(output: &str) -> Vec<(&str, usize)> {
    let (mut frames, mut others) = (Vec::new(), Vec::new());
    for found in PLACE.captures_iter(output) {
        let (_, [path, line]) = found.extract();
        let into = if found.get(1).is_some() {
            &mut frames
        } else {
            &mut others
        };
        into.extend(
            line.parse()
                .ok()
                .filter(|&line| line > 0)
                .map(|line| (path, line)),
        );
    }
    frames.into_iter().rev().chain(others).collect()
}

/// Only the file set counts: dependencies and build products are seldom at fault.
fn in_project(call: &Call, view: &View, path: &str, cwd: Option<&RelPath>) -> Option<Location> {
    let from_cwd = cwd.map(|cwd| cwd.as_path().join(path));
    let candidates = from_cwd.into_iter().chain([path.into()]);
    candidates
        .filter_map(|path| call.vfs.resolve_path(&path).ok())
        .find(|location| view.get(&location.path).is_some())
}

fn surroundings(call: &Call, location: &Location, line: usize) -> LineRange {
    let whole = Source::read(call, location).ok().and_then(|source| {
        let symbol = source
            .outline
            .enclosing(line)
            .filter(|it| it.kind.is_callable())?;
        Some((symbol.start_line, symbol.end_line))
    });
    let (start, end) = whole.unwrap_or((1, usize::MAX));
    if end - start < MAX_WHOLE_LINES {
        return LineRange {
            first: start,
            last: end,
        };
    }
    LineRange {
        first: line.saturating_sub(NEAR_LINES).max(start),
        last: line.saturating_add(NEAR_LINES).min(end),
    }
}
