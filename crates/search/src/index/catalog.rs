//! Which segment, if any, speaks for each file.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use vfs::{FileEntry, RelPath, View};

use super::snapshot::{Shard, Snapshot};
use super::store::Stored;
use super::{Phase, Status};
use crate::segment::Kind;

/// A few small changed files are cheaper to search than to index again after each edit.
const MAX_PENDING_FILES: usize = 24;
const MAX_PENDING_BYTES: u64 = 512 << 10;
/// More than this pending, as after a branch switch, counts as building again.
const BUILDING_BYTES: u64 = 16 << 20;

struct Place {
    shard: u64,
    document: usize,
    entry: FileEntry,
}

#[derive(Default)]
pub(super) struct Catalog {
    /// Shared with running queries, and copied on write.
    current: Snapshot,
    places: HashMap<RelPath, Place>,
    pending_bytes: u64,
    pub(super) is_loading: bool,
    pub(super) is_built: bool,
    pub(super) problem: Option<String>,
}

impl Catalog {
    pub(super) fn snapshot(&self) -> Snapshot {
        self.current.clone()
    }

    /// Moves to `view`, unless a later one was seen. Returns whether anything changed.
    pub(super) fn advance(&mut self, view: &View) -> bool {
        let has_damage = self.drop_damaged_shards();
        if view.cursor() <= self.current.cursor {
            return has_damage;
        }
        let changes = view.changes_since(self.current.cursor);
        let changed: Vec<RelPath> = if changes.overflowed {
            let known = self
                .places
                .iter()
                .map(|(path, place)| (path, &place.entry))
                .chain(self.current.pending.iter());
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
        true
    }

    fn drop_damaged_shards(&mut self) -> bool {
        let damaged: Vec<_> = self
            .current
            .shards
            .values()
            .filter(|shard| shard.stored.is_damaged())
            .flat_map(|shard| self.live_files(shard))
            .collect();
        let has_damage = !damaged.is_empty();
        for (path, entry) in damaged {
            self.forget(&path);
            self.add_pending(path, entry);
        }
        has_damage
    }

    fn add_pending(&mut self, path: RelPath, entry: FileEntry) {
        self.pending_bytes += entry.stamp.size;
        Arc::make_mut(&mut self.current.pending).insert(path, entry);
    }

    /// A segment that loses its last live file is discarded.
    fn forget(&mut self, path: &RelPath) {
        if self.current.pending.contains_key(path) {
            self.pending_bytes -= Arc::make_mut(&mut self.current.pending)
                .remove(path)
                .map_or(0, |entry| entry.stamp.size);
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

    /// Makes a segment speak for those of its documents that `is_current` accepts, given what we know of the file.
    pub(super) fn adopt(&mut self, stored: Stored, is_current: impl Fn(usize, &FileEntry) -> bool) {
        let stored = Arc::new(stored);
        let documents = &stored.segment.documents;
        let (mut is_live, mut live_files, mut live_bytes) = (vec![false; documents.len()], 0, 0);
        for (index, document) in documents.iter().enumerate() {
            let known = self
                .current
                .pending
                .get(&document.path)
                .or_else(|| Some(&self.places.get(&document.path)?.entry));
            let Some(entry) = known
                .filter(|entry| entry.stamp == document.stamp && is_current(index, entry))
                .copied()
            else {
                continue;
            };
            self.forget(&document.path);
            self.places.insert(
                document.path.clone(),
                Place {
                    shard: stored.id,
                    document: index,
                    entry,
                },
            );
            if !matches!(document.kind, Kind::Text | Kind::Utf16) {
                Arc::make_mut(&mut self.current.unusual)
                    .insert(document.path.clone(), (document.kind, document.stamp));
            }
            is_live[index] = true;
            live_files += 1;
            live_bytes += entry.stamp.size;
        }
        if live_files == 0 {
            return stored.discard();
        }
        Arc::make_mut(&mut self.current.shards).insert(
            stored.id,
            Shard {
                stored,
                is_live: is_live.into(),
                live_files,
                live_bytes,
            },
        );
    }

    pub(super) fn needs_work(&self) -> bool {
        self.current.pending.len() > MAX_PENDING_FILES
            || self.pending_bytes > MAX_PENDING_BYTES
            || self.current.shards.values().any(Shard::is_mostly_dead)
    }

    /// The files to index next, by path: the pending ones, and those of segments that are best merged with them.
    ///
    /// A segment is absorbed only by a batch of about its size, so a byte is indexed a logarithmic number of times.
    pub(super) fn next_batch(&self, segment_bytes: u64) -> Vec<(RelPath, FileEntry)> {
        let mut batch: BTreeMap<_, _> = (*self.current.pending).clone();
        let mut bytes = self.pending_bytes;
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
        let live = shard
            .stored
            .segment
            .documents
            .iter()
            .zip(shard.is_live.iter())
            .filter(|(_, is_live)| **is_live);
        live.filter_map(|(document, _)| {
            Some((
                document.path.clone(),
                self.places.get(&document.path)?.entry,
            ))
        })
        .collect()
    }

    pub(super) fn status(&self) -> Status {
        let Snapshot {
            shards, pending, ..
        } = &self.current;
        Status {
            phase: if self.is_built && self.pending_bytes < BUILDING_BYTES {
                Phase::Ready
            } else {
                Phase::Building
            },
            files: self.places.len() + pending.len(),
            pending_files: pending.len(),
            bytes: shards
                .values()
                .map(|shard| shard.stored.segment.size())
                .sum(),
            segments: shards.len(),
            problem: self.problem.clone(),
        }
    }
}
