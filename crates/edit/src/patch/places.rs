//! Finds where the hunks and anchors of one file fit. Each kind of search reads the file once, for
//! all of them, and only if some hunk needs it.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Hunk, HunkLine};
use crate::deadline::Deadline;
use crate::text::keys::{Keys, Sites};
use crate::text::lines::{LineIndex, split_end};
use crate::text::sequences::SequenceFinder;
use crate::{Error, Result};

/// The hunks of one file may fit this many runs of adjacent places in all.
const MAX_RUNS: usize = 4 << 20;

/// Says which whitespace may differ between a hunk's line and the file's, strictest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tolerance {
    Exact,
    LineEnd,
    TrailingSpace,
    Indentation,
}

impl Tolerance {
    pub const ALL: [Self; 4] = [
        Self::Exact,
        Self::LineEnd,
        Self::TrailingSpace,
        Self::Indentation,
    ];

    pub fn admits(self, wanted: &HunkLine, actual: &str) -> bool {
        match self {
            Self::Exact if wanted.has_newline => actual.strip_suffix('\n') == Some(wanted.text),
            Self::Exact => actual == wanted.text,
            _ => self.compared(split_end(actual).0) == self.compared(wanted.body()),
        }
    }

    /// Returns the part of a line's body that must be equal.
    fn compared(self, body: &str) -> &str {
        match self {
            Self::Exact | Self::LineEnd => body,
            Self::TrailingSpace => body.trim_end(),
            Self::Indentation => body.trim(),
        }
    }
}

/// The lines at which some text begins, in ascending runs.
#[derive(Default)]
pub(super) struct Places(Vec<Range<u32>>);

impl Places {
    /// Yields the places at `line` and after it.
    pub fn starting_at(&self, line: usize) -> impl Iterator<Item = usize> {
        let runs = &self.0[self.0.partition_point(|run| run.end as usize <= line)..];
        runs.iter()
            .flat_map(move |run| (run.start as usize).max(line)..run.end as usize)
    }

    pub fn last_before(&self, line: usize) -> Option<usize> {
        let runs = &self.0[..self.0.partition_point(|run| (run.start as usize) < line)];
        Some((runs.last()?.end as usize).min(line) - 1)
    }
}

/// The places of several sequences of lines. Equal sequences share theirs.
struct Found {
    ids: Vec<usize>,
    places: Vec<Places>,
}

pub(super) struct PlaceFinder<'a> {
    lines: &'a LineIndex<'a>,
    hunks: &'a [Hunk<'a>],
    deadline: &'a Deadline,
    /// Holds the anchors of all hunks, in order.
    anchors: Vec<&'a str>,
    by_tolerance: [OnceCell<Found>; Tolerance::ALL.len()],
    whole_anchors: OnceCell<Found>,
    partial_anchors: OnceCell<(Keys, Sites)>,
}

impl<'a> PlaceFinder<'a> {
    pub fn new(lines: &'a LineIndex, hunks: &'a [Hunk], deadline: &'a Deadline) -> Self {
        Self {
            lines,
            hunks,
            deadline,
            anchors: hunks.iter().flat_map(|it| &it.anchors).copied().collect(),
            by_tolerance: Default::default(),
            whole_anchors: OnceCell::new(),
            partial_anchors: OnceCell::new(),
        }
    }

    /// Returns where the old lines of the hunk at `index` fit.
    pub fn hunk(&self, index: usize, tolerance: Tolerance) -> Result<&Places> {
        let old_lines = |hunk: &'a Hunk| hunk.old_lines().map(HunkLine::body);
        let find = || self.find(self.hunks.iter().map(old_lines), tolerance);
        let found = get_or_try_init(&self.by_tolerance[tolerance as usize], find)?;
        Ok(&found.places[found.ids[index]])
    }

    /// Returns the first of `lines` that is the anchor at `index`, or else the first that holds it.
    pub fn anchor(&self, index: usize, lines: Range<usize>) -> Result<Option<usize>> {
        let anchors = self.anchors.iter();
        let find = || self.find(anchors.clone().map(|it| [*it]), Tolerance::Indentation);
        let found = get_or_try_init(&self.whole_anchors, find)?;
        let first = found.places[found.ids[index]]
            .starting_at(lines.start)
            .next();
        if let Some(line) = first.filter(|line| lines.contains(line)) {
            return Ok(Some(line));
        }
        let (file, anchor) = (self.lines, self.anchors[index]);
        let (keys, sites) = get_or_try_init(&self.partial_anchors, || {
            let keys = Keys::new(&Vec::from_iter(anchors.map(|it| (it, it.len()))))?;
            let sites = Sites::of(file.text(), &keys, self.deadline)?;
            Ok((keys, sites))
        })?;
        let bytes = file.start(lines.start)..file.start(lines.end);
        Ok(match sites.within(keys, index, bytes.clone()) {
            Some(sites) => {
                let mut previous = None;
                let mut lines = sites.map(|at| file.index_at(at));
                lines.find(|&it| previous.replace(it) != Some(it) && file.body(it).contains(anchor))
            }
            None => (file.slice(lines).find(anchor)).map(|at| file.index_at(bytes.start + at)),
        })
    }

    fn find(
        &self,
        sequences: impl Iterator<Item = impl IntoIterator<Item = &'a str>>,
        tolerance: Tolerance,
    ) -> Result<Found> {
        let (mut finder, mut ids, mut places) = (SequenceFinder::default(), Vec::new(), Vec::new());
        for lines in sequences {
            ids.push(finder.add(lines.into_iter().map(|it| tolerance.compared(it))));
            places.push(Places::default());
        }
        let mut total = 0;
        for line in self.lines.text().lines() {
            self.deadline.tick()?;
            finder.push(tolerance.compared(line), |id, start| {
                let (runs, start) = (&mut places[id].0, start as u32);
                match runs.last_mut() {
                    Some(run) if run.end == start => run.end += 1,
                    _ => {
                        runs.push(start..start + 1);
                        total += 1;
                    }
                }
            });
            if total > MAX_RUNS {
                let problem = "the hunks fit millions of places; add lines of context to them";
                return Err(Error::TooLarge(problem.into()));
            }
        }
        Ok(Found { ids, places })
    }
}

fn get_or_try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
