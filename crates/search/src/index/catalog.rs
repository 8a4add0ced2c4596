//! Records which segment, if any, holds the current index of each file.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use vfs::{Cursor, FileEntry, RelPath, View};

use super::backoff::Backoff;
use super::snapshot::{Shard, Snapshot};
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
    /// Says why the last segment could not be stored.
    pub problem: Option<String>,
}

/// Locates a file's document in the segments.
struct Place {
    shard: u64,
    document: usize,
    entry: FileEntry,
}

#[derive(Default)]
pub(super) struct Catalog {
    /// Running queries share this snapshot's parts, which are copied on write.
    pub(super) current: Snapshot,
    places: HashMap<RelPath, Place>,
    backoff: Backoff,
    pub(super) is_loading: bool,
    pub(super) is_built: bool,
    /// A large batch is under way. Its files are pending, but no longer due.
    pub(super) is_indexing_much: bool,
    pub(super) problem: Option<String>,
}

impl Catalog {
    /// Applies the changes up to `view`, unless they are known.
    pub(super) fn advance(&mut self, view: &View) {
        self.drop_damaged_shards();
        if view.cursor() <= self.current.cursor {
            return;
        }
        let changes = view.changes_since(self.current.cursor);
        let changed: Vec<RelPath> = if changes.overflowed {
            if self.current.cursor != Cursor::default() {
                tracing::info!("comparing the index with every file: the change log overflowed");
            }
            let indexed = self.places.iter().map(|(path, place)| (path, &place.entry));
            let known = indexed.chain(self.current.pending.iter());
            let stale = known.filter(|(path, entry)| {
                view.get(path)
                    .is_none_or(|now| now.changed_at != entry.changed_at)
            });
            let new = view.files().filter(|(path, _)| {
                !self.places.contains_key(*path) && !self.current.pending.contains_key(*path)
            });
            stale.chain(new).map(|(path, _)| path.clone()).collect()
        } else {
            changes.changes.into_iter().map(|(path, _)| path).collect()
        };
        for path in changed {
            self.forget(&path);
            if let Some(entry) = view.get(&path) {
                self.add_pending(path, *entry);
            }
        }
        self.current.cursor = view.cursor();
    }

    fn drop_damaged_shards(&mut self) {
        let shards = self.current.shards.values();
        let damaged = shards.filter(|shard| shard.stored.is_damaged());
        let damaged: Vec<_> = damaged.flat_map(|shard| self.live_files(shard)).collect();
        for (path, entry) in damaged {
            self.forget(&path);
            self.add_pending(path, entry);
        }
    }

    fn add_pending(&mut self, path: RelPath, entry: FileEntry) {
        Arc::make_mut(&mut self.current.pending).insert(path, entry);
    }

    /// Removes a file from the catalog. A segment that loses its last live file is discarded.
    fn forget(&mut self, path: &RelPath) {
        if self.current.pending.contains_key(path) {
            Arc::make_mut(&mut self.current.pending).remove(path);
        }
        if self.current.unusual.contains_key(path) {
            Arc::make_mut(&mut self.current.unusual).remove(path);
        }
        let Some(place) = self.places.remove(path) else {
            return;
        };
        let shards = Arc::make_mut(&mut self.current.shards);
        if let Some(shard) = shards.get_mut(&place.shard) {
            Arc::make_mut(&mut shard.is_live)[place.document] = false;
            shard.live_files -= 1;
            shard.live_bytes -= place.entry.stamp.size;
            if shard.live_files == 0 {
                shard.stored.discard();
                shards.remove(&place.shard);
            }
        }
    }

