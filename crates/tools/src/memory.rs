//! What is remembered of one agent between its calls.

use std::collections::{HashSet, VecDeque};
use std::ops::RangeInclusive;

use exec::Position;
use parking_lot::Mutex;
use syntax::Lines;
use vfs::{Cursor, Location, RelPath};
use workspace::Request;

use crate::failed_batches::FailedBatches;
use crate::seen::Seen;

/// A job that is forgotten is reported from its start again.
const MAX_JOB_POSITIONS: usize = 200;

#[derive(Default)]
pub struct Memory {
    pub(crate) seen: Seen,
    pub(crate) failed_batches: Mutex<FailedBatches>,
    /// `changes:` goes on from here. It is `None` if only an earlier daemon knew the place.
    pub changes: Mutex<Option<Cursor>>,
    /// A list of changes that was cut. Its later pages come from here, so that no row is missed.
    pub(crate) unfinished_changes: Mutex<Option<PathList>>,
    /// The instruction files that each of the session's agents has been given.
    pub(crate) instructions: Mutex<HashSet<(Option<String>, RelPath)>>,
    /// How much of a job's output each agent has been told of, with the latest reply last.
    job_positions: Mutex<VecDeque<(Option<String>, String, Position)>>,
}

/// What a glob or `changes:` gives.
#[derive(Clone)]
pub(crate) struct PathList {
    pub header: String,
    pub rows: Vec<String>,
    /// `changes:` goes on from here once the caller has seen the last row.
    pub next_cursor: Option<Cursor>,
}

impl Memory {
    /// Returns the memory that the shown lines take.
    pub fn shown_bytes(&self) -> u64 {
        self.seen.bytes()
    }

    /// Returns where this agent's last reply about the job ended.
    pub(crate) fn job_position(&self, request: &Request, job: &str) -> Position {
        let positions = self.job_positions.lock();
        let known = positions
            .iter()
            .find(|it| it.0 == request.agent && it.1 == job);
        known.map(|it| it.2.clone()).unwrap_or_default()
    }

    pub(crate) fn set_job_position(&self, request: &Request, job: String, position: Position) {
        let mut positions = self.job_positions.lock();
        positions.retain(|it| it.0 != request.agent || it.1 != job);
        if positions.len() == MAX_JOB_POSITIONS {
            positions.pop_front();
        }
        positions.push_back((request.agent.clone(), job, position));
    }

    /// Records that these `lines` of `text` were shown, which lets the agent replace them later.
    pub(crate) fn record_shown(
        &self,
        request: &Request,
        location: Option<&Location>,
        text: &Lines,
        total_lines: usize,
        lines: Vec<RangeInclusive<usize>>,
    ) {
        let is_guarded = !request.caller.command_line && !request.caller.read_only;
        if let Some(location) = location.filter(|_| is_guarded) {
            self.seen.record(location, text, total_lines, lines);
        }
    }
}
