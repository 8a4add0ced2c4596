//! Records which segment, if any, holds the current index of each file.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use vfs::{Cursor, RelPath, View};

use super::backoff::Backoff;
use super::manifest::SegmentId;
use super::shard::{FileState, Member, Shard};
use super::snapshot::Snapshot;
use super::store::StoredSegment;
use crate::segment::Kind;

/// A few small changed files are cheaper to search than to index again after each edit.
const MAX_PENDING_FILES: usize = 24;
const MAX_PENDING_BYTES: u64 = 512 << 10;
/// With this much pending, as after a branch switch, the index reports that it is building.
const BUILDING_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Building,
    Ready,
    /// The root is too broad to crawl.
    Off,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub phase: Phase,
    pub files: usize,
    /// These files are not indexed yet, so every query searches them whole.
    pub pending_files: usize,
    pub bytes: u64,
    pub segments: usize,
    /// Says why the index could not be stored.
    pub problem: Option<String>,
}

/// Locates a file's document in the segments.
type Place = (SegmentId, u32);

#[derive(Default)]
pub(super) struct Catalog {
    /// Running queries share this snapshot's parts, which are copied on write.
    pub(super) current: Snapshot,
    places: HashMap<RelPath, Place>,
    pub(super) backoff: Backoff,
    /// A stored index is on its way, and is worth waiting for.
    pub(super) is_loading: bool,
    pub(super) is_built: bool,
    /// A large batch is under way. Its files are pending, but no longer due.
    pub(super) is_indexing_much: bool,
    /// The number of shards and their live bytes, when they were last recorded in the store.
    pub(super) recorded: (usize, u64),
    pub(super) problem: Option<String>,
}

impl Catalog {
    /// Applies the changes up to `view`, unless they are known.
    pub(super) fn advance(&mut self, view: &View) {
        self.drop_damaged_shards();
        if view.cursor() <= self.current.cursor {
            return;
        }
        let cursor = std::mem::replace(&mut self.current.cursor, view.cursor());
        if cursor == Cursor::default() {
            let files = view.files().map(|(path, it)| (path.clone(), it.into()));
            self.current.pending = Arc::new(files.collect());
            return self.places.reserve(self.current.pending.len());
        }
        let changes = view.changes_since(cursor);
        let changed: Vec<RelPath> = if changes.overflowed {
            tracing::info!("comparing the index with every file: the change log overflowed");
            let unindexed = self
                .current
                .pending
                .keys()
                .chain(self.current.unindexable.keys());
            let gone = (self.places.keys().chain(unindexed)).filter(|it| view.get(it).is_none());
            let other =
                (view.files()).filter(|(path, it)| self.state_of(path) != Some((*it).into()));
            gone.chain(other.map(|(path, _)| path)).cloned().collect()
        } else {
            changes.changes.into_iter().map(|(path, _)| path).collect()
        };
        for path in changed {
            self.forget(&path);
            if let Some(entry) = view.get(&path) {
                self.add_pending(path, entry.into());
            }
        }
    }

    fn drop_damaged_shards(&mut self) {
        let shards = self.current.shards.values();
        let damaged = shards.filter(|shard| shard.stored.is_damaged());
        let files = damaged
            .flat_map(Shard::live)
            .map(|it| (it.path.clone(), it.state));
        for (path, state) in Vec::from_iter(files) {
            self.forget(&path);
            self.add_pending(path, state);
        }
    }

    fn state_of(&self, path: &RelPath) -> Option<FileState> {
        let current = &self.current;
        match self.places.get(path) {
            Some((shard, document)) => current.shards.get(shard)?.state_of(*document, path),
            None => (current
                .pending
                .get(path)
                .or_else(|| current.unindexable.get(path)))
            .copied(),
        }
    }

    fn add_pending(&mut self, path: RelPath, state: FileState) {
        Arc::make_mut(&mut self.current.pending).insert(path, state);
    }

    /// Removes a file from the catalog, and a shard with its last live file.
    fn forget(&mut self, path: &RelPath) {
        let Some((id, document)) = self.places.remove(path) else {
            remove_shared(&mut self.current.pending, path);
            return remove_shared(&mut self.current.unindexable, path);
        };
        remove_shared(&mut self.current.unusual, path);
        let shards = Arc::make_mut(&mut self.current.shards);
        if let Some(shard) = shards.get_mut(&id) {
            shard.remove(document, path);
            if shard.live_files == 0 {
                shards.remove(&id);
            }
        }
    }

