//! Remembers the files that jobs wrote without changing them.

use std::collections::{HashSet, VecDeque};

use parking_lot::Mutex;
use vfs::{Changes, Cursor, RelPath, View};

/// Past these limits the oldest jobs are forgotten, and their files count as modified again.
const MAX_JOBS: usize = 64;
const MAX_PATHS: usize = 1 << 17;

/// The files that a job wrote between two cursors, and left as it had found them.
struct Rewrite {
    start: Cursor,
    end: Cursor,
    paths: HashSet<RelPath>,
}

#[derive(Default)]
pub(crate) struct Rewrites(Mutex<VecDeque<Rewrite>>);

impl Rewrites {
    pub fn add(&self, start: Cursor, end: Cursor, paths: HashSet<RelPath>) {
        let mut rewrites = self.0.lock();
        rewrites.extend((!paths.is_empty()).then_some(Rewrite { start, end, paths }));
        while rewrites.len() > MAX_JOBS
            || rewrites.iter().map(|it| it.paths.len()).sum::<usize>() > MAX_PATHS
        {
            rewrites.pop_front();
        }
    }

    /// Lists the changes that follow `since`, less those that a job itself took back.
    pub fn net_changes(&self, view: &View, since: Cursor) -> Changes {
        let rewrites = self.0.lock();
        view.changes_except(since, |path, at| {
            let mut later = rewrites.iter().filter(|it| since <= it.start);
            later.any(|it| it.start < at && at <= it.end && it.paths.contains(path))
        })
    }
}
