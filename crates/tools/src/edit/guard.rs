//! Keeps an agent from replacing lines that it has not seen.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;

use edit::{Action, Error, LineIndex, Outcome, Part, Result, Side};
use vfs::Location;
use workspace::{Change, Request};

use crate::listing::line_span;
use crate::seen::{Named, OwnEdit, Seen, Verdict};

const MAX_NOTES: usize = 6;

pub(super) struct Guard<'a> {
    request: &'a Request<'a>,
    seen: &'a Seen,
    /// A note for each range that was named by numbers which the agent's own last edit had moved.
    pub renumbered: RefCell<Vec<String>>,
}

impl<'a> Guard<'a> {
    pub fn new(request: &'a Request<'a>, seen: &'a Seen) -> Self {
        Self {
            request,
            seen,
            renumbered: RefCell::default(),
        }
    }

    pub fn check(
        &self,
        file: &Location,
        all: &LineIndex,
        part: &Part,
        lines: Range<usize>,
        inserts: Option<Side>,
    ) -> Result<()> {
        let path = self.request.show(&file.path);
        let (named, target) = match part {
            Part::Whole => (Named::WholeFile, path.clone()),
            Part::Lines(_) => (
                Named::ByNumber,
                format!("{path}:{}", line_span(lines.start + 1..=lines.end)),
            ),
            Part::Symbol(name) => (Named::ByContent, format!("{path}#{name}")),
        };
        let refusal = match self.seen.check(file, all, lines.clone(), named) {
            Verdict::Seen => return Ok(()),
            // An insertion destroys nothing, so only numbers that are known to be stale stop it.
            Verdict::Unseen(_) if inserts.is_some() => return Ok(()),
            Verdict::Renumbered => {
                let quote = |index| all.body(index).trim().chars().take(60).collect::<String>();
                let mut note = format!("{target} was `{}`", quote(lines.start));
                if lines.len() > 1 {
                    note += &format!(" to `{}`", quote(lines.end - 1));
                }
                note += ", as numbered after your last edit";
                // A call that is planned again asks about the same ranges.
                let mut notes = self.renumbered.borrow_mut();
                if notes.len() < MAX_NOTES && !notes.contains(&note) {
                    notes.push(note);
                }
                return Ok(());
            }
            Verdict::Unseen(unseen) => format!(
                "{target} has lines that you have not been shown; read {path}:{} first, or quote the text as `old`",
                line_span(unseen)
            ),
            Verdict::Changed(excerpt) => {
                format!(
                    "{target} changed since you read it; read it again, or quote the text as `old`. What changed:{excerpt}"
                )
            }
        };
        Err(Error::Conflict(refusal.into()))
    }

    /// Carries what the agent has seen through its own change. An undo has no `change`.
    pub fn follow(&self, change: Option<Change>, outcome: &Outcome) {
        let lines: Vec<&str> = match change {
            Some(Change::Items(items)) => items
                .iter()
                .filter_map(|item| item.new.as_deref())
                .flat_map(str::lines)
                .collect(),
            Some(Change::Patch(patch)) => patch
                .lines()
                .filter_map(|it| it.strip_prefix('+'))
                .collect(),
            None => Vec::new(),
        };
        let written: HashSet<_> = lines.into_iter().map(str::trim).collect();
        let cells = outcome
            .files
            .iter()
            .filter_map(|it| self.request.edited_cells(it));
        let mut cells = Vec::from_iter(cells.flat_map(|it| it.cells));
        // A cell that moves takes what was seen of it along, before a new one takes its number.
        cells.sort_by_key(|it| it.before.is_none());
        let edits = outcome.files.iter().chain(&cells).filter_map(|file| {
            Some(OwnEdit {
                source: match &file.action {
                    Action::MovedFrom(source) => source,
                    _ => &file.location,
                },
                file: &file.location,
                before: file.before.as_deref().unwrap_or_default(),
                after: file.after.as_deref()?,
            })
        });
        self.seen
            .follow_edits(edits, |line| written.contains(line.trim()));
    }
}
