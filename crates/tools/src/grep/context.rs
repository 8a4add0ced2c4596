//! The lines around a file's hits.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use syntax::Lines;
use vfs::{Location, PagedFile};
use workspace::Request;

use crate::Memory;

pub(super) enum Context<'a> {
    Loaded(Lines<'a>),
    /// The file is large, so each line is read when it is asked for.
    OnDisk(&'a Mutex<PagedFile>),
}

impl Context<'_> {
    /// Returns a line without its line end, or `None` if it cannot be read.
    pub fn get(&self, line: usize) -> Option<Cow<'_, str>> {
        match self {
            Self::Loaded(lines) => Some(lines.get(line).into()),
            Self::OnDisk(file) => file.lock().line(line).map(Cow::Owned),
        }
    }

    /// Returns `line`, or the number of the last line if the file ends before it.
    pub fn clamp(&self, line: usize) -> usize {
        match self {
            Self::Loaded(lines) => lines.count().min(line),
            Self::OnDisk(file) => file.lock().clamp(line).unwrap_or(line),
        }
    }

    pub fn record_shown(
        &self,
        request: &Request,
        memory: &Memory,
        file: Option<&Location>,
        shown: Vec<RangeInclusive<usize>>,
    ) {
        if let Self::Loaded(lines) = self {
            return memory.record_shown(request, file, lines, lines.count(), shown);
        }
        for line in shown.into_iter().flatten() {
            if let Some(text) = self.get(line).map(|it| it.into_owned() + "\n") {
                let text = Lines::new(&text).below(line - 1);
                memory.record_shown(request, file, &text, usize::MAX, vec![line..=line]);
            }
        }
    }
}