    /// Adds a segment. A document becomes live if its stamp is the file's, and `is_current` accepts
    /// its index and the file's entry.
    pub(super) fn adopt(
        &mut self,
        stored: StoredSegment,
        is_current: impl Fn(usize, &FileEntry) -> bool,
    ) {
        let documents = &stored.segment.documents;
        let (mut is_live, mut live_files, mut live_bytes) = (vec![false; documents.len()], 0, 0);
        for (index, document) in documents.iter().enumerate() {
            let (path, stamp) = (&document.path, document.stamp);
            let pending = self.current.pending.get(path);
            let known = pending.or_else(|| Some(&self.places.get(path)?.entry));
            let Some(&entry) = known.filter(|it| it.stamp == stamp && is_current(index, it)) else {
                continue;
            };
            self.forget(path);
            let place = Place {
                shard: stored.id,
                document: index,
                entry,
            };
            self.places.insert(path.clone(), place);
            if !matches!(document.kind, Kind::Text | Kind::Utf16) {
                Arc::make_mut(&mut self.current.unusual)
                    .insert(path.clone(), (document.kind, stamp));
            }
            is_live[index] = true;
            live_files += 1;
            live_bytes += entry.stamp.size;
        }
        if live_files == 0 {
            return stored.discard();
        }
        let shard = Shard {
            stored: Arc::new(stored),
            is_live: is_live.into(),
            live_files,
            live_bytes,
        };
        Arc::make_mut(&mut self.current.shards).insert(shard.stored.id, shard);
    }

    /// Yields the pending files, but for those that keep changing.
    fn due(&self) -> impl Iterator<Item = (&RelPath, &FileEntry)> {
        let pending = self.current.pending.iter();
        pending.filter(|(path, entry)| self.backoff.is_due(path, &entry.stamp))
    }

    fn has_due_bytes(&self, bytes: u64) -> bool {
        let mut total = 0;
        self.due().any(|(_, entry)| {
            total += entry.stamp.size;
            total >= bytes
        })
    }

    pub(super) fn needs_work(&self) -> bool {
        self.due().nth(MAX_PENDING_FILES).is_some()
            || self.has_due_bytes(MAX_PENDING_BYTES)
            || self.current.shards.values().any(Shard::is_mostly_dead)
    }

    /// Returns the files to index next: the pending ones, and those of the segments to merge.
    ///
    /// Only segments of similar size merge, so a byte is indexed a logarithmic number of times.
    pub(super) fn next_batch(&mut self, segment_bytes: u64) -> Vec<(RelPath, FileEntry)> {
        let mut batch: BTreeMap<_, _> = self.due().map(|(path, it)| (path.clone(), *it)).collect();
        let mut bytes: u64 = batch.values().map(|entry| entry.stamp.size).sum();
        // Of the files that were there at the start, only large ones are worth remembering.
        let may_be_a_log = |FileEntry {
                                stamp, changed_at, ..
                            }: &FileEntry| {
            *changed_at > 0 || stamp.size >= MAX_PENDING_BYTES && !stamp.is_racy()
        };
        let logs = batch.iter().filter(|(_, entry)| may_be_a_log(entry));
        self.backoff.record(logs.map(|(path, _)| path));
        self.is_indexing_much = bytes >= BUILDING_BYTES;
        let mut shards: Vec<_> = self.current.shards.values().collect();
        shards.sort_by_key(|shard| shard.live_bytes);
        for shard in shards {
            if shard.is_mostly_dead()
                || !batch.is_empty()
                    && shard.live_bytes <= (2 * bytes).clamp(MAX_PENDING_BYTES, segment_bytes / 2)
            {
                bytes += shard.live_bytes;
                batch.extend(self.live_files(shard));
            }
        }
        batch.into_iter().collect()
    }

    fn live_files(&self, shard: &Shard) -> Vec<(RelPath, FileEntry)> {
        let documents = shard.stored.segment.documents.iter().zip(&*shard.is_live);
        let live = documents.filter_map(|(it, is_live)| is_live.then_some(&it.path));
        live.filter_map(|path| Some((path.clone(), self.places.get(path)?.entry)))
            .collect()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.places.capacity() * size_of::<(RelPath, Place)>()
            + self.places.keys().map(RelPath::heap_bytes).sum::<usize>()
            + self.current.pending.len() * size_of::<(RelPath, FileEntry)>()
    }

    pub(super) fn status(&self) -> Status {
        let (shards, pending) = (&self.current.shards, &self.current.pending);
        Status {
            phase: if self.is_built && !self.is_indexing_much && !self.has_due_bytes(BUILDING_BYTES)
            {
                Phase::Ready
            } else {
                Phase::Building
            },
            files: self.places.len() + pending.len(),
            pending_files: pending.len(),
            bytes: shards.values().map(|it| it.stored.segment.size()).sum(),
            segments: shards.len(),
            problem: self.problem.clone(),
        }
    }
}
