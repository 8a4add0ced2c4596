//! Finds the places in the project that a failed command's output names.

use std::collections::HashMap;

use exec::Place;
use vfs::{Location, RelPath, View};

use crate::text::LineRange;
use crate::{Job, Request};

const MAX_PLACES: usize = 4;
/// A stack gives this many frames, since those further out seldom hold the bug.
const MAX_FRAMES: usize = 2;
/// Looking for a path takes a pass over the file set, so only this many are tried.
const MAX_TRIED: usize = 100;
/// A longer function gives only the lines near the place.
const MAX_WHOLE_LINES: usize = 40;
const NEAR_LINES: usize = 8;

impl Request<'_> {
    /// Returns the code around each place, with the place nearest to the failure first.
    pub fn failure_sites(&self, job: &Job) -> Vec<(RelPath, LineRange)> {
        let (Ok(view), Ok(stacks)) = (self.vfs.sync(), job.failure_places()) else {
            return Vec::new();
        };
        let mut shown: Vec<(RelPath, LineRange)> = Vec::new();
        let mut tried = HashMap::new();
        for stack in stacks {
            let located = stack.into_iter().filter_map(|Place { paths, line }| {
                let locate = |paths: &[String; 2]| {
                    paths.iter().find_map(|path| self.in_project(&view, path))
                };
                let is_allowed = tried.len() < MAX_TRIED || tried.contains_key(&paths);
                let location = tried
                    .entry(is_allowed.then_some(paths)?)
                    .or_insert_with_key(locate);
                Some((location.clone()?, line))
            });
            for (location, line) in located.take(MAX_FRAMES) {
                let is_shown = |(path, lines): &(RelPath, LineRange)| {
                    *path == location.path && lines.contains(line)
                };
                if !shown.iter().any(is_shown) {
                    shown.push((location.path.clone(), self.surroundings(&location, line)));
                }
                if shown.len() == MAX_PLACES {
                    return shown;
                }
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
