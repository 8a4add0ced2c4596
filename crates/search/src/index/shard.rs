//! Ties a segment's documents to the files of this worktree that have their contents.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use vfs::{FileEntry, RelPath, Retain, Scope, ScopeSource, Stamp};

use super::store::StoredSegment;
use crate::confirm::{Extent, Task};
use crate::pattern::Pattern;
use crate::plan::Plan;
use crate::segment::{Block, Document, Kind};

/// A mapping and its page faults cost about as much as this many reads, so it waits for them.
const READS_BEFORE_MAPPING: u8 = 3;

/// Two equal states of a file have the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FileState {
    pub(super) stamp: Stamp,
    pub(super) changed_at: u64,
}

impl From<&FileEntry> for FileState {
    fn from(entry: &FileEntry) -> Self {
        Self {
            stamp: entry.stamp,
            changed_at: entry.changed_at,
        }
    }
}

/// A file that had the content of a document while it was in this state.
pub(super) struct Member {
    pub(super) path: RelPath,
    pub(super) state: FileState,
    pub(super) document: u32,
    /// Counts the queries that have read the file, until it is worth mapping.
    reads: AtomicU8,
}

impl Member {
    pub(super) fn new(path: RelPath, state: FileState, document: u32) -> Self {
        Self {
            path,
            state,
            document,
            reads: 0.into(),
        }
    }

    /// Counts a read, and says whether it is to map the file.
    fn note_read(&self) -> Retain {
        let next = |reads| (reads < READS_BEFORE_MAPPING).then_some(reads + 1);
        match self.reads.fetch_update(Relaxed, Relaxed, next) {
            Ok(_) => Retain::No,
            Err(_) => Retain::Yes,
        }
    }
}

#[derive(Clone)]
pub(super) struct Shard {
    pub(super) stored: Arc<StoredSegment>,
    /// The members are ordered by document, and then by path.
    members: Arc<[Member]>,
    /// Holds the index of each document's first member, and then the number of members.
    starts: Arc<[u32]>,
    /// A member is live until its file changes.
    is_live: Arc<[bool]>,
    /// Every member's path lies in this range.
    paths: RangeInclusive<RelPath>,
    pub(super) live_files: usize,
    pub(super) live_bytes: u64,
}

impl Shard {
    /// Returns `None` if there are no members.
    pub(super) fn new(stored: Arc<StoredSegment>, mut members: Vec<Member>) -> Option<Self> {
        members.sort_by(|a, b| (a.document, &a.path).cmp(&(b.document, &b.path)));
        let paths = members.iter().map(|it| &it.path);
        let mut start = 0;
        let start_of = |document: usize| {
            let rest = members[start..].iter();
            start += rest
                .take_while(|it| (it.document as usize) < document)
                .count();
            start as u32
        };
        Some(Self {
            starts: (0..=stored.segment.documents.len()).map(start_of).collect(),
            stored,
            is_live: vec![true; members.len()].into(),
            paths: paths.clone().min()?.clone()..=paths.max()?.clone(),
            live_files: members.len(),
            live_bytes: members.iter().map(|it| it.state.stamp.size).sum(),
            members: members.into(),
        })
    }

    fn range_of(&self, document: u32) -> Range<usize> {
        self.starts[document as usize] as usize..self.starts[document as usize + 1] as usize
    }

    fn position(&self, document: u32, path: &RelPath) -> Option<usize> {
        let range = self.range_of(document);
        let found = self.members[range.clone()].binary_search_by(|it| it.path.cmp(path));
        Some(range.start + found.ok()?)
    }

    pub(super) fn state_of(&self, document: u32, path: &RelPath) -> Option<FileState> {
        Some(self.members[self.position(document, path)?].state)
    }

    /// The member must be live.
    pub(super) fn remove(&mut self, document: u32, path: &RelPath) {
        if let Some(position) = self.position(document, path) {
            Arc::make_mut(&mut self.is_live)[position] = false;
            self.live_files -= 1;
            self.live_bytes -= self.members[position].state.stamp.size;
        }
    }

    pub(super) fn live(&self) -> impl Iterator<Item = &Member> {
        self.live_in(0..self.members.len())
    }

    fn live_in(&self, range: Range<usize>) -> impl Iterator<Item = &Member> {
        let live = range.filter(|&index| self.is_live[index]);
        live.map(|index| &self.members[index])
    }

    pub(super) fn document_of(&self, member: &Member) -> &Document {
        &self.stored.segment.documents[member.document as usize]
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.members.len() * (size_of::<Member>() + 1)
            + self.starts.len() * (size_of::<Document>() + size_of::<u32>())
    }

    /// Returns the files in `scope` that the segment cannot rule out, with their blocks.
    pub(super) fn candidates<'a>(&'a self, pattern: &Pattern, scope: &Scope) -> Vec<Task<'a>> {
        let is_wanted = |member: &&Member| scope.contains(&member.path);
        let task = |member: &'a Member, extent, retain| Task {
            path: &member.path,
            stamp: member.state.stamp,
            extent,
            retain,
        };
        let is_selective = pattern.plan != Plan::Anything;
        let select = || self.stored.select(&pattern.plan, pattern.multiline);
        let Some(blocks) = is_selective.then(select).flatten() else {
            let texts = self
                .live()
                .filter(|it| self.document_of(it).kind != Kind::Binary);
            // A full scan would only churn the cache of mappings.
            let whole = |it| task(it, Extent::Text, Retain::No);
            return texts.filter(is_wanted).map(whole).collect();
        };
        let mut tasks = Vec::new();
        for blocks in blocks.chunk_by(|a, b| a.document == b.document) {
            for member in self
                .live_in(self.range_of(blocks[0].document))
                .filter(is_wanted)
            {
                let extent = if pattern.multiline || self.document_of(member).kind == Kind::Utf16 {
                    Extent::Text
                } else {
                    joined(blocks)
                };
                tasks.push(task(member, extent, member.note_read()));
            }
        }
        tasks
    }

    pub(super) fn may_overlap(&self, scope: &Scope) -> bool {
        let ScopeSource::Listed(_, folder) = &scope.source else {
            return true;
        };
        let (first, last) = (self.paths.start(), self.paths.end());
        first.is_within(folder) || (first..=last).contains(&&folder.with_slash())
    }
}

/// Merges adjacent blocks, so that they are read as one.
fn joined(blocks: &[Block]) -> Extent {
    let runs = blocks.chunk_by(|a, b| a.end == b.start);
    let bytes = |run: &[Block]| run[0].start as usize..run[run.len() - 1].end as usize;
    let (ranges, first_lines) = runs.map(|run| (bytes(run), run[0].first_line)).unzip();
    Extent::Blocks(ranges, first_lines)
}
