//! Finds where each hunk belongs, and applies it.
//!
//! Every old line of a hunk must be there: context is never dropped to make one fit.

use std::ops::Range;

use vfs::RelPath;

use super::{Hunk, HunkLine, Sign};
use crate::draft::Draft;
use crate::error::Message;
use crate::text::indent::Reindent;
use crate::text::lines::{Lines, split_end};
use crate::text::{Splice, closest, line_ends};
use crate::{Error, Result};

/// How much may differ between a hunk's line and the file's, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slack {
    Nothing,
    LineEnd,
    TrailingSpace,
    Indentation,
}

impl Slack {
    const ALL: [Slack; 4] = [
        Slack::Nothing,
        Slack::LineEnd,
        Slack::TrailingSpace,
        Slack::Indentation,
    ];

    fn admits(self, wanted: &HunkLine, actual: &str) -> bool {
        match self {
            Slack::Nothing if wanted.has_newline => actual.strip_suffix('\n') == Some(wanted.text),
            Slack::Nothing => actual == wanted.text,
            Slack::LineEnd => split_end(actual).0 == wanted.body(),
            Slack::TrailingSpace => actual.trim_end() == wanted.text.trim_end(),
            Slack::Indentation => actual.trim() == wanted.text.trim(),
        }
    }
}

impl<'a> HunkLine<'a> {
    fn body(&self) -> &'a str {
        self.text.strip_suffix('\r').unwrap_or(self.text)
    }

    fn verbatim(&self) -> String {
        format!("{}{}", self.text, if self.has_newline { "\n" } else { "" })
    }
}

/// The text of a file that these hunks create.
pub(super) fn new_text(hunks: &[Hunk]) -> String {
    hunks
        .iter()
        .flat_map(|hunk| &hunk.lines)
        .filter(|line| line.sign != Sign::Remove)
        .map(HunkLine::verbatim)
        .collect()
}

pub(super) fn apply(draft: &mut Draft, hunks: &[Hunk]) -> Result<()> {
    let path = draft.path().clone();
    let text = draft.text()?;
    let first_old_line = hunks
        .first()
        .and_then(|hunk| hunk.lines.iter().find(|line| line.sign != Sign::Add));
    if first_old_line.is_some_and(|line| line.text.starts_with('\u{feff}')) {
        text.expose_bom();
    }
    let mut file = File {
        path: &path,
        text: &text.string,
        lines: Lines::new(&text.string),
        cursor: 0,
        drift: 0,
        taken: Vec::new(),
    };
    let mut splices = Vec::new();
    let mut inexact = false;
    for (index, hunk) in hunks.iter().enumerate() {
        let name = if hunks.len() == 1 {
            "the hunk".into()
        } else {
            format!("hunk {}", index + 1)
        };
        let (start, slack) = file.place(hunk, &name, index + 1 < hunks.len())?;
        inexact |= slack > Slack::LineEnd;
        splices.extend(file.splices(hunk, start, slack));
    }
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    text.inexact |= inexact;
    text.splice(&path, &splices)
}

struct File<'a> {
    path: &'a RelPath,
    text: &'a str,
    lines: Lines<'a>,
    /// The line after the previous hunk.
    cursor: usize,
    /// How far the previous hunk was from its stated position.
    drift: isize,
    /// The lines that earlier hunks change.
    taken: Vec<Range<usize>>,
}

