//! Finds the places in the project that a failed command's output names.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use vfs::{Location, RelPath, View};

use crate::Request;
use crate::text::LineRange;

const MAX_PLACES: usize = 4;
/// A stack gives this many frames, since those further out seldom hold the bug.
const MAX_FRAMES: usize = 2;
/// Most lines of a long stack name libraries, so only this many are tried.
const MAX_TRIED: usize = 100;
/// A longer function gives only the lines near the place.
const MAX_WHOLE_LINES: usize = 40;
const NEAR_LINES: usize = 8;

/// Matches Python's `File "a.py", line 3`; `a.rs:3`; or tsc's `a.ts(3,`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"File "([^"\n]+)", line (\d+)|([^\s:"'()\[\]<>,]+\.\w+)(?::|\()(\d+)"#)
        .expect("the pattern is valid")
});

/// Recognises a frame as a digest gives it, such as `a.py:3 in main`.
pub fn is_python_frame(line: &str) -> bool {
    let number = line
        .split_once(" in ")
        .and_then(|(place, _)| place.rsplit_once(".py:"));
    number.is_some_and(|(_, number)| number.parse::<usize>().is_ok())
}

struct Place<'a> {
    /// The candidates are the line up to the path's end, in case the path holds a space, and its last word.
    paths: [&'a str; 2],
    line: usize,
    /// Whether this place continues the stack of the one before.
    is_next_frame: bool,
}

/// The place nearest to the failure comes first, which Python's own traceback prints last.
fn places(output: &str) -> Vec<Place<'_>> {
    let (mut frames, mut others) = (Vec::new(), Vec::new());
    let mut was_frame = false;
    for text in output.lines() {
        let is_frame = is_python_frame(text) || text.trim_start().starts_with("at ");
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

impl Request<'_> {
    /// Returns the code around each place, with the place nearest to the failure first.
    pub fn failure_sites(&self, output: &str) -> Vec<(RelPath, LineRange)> {
        let Ok(view) = self.vfs.sync() else {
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
            let Some(location) = paths.iter().find_map(|path| self.in_project(&view, path)) else {
                continue;
            };
            frames_in_a_row += 1;
            let is_shown = |(path, lines): &(RelPath, LineRange)| {
                *path == location.path && lines.contains(line)
            };
            if !shown.iter().any(is_shown) {
                shown.push((location.path.clone(), self.surroundings(&location, line)));
            }
            if shown.len() == MAX_PLACES {
                break;
            }
        }
        shown
    }

    /// Only the file set counts: dependencies and build products are seldom the cause.
    ///
    /// A relative path may start in any folder that the command went to, so it must match the end of
    /// exactly one file.
    fn in_project(&self, view: &View, path: &str) -> Option<Location> {
        if path.starts_with('/') {
            let location = self.vfs.resolve_path(path.as_ref()).ok()?;
            return view.get(&location.path).map(|_| location);
        }
        let end = path
            .trim_start_matches("./")
            .trim_start_matches("../")
            .as_bytes();
        let has_that_end = |file: &&RelPath| {
            let start = file.as_bytes().strip_suffix(end);
            start.is_some_and(|start| start.is_empty() || start.ends_with(b"/"))
        };
        let mut files = view.files().map(|(file, _)| file).filter(has_that_end);
        let only = files.next().filter(|_| files.next().is_none())?;
        self.resolve_listed(only).ok()
    }

    fn surroundings(&self, location: &Location, line: usize) -> LineRange {
        let whole = self.source(location).ok().and_then(|source| {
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
}
