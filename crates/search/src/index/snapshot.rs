//! The index at one point of the change log, and the candidates that it gives a query.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use vfs::{Cursor, FileEntry, RelPath, Retain, Scope, ScopeSource, Stamp};

use super::store::StoredSegment;
use crate::Pattern;
use crate::confirm::{Extent, Task};
use crate::counts::Note;
use crate::plan::Plan;
use crate::segment::{Block, Document, Kind};

/// Pairs a segment with the record of which of its documents are live, that is, unchanged.
#[derive(Clone)]
pub(super) struct Shard {
    pub(super) stored: Arc<StoredSegment>,
    pub(super) is_live: Arc<[bool]>,
    pub(super) live_files: usize,
    pub(super) live_bytes: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(crate) cursor: Cursor,
    pub(super) shards: Arc<BTreeMap<u64, Shard>>,
    pub(super) pending: Arc<BTreeMap<RelPath, FileEntry>>,
    /// Lists the live documents that are binary, not UTF-8 or unindexed.
    pub(super) unusual: Arc<BTreeMap<RelPath, (Kind, Stamp)>>,
}

impl Snapshot {
    /// Returns the files and blocks in `scope` that the index cannot rule out.
    pub(crate) fn candidates(&self, pattern: &Pattern, scope: &Scope) -> Vec<Task<'_>> {
        if pattern.plan == Plan::Anything {
            tracing::debug!(
                "searching every file: the pattern has no literal that the index can use"
            );
        }
        let pending = self.pending.iter().map(|(path, entry)| (path, entry.stamp));
        let unindexed = self
            .unusual
            .iter()
            .filter(|(_, (kind, _))| *kind == Kind::Unindexed)
            .map(|(path, (_, stamp))| (path, *stamp));
        let mut tasks: Vec<_> = unindexed
            .chain(pending)
            .filter(|(path, _)| scope.contains(path))
            .map(|(path, stamp)| Task::whole(path, stamp))
            .collect();
        for shard in self.shards.values() {
            shard.add_candidates(pattern, scope, &mut tasks);
        }
        tasks
    }

    /// Yields the notes that the index has recorded, so that a query need not open those files.
    pub(crate) fn notes(
        &self,
        pattern: &Pattern,
        scope: &Scope,
    ) -> impl Iterator<Item = (RelPath, Note)> {
        self.unusual.iter().filter_map(move |(path, (kind, _))| {
            let note = match kind {
                Kind::Binary => Note::Binary,
                Kind::NotUtf8 if !pattern.is_ascii => Note::NotUtf8,
                _ => return None,
            };
            scope.contains(path).then(|| (path.clone(), note))
        })
    }
}

impl Shard {
    pub(super) fn is_mostly_dead(&self) -> bool {
        self.live_files * 2 < self.is_live.len() || self.live_bytes * 2 < self.stored.source_bytes
    }

    fn add_candidates<'a>(&'a self, pattern: &Pattern, scope: &Scope, tasks: &mut Vec<Task<'a>>) {
        let documents = &self.stored.segment.documents;
        if !self.may_overlap(scope) {
            return;
        }
        let is_wanted =
            |index: usize| self.is_live[index] && scope.contains(&documents[index].path);
        let task = |document: &'a Document, extent, retain| Task {
            path: &document.path,
            stamp: document.stamp,
            extent,
            retain,
        };
        let is_selective = pattern.plan != Plan::Anything;
        let select = || self.stored.select(&pattern.plan, pattern.multiline);
        let Some(blocks) = is_selective.then(select).flatten() else {
            // A full scan would only churn the cache of mappings.
            let all = documents.iter().enumerate().filter(|(index, document)| {
                !matches!(document.kind, Kind::Binary | Kind::Unindexed) && is_wanted(*index)
            });
            return tasks.extend(all.map(|(_, document)| task(document, Extent::Text, Retain::No)));
        };
        for blocks in blocks
            .chunk_by(|a, b| a.document == b.document)
            .filter(|blocks| is_wanted(blocks[0].document as usize))
        {
            let document = &documents[blocks[0].document as usize];
            let extent = if pattern.multiline || document.kind == Kind::Utf16 {
                Extent::Text
            } else {
                joined(blocks)
            };
            let was_read = document.was_read.load(Relaxed) || document.was_read.swap(true, Relaxed);
            let retain = if was_read { Retain::Yes } else { Retain::No };
            tasks.push(task(document, extent, retain));
        }
    }

    /// Returns whether any document lies in the scope's folder. Documents are ordered by path.
    fn may_overlap(&self, scope: &Scope) -> bool {
        let ScopeSource::Listed(_, folder) = &scope.source else {
            return true;
        };
        if folder.is_root() {
            return true;
        }
        let (documents, prefix) = (&self.stored.segment.documents, folder.with_slash());
        let first = documents.get(documents.partition_point(|document| document.path < prefix));
        first.is_some_and(|document| document.path.is_within(folder))
    }
}

/// Merges adjacent blocks, so that they are read as one.
fn joined(blocks: &[Block]) -> Extent {
    let runs = blocks.chunk_by(|a, b| a.end == b.start);
    let bytes = |run: &[Block]| run[0].start as usize..run[run.len() - 1].end as usize;
    let (ranges, first_lines) = runs.map(|run| (bytes(run), run[0].first_line)).unzip();
    Extent::Blocks(ranges, first_lines)
}