impl File<'_> {
    fn place(&mut self, hunk: &Hunk, name: &str, more_follow: bool) -> Result<(usize, Slack)> {
        let old: Vec<_> = hunk
            .lines
            .iter()
            .filter(|line| line.sign != Sign::Add)
            .collect();
        let anchor = self.anchor(hunk, name)?;
        let expected = hunk
            .position
            .map(|position| position.saturating_add_signed(self.drift));
        let (start, slack) = if old.is_empty() {
            let end = self.lines.count();
            (
                anchor
                    .filter(|_| !hunk.at_end)
                    .map(|line| line + 1)
                    .or(expected)
                    .unwrap_or(end)
                    .min(end),
                Slack::LineEnd,
            )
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
        if self
            .taken
            .iter()
            .any(|taken| taken.start < changed.end && changed.start < taken.end)
        {
            return Err(Error::BadRequest(Message::naming(
                format!("{name} overlaps an earlier one in "),
                self.path,
                "; merge them",
            )));
        }
        self.taken.push(changed);
        Ok((start, slack))
    }

    /// The line of the hunk's last anchor.
    fn anchor(&self, hunk: &Hunk, name: &str) -> Result<Option<usize>> {
        let mut found: Option<usize> = None;
        for anchor in &hunk.anchors {
            let find = |mut lines: Range<usize>| {
                let whole = lines
                    .clone()
                    .find(|&line| self.lines.body(line).trim() == *anchor);
                whole.or_else(|| lines.find(|&line| self.lines.body(line).contains(anchor)))
            };
            let from = found.map_or(self.cursor, |line| line + 1);
            // Two hunks may lie under one anchor, and hunks may come out of order.
            let line = find(from..self.lines.count())
                .or_else(|| find(0..from).filter(|_| found.is_none()));
            found =
                Some(line.ok_or_else(|| self.miss(format!("the `@@` line of {name}"), anchor))?);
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
    ) -> Result<(usize, Slack)> {
        let starts = (self.lines.count() + 1).saturating_sub(old.len());
        let fits = |start: usize, slack: Slack| {
            start < starts
                && old
                    .iter()
                    .zip(start..)
                    .all(|(wanted, line)| slack.admits(wanted, self.lines.slice(line..line + 1)))
        };
        let closest_fit = |start| {
            Slack::ALL
                .into_iter()
                .find(|&slack| fits(start, slack))
                .map(|slack| (start, slack))
        };
        let stated = expected.or(starts.checked_sub(1).filter(|_| hunk.at_end));
        if let Some(place) = stated
            .and_then(closest_fit)
            .filter(|&(_, slack)| slack <= Slack::LineEnd)
        {
            return Ok(place);
        }
        let floor = anchor.unwrap_or(0);
        for from in [self.cursor.max(floor), floor] {
            for slack in &Slack::ALL[1..] {
                let places: Vec<usize> = (from..starts)
                    .filter(|&start| fits(start, *slack))
                    .collect();
                // Without a position, the order of the hunks or an anchor must say which place is meant.
                let ordered =
                    from >= self.cursor && (anchor.is_some() || more_follow || self.cursor > 0);
                let start = match (&places[..], stated) {
                    ([], _) => continue,
                    (_, Some(stated)) => places
                        .iter()
                        .copied()
                        .min_by_key(|start| start.abs_diff(stated)),
                    ([only], None) => Some(*only),
                    ([first, ..], None) => ordered.then_some(*first),
                };
                return start.and_then(closest_fit).ok_or_else(|| {
                    let numbers: Vec<_> = places.iter().map(|start| start + 1).collect();
                    Error::ambiguous(
                        self.path,
                        name,
                        &numbers,
                        "add lines of context, or an `@@` anchor",
                    )
                });
            }
        }
        let wanted: Vec<_> = old.iter().map(|line| line.body()).collect();
        Err(self.miss(name.into(), &wanted.join("\n")))
    }

    fn miss(&self, what: String, wanted: &str) -> Error {
        Error::NoMatch {
            path: self.path.clone(),
            what,
            hint: closest::hint(self.path, self.text, wanted),
        }
    }

    /// One splice for each run of changed lines, so that context keeps the file's bytes.
    fn splices(&self, hunk: &Hunk, start: usize, slack: Slack) -> Vec<Splice> {
        let given: Vec<_> = hunk
            .lines
            .iter()
            .filter(|line| line.sign != Sign::Add)
            .map(HunkLine::body)
            .collect();
        let actual: Vec<_> = (start..start + given.len())
            .map(|line| self.lines.body(line))
            .collect();
        let reindent = Reindent::new(&given, &actual);
        let mut splices = Vec::new();
        let mut line = start;
        for run in hunk
            .lines
            .chunk_by(|a, b| (a.sign == Sign::Keep) == (b.sign == Sign::Keep))
        {
            let first = line;
            line += run.iter().filter(|line| line.sign != Sign::Add).count();
            if run[0].sign == Sign::Keep {
                continue;
            }
            let added = run
                .iter()
                .filter(|line| line.sign == Sign::Add)
                .map(HunkLine::verbatim);
            let new: String = match slack {
                Slack::Indentation => added
                    .zip(first - start..)
                    .map(|(text, near)| reindent.apply(&text, near))
                    .collect(),
                _ => added.collect(),
            };
            let range = self.lines.start(first)..self.lines.start(line);
            let states_end = hunk.lines.iter().any(|line| !line.has_newline);
            splices.push(self.fit_line_ends(Splice { range, new }, slack, states_end));
        }
        splices
    }

    /// A hunk that matched byte for byte is right about line ends; any other follows the file.
    fn fit_line_ends(
        &self,
        Splice { range, mut new }: Splice,
        slack: Slack,
        states_end: bool,
    ) -> Splice {
        if slack > Slack::Nothing {
            if !self.text.contains('\r') && !range.is_empty() {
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
