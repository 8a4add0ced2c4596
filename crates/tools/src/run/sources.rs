//! The places that a failure names. Their code can come with it, which saves a turn.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use vfs::{Location, RelPath, View};

use crate::Call;
use crate::code::Source;
use crate::text::LineRange;

const MAX_PLACES: usize = 4;
/// Of one stack. Those further out seldom hold the fault.
const MAX_FRAMES: usize = 2;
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

/// Python names each frame's file in full, which costs tokens and says nothing.
pub(super) fn with_relative_frames(call: &Call, digest: &str) -> String {
    let root = format!("{}/", call.root().display());
    let relative = |line| {
        str::strip_prefix(line, &root)
            .filter(|rest| is_frame(rest))
            .unwrap_or(line)
    };
    digest.split_inclusive('\n').map(relative).collect()
}

/// As a digest gives them: `a.py:3 in main`.
fn is_frame(line: &str) -> bool {
    let number = line
        .split_once(" in ")
        .and_then(|(place, _)| place.rsplit_once(".py:"));
    number.is_some_and(|(_, number)| number.parse::<usize>().is_ok())
}

/// `read` targets for the project's places in `output`, of a command that ran in `cwd`.
pub(super) fn targets(call: &Call, output: &str, cwd: Option<&RelPath>) -> Vec<String> {
    let Ok(view) = call.vfs.sync() else {
        return Vec::new();
    };
    let mut shown: Vec<(RelPath, LineRange)> = Vec::new();
    let mut tried = HashSet::new();
    let mut frames_in_a_row = 0;
    for (path, line, is_next_frame) in places(output).into_iter().take(MAX_TRIED) {
        frames_in_a_row *= usize::from(is_next_frame);
        if frames_in_a_row == MAX_FRAMES || !tried.insert((path, line)) {
            continue;
        }
        let Some(location) = in_project(call, &view, path, cwd) else {
            continue;
        };
        frames_in_a_row += 1;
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

/// Each with whether it goes on the stack of the one before. The nearest to the fault comes
/// first, which a traceback too short to be digested prints last.
fn places(output: &str) -> Vec<(&str, usize, bool)> {
    let (mut frames, mut others) = (Vec::new(), Vec::new());
    let mut was_frame = false;
    for text in output.lines() {
        let is_frame = is_frame(text) || text.trim_start().starts_with("at ");
        if let Some(found) = PLACE.captures(text)
            && let (_, [path, line]) = found.extract()
            && let Ok(line @ 1..) = line.parse()
        {
            match found.get(1) {
                Some(_) => frames.push((path, line, true)),
                None => others.push((path, line, is_frame && was_frame)),
            }
        }
        was_frame = is_frame;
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
