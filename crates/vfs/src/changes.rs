//! The change log: which paths changed, in order, and whether each existed before.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::str::FromStr;

use crate::RelPath;

const MAX_RECORDS: usize = 1 << 17;

/// A point in one daemon's change log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cursor {
    /// The epoch is random, so that an earlier daemon's cursor is recognised. A log's is never 0.
    epoch: u64,
    position: u64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}:{}", self.epoch, self.position)
    }
}

impl FromStr for Cursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (epoch, position) = text.split_once(':').ok_or(())?;
        Ok(Self {
            epoch: u64::from_str_radix(epoch, 16).map_err(drop)?,
            position: position.parse().map_err(drop)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Modified,
    Removed,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Modified => "modified",
            Self::Removed => "removed",
        }
    }
}

#[derive(Debug, Default)]
pub struct Changes {
    /// Each changed file is listed once, in path order. A file that came and went is left out.
    pub changes: Vec<(RelPath, ChangeKind)>,
    /// The log does not reach back to the cursor, and `changes` is empty.
    pub overflowed: bool,
}

#[derive(Clone)]
pub(crate) struct ChangeLog {
    end: Cursor,
    /// Each changed path comes with whether it existed before the change.
    records: VecDeque<(RelPath, bool)>,
}

impl ChangeLog {
    pub(crate) fn new() -> Self {
        Self {
            end: Cursor {
                epoch: fastrand::u64(1..),
                position: 0,
            },
            records: VecDeque::new(),
        }
    }

    pub(crate) fn cursor(&self) -> Cursor {
        self.end
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let paths = self.records.iter().map(|(path, _)| path.heap_bytes());
        self.records.capacity() * size_of::<(RelPath, bool)>() + paths.sum::<usize>()
    }

    /// Returns the position just after this change.
    pub(crate) fn record(&mut self, path: RelPath, existed: bool) -> u64 {
        if self.records.len() == MAX_RECORDS {
            self.records.pop_front();
        }
        self.records.push_back((path, existed));
        self.end.position += 1;
        self.end.position
    }

    pub(crate) fn since(&self, cursor: Cursor, exists: impl Fn(&RelPath) -> bool) -> Changes {
        let behind = self.end.position.checked_sub(cursor.position);
        let first = behind.and_then(|behind| self.records.len().checked_sub(behind as usize));
        let Some(first) = first.filter(|_| cursor.epoch == self.end.epoch) else {
            return Changes {
                changes: Vec::new(),
                overflowed: true,
            };
        };
        let mut existed_then = BTreeMap::new();
        for (path, existed) in self.records.range(first..) {
            existed_then.entry(path).or_insert(*existed);
        }
        let changes = existed_then.into_iter().filter_map(|(path, existed)| {
            let kind = match (existed, exists(path)) {
                (true, true) => ChangeKind::Modified,
                (true, false) => ChangeKind::Removed,
                (false, true) => ChangeKind::Created,
                (false, false) => return None,
            };
            Some((path.clone(), kind))
        });
        Changes {
            changes: changes.collect(),
            overflowed: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_that_the_log_no_longer_reaches_is_overflowed() {
        let mut log = ChangeLog::new();
        let start = log.cursor();
        for _ in 0..MAX_RECORDS {
            log.record("a".into(), true);
        }
        assert_eq!(
            log.since(start, |_| true).changes,
            [("a".into(), ChangeKind::Modified)]
        );
        log.record("a".into(), true);
        assert!(log.since(start, |_| true).overflowed);
    }
}
