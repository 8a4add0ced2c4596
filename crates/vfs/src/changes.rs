//! The change log: which paths changed, in order, and whether each existed before.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::RelPath;

const MAX_RECORDS: usize = 1 << 17;
const CHUNK_RECORDS: usize = 256;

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
    /// Every chunk but the last is full. A copy of the log shares them, since one is made whenever
    /// a file changes under a reader.
    chunks: VecDeque<Arc<Vec<Record>>>,
}

/// A changed path, and whether it existed before the change.
type Record = (RelPath, bool);

impl ChangeLog {
    pub(crate) fn new() -> Self {
        Self {
            end: Cursor {
                epoch: fastrand::u64(1..),
                position: 0,
            },
            chunks: VecDeque::new(),
        }
    }

    pub(crate) fn cursor(&self) -> Cursor {
        self.end
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let size = |(path, _): &Record| size_of::<Record>() + path.heap_bytes();
        self.chunks.iter().flat_map(|it| it.iter()).map(size).sum()
    }

    /// Returns the position just after this change.
    pub(crate) fn record(&mut self, path: RelPath, existed: bool) -> u64 {
        match self.chunks.back_mut().filter(|it| it.len() < CHUNK_RECORDS) {
            Some(last) => Arc::make_mut(last).push((path, existed)),
            None => self.chunks.push_back(Arc::new(vec![(path, existed)])),
        }
        if self.chunks.len() > MAX_RECORDS / CHUNK_RECORDS + 1 {
            self.chunks.pop_front();
        }
        self.end.position += 1;
        self.end.position
    }

    /// `is_skipped` is asked of each record, with the cursor just after it.
    pub(crate) fn since(
        &self,
        cursor: Cursor,
        exists: impl Fn(&RelPath) -> bool,
        is_skipped: impl Fn(&RelPath, Cursor) -> bool,
    ) -> Changes {
        let behind = self.end.position.checked_sub(cursor.position);
        let is_in_reach = |it: &u64| *it <= MAX_RECORDS as u64 && cursor.epoch == self.end.epoch;
        let Some(behind) = behind.filter(is_in_reach) else {
            return Changes {
                changes: Vec::new(),
                overflowed: true,
            };
        };
        let mut existed_then = BTreeMap::new();
        let newest_first = self.chunks.iter().rev().flat_map(|it| it.iter().rev());
        for (age, (path, existed)) in (0..behind).zip(newest_first) {
            let position = self.end.position - age;
            if !is_skipped(path, Cursor { position, ..cursor }) {
                existed_then.insert(path, *existed);
            }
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
            log.since(start, |_| true, |_, _| false).changes,
            [("a".into(), ChangeKind::Modified)]
        );
        log.record("a".into(), true);
        assert!(log.since(start, |_| true, |_, _| false).overflowed);
    }

    #[test]
    fn a_full_log_keeps_its_oldest_record_in_reach_and_a_copy_stays_as_it_was() {
        let mut log = ChangeLog::new();
        for _ in 0..CHUNK_RECORDS * 2 - 1 {
            log.record("earlier".into(), true);
        }
        let start = log.cursor();
        log.record("a".into(), false);
        let copy = log.clone();
        for _ in 1..MAX_RECORDS {
            log.record("a".into(), true);
        }
        for log in [log, copy] {
            let changes = log.since(start, |_| true, |_, _| false).changes;
            assert_eq!(changes, [("a".into(), ChangeKind::Created)]);
        }
    }
}
