//! Finds where each hunk belongs, and applies it.
//!
//! Every old line of a hunk must be there: context is never dropped to make one fit.

use std::collections::BTreeSet;
use std::ops::Range;

use vfs::RelPath;

use super::places::{PlaceFinder, Tolerance};
use super::{Hunk, HunkLine, Sign};
use crate::deadline::Deadline;
use crate::draft::Draft;
use crate::text::indent::Reindent;
use crate::text::lines::{LineIndex, split_end};
use crate::text::{Splice, closest, line_ends};
use crate::{Error, Result};

/// Returns the text of the file that these hunks create.
pub(super) fn new_text(hunks: &[Hunk]) -> String {
    hunks
        .iter()
        .flat_map(|hunk| &hunk.lines)
        .filter(|line| line.sign != Sign::Remove)
        .map(HunkLine::verbatim)
        .collect()
}

pub(super) fn apply(draft: &mut Draft, hunks: &[Hunk], deadline: &Deadline) -> Result<()> {
    let path = draft.path().clone();
    let text = draft.text()?;
    let first_old_line = hunks.first().and_then(|hunk| hunk.old_lines().next());
    if first_old_line.is_some_and(|line| line.text.starts_with('\u{feff}')) {
        text.expose_bom();
    }
    let lines = text.lines();
    let mut placer = HunkPlacer {
        path: &path,
        text: &text.string,
        has_cr: text.string.contains('\r'),
        lines: &lines,
        finder: PlaceFinder::new(&lines, hunks, deadline),
        deadline,
        index: 0,
        anchors_passed: 0,
        cursor: 0,
        drift: 0,
        taken: BTreeSet::new(),
    };
    let mut splices = Vec::new();
    let mut inexact = false;
    for (index, hunk) in hunks.iter().enumerate() {
        deadline.check()?;
        let name = match hunks.len() {
            1 => "the hunk".into(),
            _ => format!("hunk {}", index + 1),
        };
        let (start, tolerance) = placer.place(hunk, &name, index + 1 < hunks.len())?;
        inexact |= tolerance > Tolerance::LineEnd;
        splices.extend(placer.splices(hunk, start, tolerance));
    }
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    text.inexact |= inexact;
    draft.splice(&splices)
}

/// Places the hunks of one file, in order.
struct HunkPlacer<'a> {
    path: &'a RelPath,
    text: &'a str,
    has_cr: bool,
    lines: &'a LineIndex<'a>,
    finder: PlaceFinder<'a>,
    deadline: &'a Deadline,
    /// This many hunks have been placed, and they had this many anchors.
    index: usize,
    anchors_passed: usize,
    /// This is the line after the previous hunk.
    cursor: usize,
    /// The previous hunk was found this many lines from its stated position.
    drift: isize,
    /// Earlier hunks change these lines, from the first up to the second.
    taken: BTreeSet<(usize, usize)>,
}

