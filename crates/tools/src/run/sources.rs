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
const MAX_TRIED: usize = 100;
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

/// `read` targets for the project's places in `output`.
pub(super) fn targets(call: &Call, output: &str) -> Vec<String> {
    let Ok(view) = call.vfs.sync() else {
        return Vec::new();
    };
    let mut shown: Vec<(RelPath, LineRange)> = Vec::new();
    let mut tried = HashSet::new();
    let mut frames_in_a_row = 0;
    for Place {
        paths,
        line,
        is_next_frame,
    } in places(output).into_iter().take(MAX_TRIED)
    {
        frames_in_a_row *= usize::from(is_next_frame);
        if frames_in_a_row == MAX_FRAMES || !tried.insert((paths, line)) {
            continue;
        }
        let Some(location) = paths.iter().find_map(|path| in_project(call, &view, path)) else {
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

struct Place<'a> {
    /// All of the line up to the path's end, in case it holds a space; then the last word of that.
    paths: [&'a str; 2],
    line: usize,
    /// Whether it goes on the stack of the place before.
    is_next_frame: bool,
}

/// The nearest to the fault comes first, which Python's own traceback prints last.
fn places(output: &str) -> Vec<Place<'_>> {
    let (mut frames, mut others) = (Vec::new(), Vec::new());
    let mut was_frame = false;
    for text in output.lines() {
        let is_frame = is_frame(text) || text.trim_start().starts_with("at ");
        if let Some(found) = PLACE.captures(text)
            && let (_, [path, line]) = found.extract()
            && let Ok(line @ 1..) = line.parse()
        {
            match found.get(3) {
                None => frames.push(Place {
                    paths: [path; 2],
                    line,
                    is_next_frame: true,
                }),
                Some(word) => others.push(Place {
                    paths: [text[..word.end()].trim_start(), path],
                    line,
                    is_next_frame: is_frame && was_frame,
                }),
            }
        }
        was_frame = is_frame;
    }
    frames.into_iter().rev().chain(others).collect()
}

/// Only the file set counts: dependencies and build products are seldom at fault.
///
/// A relative path may start in any folder that the command went to, so only one file may end so.
fn in_project(call: &Call, view: &View, path: &str) -> Option<Location> {
    if path.starts_with('/') {
        let location = call.vfs.resolve_path(path.as_ref()).ok()?;
        return view.get(&location.path).map(|_| location);
    }
    let end = path
        .trim_start_matches("./")
        .trim_start_matches("../")
        .as_bytes();
    let ends_so = |file: &&RelPath| {
        let start = file.as_bytes().strip_suffix(end);
        start.is_some_and(|start| start.is_empty() || start.ends_with(b"/"))
    };
    let mut files = view.files().map(|(file, _)| file).filter(ends_so);
    let only = files.next().filter(|_| files.next().is_none())?;
    call.vfs.resolve_path(only.as_path()).ok()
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