    /// Moves files to a segment, but for those that have changed since they were identified.
    pub(super) fn adopt(&mut self, stored: Arc<StoredSegment>, mut members: Vec<Member>) {
        members.retain(|member| {
            let is_current = self.state_of(&member.path) == Some(member.state);
            if is_current {
                self.forget(&member.path);
            }
            is_current
        });
        for Member { path, document, .. } in &members {
            self.places.insert(path.clone(), (stored.id, *document));
            let kind = stored.segment.documents[*document as usize].kind;
            if matches!(kind, Kind::Binary | Kind::NotUtf8) {
                Arc::make_mut(&mut self.current.unusual).insert(path.clone(), kind);
            }
        }
        let (id, shards) = (stored.id, Arc::make_mut(&mut self.current.shards));
        let earlier = shards.get(&id).into_iter().flat_map(Shard::live);
        members.extend(earlier.map(|it| Member::new(it.path.clone(), it.state, it.document)));
        shards.extend(Shard::new(stored, members).map(|shard| (id, shard)));
    }

    /// Gives up on a file until it changes.
    pub(super) fn mark_unindexable(&mut self, path: &RelPath, state: FileState) {
        if self.state_of(path) == Some(state) {
            self.forget(path);
            Arc::make_mut(&mut self.current.unindexable).insert(path.clone(), state);
        }
    }

    /// Yields the pending files, but for those that keep changing.
    fn due(&self) -> impl Iterator<Item = (&RelPath, &FileState)> {
        let pending = self.current.pending.iter();
        pending.filter(|(path, state)| self.backoff.is_due(path, &state.stamp))
    }

    /// Returns whether more files are pending than edits leave, as in the middle of a branch switch.
    pub(super) fn is_behind(&self) -> bool {
        self.current.pending.len() > MAX_PENDING_FILES
    }

    pub(super) fn has_much_due(&self) -> bool {
        self.has_due_bytes(BUILDING_BYTES)
    }

    fn has_due_bytes(&self, bytes: u64) -> bool {
        let mut total = 0;
        self.due().any(|(_, state)| {
            total += state.stamp.size;
            total >= bytes
        })
    }

    /// Notes that these files are about to be indexed.
    pub(super) fn begin_indexing<'a>(
        &mut self,
        files: impl Iterator<Item = (&'a RelPath, &'a FileState)>,
    ) {
        // Of the files that were there at the start, only large ones are worth remembering.
        let may_be_a_log = |it: &FileState| it.changed_at > 0 || it.stamp.size >= MAX_PENDING_BYTES;
        let logs = files.filter(|(_, state)| may_be_a_log(state));
        self.backoff.record(logs.map(|(path, _)| path));
    }

    /// Counts the shards and their live bytes.
    pub(super) fn extent(&self) -> (usize, u64) {
        let shards = &self.current.shards;
        (shards.len(), shards.values().map(|it| it.live_bytes).sum())
    }

    pub(super) fn needs_work(&self) -> bool {
        let (shards, live_bytes) = self.extent();
        self.due().nth(MAX_PENDING_FILES).is_some()
            || self.has_due_bytes(MAX_PENDING_BYTES)
            || shards < self.recorded.0
            || live_bytes < self.recorded.1 / 2
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.places.capacity() * size_of::<(RelPath, Place)>()
            + self.places.keys().map(RelPath::heap_bytes).sum::<usize>()
            + self
                .current
                .shards
                .values()
                .map(Shard::heap_bytes)
                .sum::<usize>()
            + self.current.pending.len() * size_of::<(RelPath, FileState)>()
    }

    pub(super) fn status(&self) -> Status {
        let (shards, pending) = (&self.current.shards, &self.current.pending);
        Status {
            phase: if self.is_built && !self.is_indexing_much && !self.has_much_due() {
                Phase::Ready
            } else {
                Phase::Building
            },
            files: self.places.len() + self.current.unindexable.len() + pending.len(),
            pending_files: pending.len(),
            bytes: shards.values().map(|it| it.stored.segment.size()).sum(),
            segments: shards.len(),
            problem: self.problem.clone(),
        }
    }
}

/// Copies a map that a query shares only if the path is in it.
fn remove_shared<T: Clone>(map: &mut Arc<BTreeMap<RelPath, T>>, path: &RelPath) {
    if Arc::get_mut(map).is_some() || map.contains_key(path) {
        Arc::make_mut(map).remove(path);
    }
}
