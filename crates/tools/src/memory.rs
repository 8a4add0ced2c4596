//! What is remembered of one agent between its calls.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use syntax::Lines;
use vfs::{Cursor, Location, RelPath};
use workspace::Request;

use crate::seen::Seen;

#[derive(Default)]
pub struct Memory {
    pub(crate) seen: Seen,
    /// `changes:` goes on from here. It is `None` if only an earlier daemon knew the place.
    pub changes: Mutex<Option<Cursor>>,
    /// A list of changes that was cut. Its later pages come from here, so that no row is missed.
    pub(crate) unfinished_changes: Mutex<Option<PathList>>,
    /// The instruction files that each of the session's agents has been given.
    pub(crate) instructions: Mutex<HashSet<(Option<String>, RelPath)>>,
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
