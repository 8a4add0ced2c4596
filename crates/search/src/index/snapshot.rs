//! The index at one point of the change log, and the candidates that it gives a query.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use vfs::{Cursor, FileEntry, RelPath, Retain, Scope, Source, Stamp};

use super::store::Stored;
use crate::Pattern;
use crate::confirm::{Extent, Task};
use crate::found::Note;
use crate::plan::Plan;
use crate::segment::{Block, Document, Kind};

/// A segment, and which of its documents still hold.
#[derive(Clone)]
pub(super) struct Shard {
    pub(super) stored: Arc<Stored>,
    pub(super) is_live: Arc<[bool]>,
    pub(super) live_files: usize,
    pub(super) live_bytes: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(super) cursor: Cursor,
    pub(super) shards: Arc<BTreeMap<u64, Shard>>,
    pub(super) pending: Arc<BTreeMap<RelPath, FileEntry>>,
    /// The live documents that are binary, not UTF-8 or unindexed.
    pub(super) unusual: Arc<BTreeMap<RelPath, (Kind, Stamp)>>,
}

impl Snapshot {
    pub(crate) fn cursor(&self) -> Cursor {
        self.cursor
    }

    pub(crate) fn candidates(&self, pattern: &Pattern, scope: &Scope) -> Vec<Task<'_>> {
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

    /// What the index knows of files that a query does not open.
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
        let Some(blocks) = (pattern.plan != Plan::Anything)
            .then(|| self.stored.select(&pattern.plan, pattern.multiline))
            .flatten()
        else {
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
            let retain = if document.was_read.load(Relaxed) || document.was_read.swap(true, Relaxed)
            {
                Retain::Yes
            } else {
                Retain::No
            };
            tasks.push(task(document, extent, retain));
        }
    }

    /// Documents are in path order, so one look tells whether any lies in the scope's folder.
    fn may_overlap(&self, scope: &Scope) -> bool {
        let Source::Listed(_, folder) = &scope.source else {
            return true;
        };
        folder.is_root() || {
            let (documents, prefix) = (
                &self.stored.segment.documents,
                [folder.as_bytes(), b"/"].concat(),
            );
            let first =
                documents.partition_point(|document| document.path.as_bytes() < &prefix[..]);
            documents
                .get(first)
                .is_some_and(|document| document.path.is_within(folder))
        }
    }
}

/// Adjacent blocks are read as one.
fn joined(blocks: &[Block]) -> Extent {
    let runs = blocks.chunk_by(|a, b| a.end == b.start);
    let (ranges, first_lines) = runs
        .map(|run| {
            (
                run[0].start as usize..run[run.len() - 1].end as usize,
                run[0].first_line,
            )
        })
        .unzip();
    Extent::Blocks(ranges, first_lines)
}