impl HunkPlacer<'_> {
    fn place(&mut self, hunk: &Hunk, name: &str, more_follow: bool) -> Result<(usize, Tolerance)> {
        let old: Vec<_> = hunk.old_lines().collect();
        let anchor = self.anchor(hunk, name)?;
        let expected = hunk
            .position
            .map(|position| position.saturating_add_signed(self.drift));
        let (start, tolerance) = if old.is_empty() {
            let end = self.lines.count();
            let below_anchor = anchor.filter(|_| !hunk.at_end).map(|line| line + 1);
            let start = below_anchor.or(expected).unwrap_or(end).min(end);
            (start, Tolerance::LineEnd)
        } else {
            self.search(hunk, &old, name, anchor, expected, more_follow)?
        };
        self.cursor = start + old.len();
        if let Some(position) = hunk.position {
            self.drift = start as isize - position as isize;
        }
        let context = |line: &&HunkLine| line.sign == Sign::Keep;
        let first = start + hunk.lines.iter().take_while(context).count();
        let changed =
            first..(self.cursor - hunk.lines.iter().rev().take_while(context).count()).max(first);
        let above = self.taken.range(..(changed.end, 0)).next_back();
        if above.is_some_and(|&(_, end)| changed.start < end) {
            let problem = format!("{name} overlaps an earlier one in ");
            return Err(Error::bad_request(&problem, self.path, "; merge them"));
        }
        self.taken.insert((changed.start, changed.end));
        self.index += 1;
        self.anchors_passed += hunk.anchors.len();
        Ok((start, tolerance))
    }

    /// Returns the line of the hunk's last anchor, if it has any.
    fn anchor(&self, hunk: &Hunk, name: &str) -> Result<Option<usize>> {
        let mut found: Option<usize> = None;
        for (anchor, index) in hunk.anchors.iter().zip(self.anchors_passed..) {
            self.deadline.check()?;
            let find = |lines: Range<usize>| self.finder.anchor(index, lines);
            let from = found.map_or(self.cursor, |line| line + 1);
            let line = match find(from..self.lines.count())? {
                // Two hunks may lie under one anchor, and hunks may come out of order.
                None if found.is_none() => find(0..from)?,
                line => line,
            };
            found =
                Some(line.ok_or_else(|| self.miss(&format!("the `@@` line of {name}"), anchor))?);
        }
        Ok(found)
    }

    fn search(
        &self,
        hunk: &Hunk,
        old: &[&HunkLine],
        name: &str,
        anchor: Option<usize>,
        expected: Option<usize>,
        more_follow: bool,
    ) -> Result<(usize, Tolerance)> {
        let starts = (self.lines.count() + 1).saturating_sub(old.len());
        let fits = |start: usize, tolerance: Tolerance| {
            let lines = self.lines.slice(start..usize::MAX).split_inclusive('\n');
            let mut pairs = old.iter().zip(lines);
            start < starts && pairs.all(|(wanted, line)| tolerance.admits(wanted, line))
        };
        let closest_fit = |start| {
            let strictest = Tolerance::ALL.into_iter().find(|&it| fits(start, it))?;
            Some((start, strictest))
        };
        let stated = expected.or(starts.checked_sub(1).filter(|_| hunk.at_end));
        if let Some(place) = stated
            .and_then(closest_fit)
            .filter(|&(_, tolerance)| tolerance <= Tolerance::LineEnd)
        {
            return Ok(place);
        }
        let floor = anchor.unwrap_or(0);
        for from in [self.cursor.max(floor), floor] {
            for tolerance in &Tolerance::ALL[1..] {
                let places = self.finder.hunk(self.index, *tolerance)?;
                let first_two: Vec<_> = places.starting_at(from).take(2).collect();
                // Without a position, the order of the hunks or an anchor must say which place is meant.
                let ordered =
                    from >= self.cursor && (anchor.is_some() || more_follow || self.cursor > 0);
                let start = match (&first_two[..], stated) {
                    ([], _) => continue,
                    (_, Some(stated)) => {
                        let above = places.last_before(stated).filter(|&at| at >= from);
                        let below = places.starting_at(from.max(stated)).take(1);
                        let nearest = above.into_iter().chain(below);
                        nearest.min_by_key(|at| at.abs_diff(stated))
                    }
                    ([only], None) => Some(*only),
                    ([first, ..], None) => ordered.then_some(*first),
                };
                return start.and_then(closest_fit).ok_or_else(|| {
                    let places = places.starting_at(from).collect();
                    let remedy = "add lines of context, or an `@@` anchor";
                    Error::ambiguous(self.path, name, &places, remedy)
                });
            }
        }
        let wanted: Vec<_> = old.iter().map(|line| line.body()).collect();
        Err(self.miss(name, &wanted.join("\n")))
    }

    fn miss(&self, what: &str, wanted: &str) -> Error {
        closest::no_match(self.path, what, self.lines, wanted, self.deadline)
    }

    /// Returns one splice for each run of changed lines, so that context keeps the file's bytes.
    fn splices(&self, hunk: &Hunk, start: usize, tolerance: Tolerance) -> Vec<Splice> {
        let given: Vec<_> = hunk.old_lines().map(HunkLine::body).collect();
        let actual: Vec<_> = self.lines.bodies(start..start + given.len()).collect();
        let reindent = Reindent::new(&given, &actual);
        let mut splices = Vec::new();
        let mut line = start;
        let states_end = hunk.lines.iter().any(|line| !line.has_newline);
        let is_context = |line: &HunkLine| line.sign == Sign::Keep;
        for run in hunk.lines.chunk_by(|a, b| is_context(a) == is_context(b)) {
            let first = line;
            line += run.iter().filter(|line| line.sign != Sign::Add).count();
            if run[0].sign == Sign::Keep {
                continue;
            }
            let added = run
                .iter()
                .filter(|line| line.sign == Sign::Add)
                .map(HunkLine::verbatim);
            let new: String = match tolerance {
                Tolerance::Indentation => added
                    .zip(first - start..)
                    .map(|(text, near)| reindent.apply(&text, near))
                    .collect(),
                _ => added.collect(),
            };
            let range = self.lines.start(first)..self.lines.start(line);
            splices.push(self.fit_line_ends(Splice { range, new }, tolerance, states_end));
        }
        splices
    }

    /// A hunk that matched byte for byte keeps its own line ends. Any other gets the file's.
    fn fit_line_ends(
        &self,
        Splice { range, mut new }: Splice,
        tolerance: Tolerance,
        states_end: bool,
    ) -> Splice {
        if tolerance > Tolerance::Exact {
            if !self.has_cr && !range.is_empty() {
                new = new.replace("\r\n", "\n");
            }
            new = line_ends::adapt(self.text, &range, &new);
        }
        let end = line_ends::near(self.text, range.end);
        let lacks_final_newline = !self.text.is_empty() && !self.text.ends_with('\n');
        if range.end == self.text.len() && lacks_final_newline && !new.is_empty() {
            if !states_end {
                new.truncate(split_end(&new).0.len());
            }
            if range.is_empty() {
                new.insert_str(0, end);
            }
        } else if range.end < self.text.len() && !new.is_empty() && !new.ends_with('\n') {
            new.push_str(end);
        }
        Splice { range, new }
    }
}
