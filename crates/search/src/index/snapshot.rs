//! The index at one point of the change log, and the candidates that it gives a query.

use std::collections::BTreeMap;
use std::sync::Arc;

use vfs::{Cursor, RelPath, Scope};

use super::manifest::SegmentId;
use super::shard::{FileState, Shard};
use crate::confirm::Task;
use crate::counts::Note;
use crate::pattern::Pattern;
use crate::plan::Plan;
use crate::segment::Kind;

/// Consulting fewer segments than this does not repay waking a thread.
const SHARDS_PER_THREAD: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(crate) cursor: Cursor,
    pub(super) shards: Arc<BTreeMap<SegmentId, Shard>>,
    pub(super) pending: Arc<BTreeMap<RelPath, FileState>>,
    /// These files are too large to index or unreadable, so every query tries them.
    pub(super) unindexable: Arc<BTreeMap<RelPath, FileState>>,
    /// Lists the indexed files that are binary or not UTF-8.
    pub(super) unusual: Arc<BTreeMap<RelPath, Kind>>,
}

impl Snapshot {
    /// Returns the files and blocks in `scope` that the index cannot rule out.
    pub(crate) fn candidates<'a>(&'a self, pattern: &Pattern, scope: &Scope) -> Vec<Task<'a>> {
        if pattern.plan == Plan::Anything {
            tracing::debug!(
                "searching every file: the pattern has no literal that the index can use"
            );
        }
        let mut tasks: Vec<_> = (self.unindexable.iter().chain(self.pending.iter()))
            .filter(|(path, _)| scope.contains(path))
            .map(|(path, state)| Task::whole(path, state.stamp))
            .collect();
        let shards = Vec::from_iter(self.shards.values().filter(|it| it.may_overlap(scope)));
        let of_shard = |(): &mut (), shard: &&'a Shard| shard.candidates(pattern, scope);
        let threads = shards.len() / SHARDS_PER_THREAD;
        for mut found in parallel::map_with(&shards, threads, || (), of_shard) {
            tasks.append(&mut found);
        }
        tasks
    }

    /// Yields the notes that the index has recorded, so that a query need not open those files.
    pub(crate) fn notes(
        &self,
        pattern: &Pattern,
        scope: &Scope,
    ) -> impl Iterator<Item = (RelPath, Note)> {
        self.unusual.iter().filter_map(move |(path, kind)| {
            let note = match kind {
                Kind::Binary => Note::Binary,
                Kind::NotUtf8 if !pattern.is_ascii => Note::NotUtf8,
                _ => return None,
            };
            scope.contains(path).then(|| (path.clone(), note))
        })
    }
}
