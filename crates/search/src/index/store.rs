//! One daemon's access to its repository's segments: it opens those of any worktree, adds new
//! ones, and records which it needs.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use foldhash::HashMap;
use parking_lot::Mutex;
use vfs::Mapping;

use super::folder::{Folder, Lock};
use super::manifest::{self, KnownFiles, SegmentId, Uses};
use crate::plan::Plan;
use crate::segment::{Block, Bytes, Segment};

/// Segments that have lost their last file are kept for a while, so that a branch which comes back
/// is indexed already. These bound them, as does the size of those in use.
const MAX_SPARE_SEGMENTS: usize = 8;
const MAX_SPARE_BYTES: u64 = 64 << 20;

pub(super) struct StoredSegment {
    /// A segment that was made in a later second has a higher id.
    pub(super) id: SegmentId,
    pub(super) segment: Segment,
    pub(super) source_bytes: u64,
    /// The file that is mapped, and when it was last written before a check.
    file: Option<(File, Mutex<SystemTime>)>,
    is_intact: OnceLock<bool>,
    damaged: AtomicBool,
}

impl StoredSegment {
    fn new(
        id: SegmentId,
        bytes: Bytes,
        file: Option<(File, Mutex<SystemTime>)>,
    ) -> Option<Arc<Self>> {
        let segment = Segment::open(bytes)?;
        let sizes = segment.documents.iter().map(|document| document.size);
        Some(Arc::new(Self {
            id,
            source_bytes: sizes.fold(0, u64::saturating_add),
            segment,
            file,
            is_intact: OnceLock::new(),
            damaged: AtomicBool::new(false),
        }))
    }

    fn open(id: SegmentId, path: &Path) -> Option<Arc<Self>> {
        let file = File::open(path).ok()?;
        let metadata = file.metadata().ok()?;
        let length = Some(metadata.len() as usize).filter(|&length| length > 0)?;
        let bytes = Bytes::Mapped(Mapping::new(&file, length).ok()?);
        Self::new(id, bytes, Some((file, metadata.modified().ok()?.into())))
    }

    /// Another program's write shows through the mapping, so the checksum is then taken again.
    fn was_overwritten(&self) -> bool {
        let Some((file, checked)) = &self.file else {
            return false;
        };
        let Ok(written) = file.metadata().and_then(|it| it.modified()) else {
            return true;
        };
        let mut checked = checked.lock();
        if written != *checked && !self.segment.is_intact() {
            return true;
        }
        *checked = written;
        false
    }

    /// Must be true before the segment is used. The first call reads all of it.
    pub(super) fn verify(&self) -> bool {
        if !self.is_intact.get_or_init(|| self.segment.is_intact()) {
            self.mark_damaged();
        }
        !self.is_damaged()
    }

    /// Returns `None` if the segment proves damaged. Its files are then indexed again.
    pub(super) fn select(&self, plan: &Plan, across_blocks: bool) -> Option<Vec<Block>> {
        let blocks = (self.segment.select(plan, across_blocks)).filter(|_| !self.was_overwritten());
        if blocks.is_none() {
            self.mark_damaged();
        }
        blocks
    }

    fn mark_damaged(&self) {
        if !self.damaged.swap(true, Relaxed) {
            tracing::warn!("rebuilding index segment {:x}: it is damaged", self.id);
        }
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }
}

pub(super) struct Store {
    /// Without a folder, segments are kept in memory.
    folder: Option<Folder>,
    manifest: PathBuf,
    uses: Mutex<Uses>,
    /// The segments that have been looked at. One that cannot be opened is `None`.
    opened: Mutex<HashMap<SegmentId, Option<Arc<StoredSegment>>>>,
}

impl Store {
    pub(super) fn new(folder: Option<PathBuf>, root: &Path) -> Self {
        let manifest = folder.as_ref().map(|it| manifest::path_of(it, root));
        let earlier = manifest.as_deref().and_then(Uses::read).unwrap_or_default();
        Self {
            folder: folder.map(Folder),
            manifest: manifest.unwrap_or_default(),
            uses: Mutex::new(Uses {
                root: root.to_owned(),
                segments: earlier.segments,
            }),
            opened: Mutex::default(),
        }
    }

    /// Returns whether an earlier daemon left an index of this worktree.
    pub(super) fn has_known_files(&self) -> bool {
        self.manifest.with_extension(manifest::FILES).is_file()
    }

    pub(super) fn known_files(&self) -> KnownFiles {
        KnownFiles::read(&self.manifest.with_extension(manifest::FILES)).unwrap_or_default()
    }

    /// Returns every segment that is not known to be damaged. Those that this worktree uses come
    /// first, and then the largest, so that its files gather in few.
    pub(super) fn segments(&self) -> Vec<Arc<StoredSegment>> {
        let mut opened = self.opened.lock();
        if let Some(folder) = &self.folder {
            for id in folder.segment_ids() {
                let open = || StoredSegment::open(id, &folder.segment_path(id));
                opened.entry(id).or_insert_with(open);
            }
        }
        let sound = opened.values().flatten().filter(|it| !it.is_damaged());
        let mut segments = Vec::from_iter(sound.cloned());
        drop(opened);
        let live = HashMap::from_iter(self.uses.lock().segments.iter().copied());
        let is_used = |id| live.get(&id).is_some_and(|&bytes| bytes > 0);
        segments.sort_by_key(|it| std::cmp::Reverse((is_used(it.id), it.source_bytes, it.id)));
        segments
    }

    /// Verifies the segments that this worktree used last, ahead of their use.
    pub(super) fn verify_own(&self) {
        let uses = HashMap::from_iter(self.uses.lock().segments.iter().copied());
        for stored in self.segments() {
            if uses.get(&stored.id).is_some_and(|&bytes| bytes > 0) {
                stored.verify();
            }
        }
    }

    /// Returns `None` while another daemon builds.
    pub(super) fn try_lock(&self) -> Option<Lock> {
        let Some(folder) = &self.folder else {
            return Some(Lock::UNNEEDED);
        };
        folder.create().ok();
        folder.try_lock()
    }

    /// Sums the bytes of source that the other worktrees have in each segment that they use.
    pub(super) fn used_by_others(&self) -> HashMap<SegmentId, u64> {
        let mut used = HashMap::default();
        let all = self.folder.iter().flat_map(Folder::manifests);
        for (_, uses) in all.filter(|(path, _)| *path != self.manifest) {
            for (id, bytes) in uses.segments.into_iter().filter(|it| it.1 > 0) {
                let sum: &mut u64 = used.entry(id).or_default();
                *sum = sum.saturating_add(bytes);
            }
        }
        used
    }

    /// Adds a segment. If it cannot be written it is kept in memory, and [`Self::record`] says why.
    pub(super) fn save(&self, bytes: Vec<u8>) -> Option<Arc<StoredSegment>> {
        let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let id = seconds << 32 | u64::from(fastrand::u32(..));
        let on_disk = self.folder.as_ref().and_then(|folder| {
            // It is claimed first, so that it outlasts a daemon that is killed during the build.
            let mut uses = self.uses.lock();
            uses.segments.insert(0, (id, 0));
            self.write_uses(folder, &uses).ok()?;
            drop(uses);
            folder.write_segment(id, &bytes).ok()?;
            StoredSegment::open(id, &folder.segment_path(id)).filter(|it| it.verify())
        });
        let stored = on_disk.or_else(|| StoredSegment::new(id, Bytes::Owned(bytes), None))?;
        self.opened.lock().insert(id, Some(stored.clone()));
        Some(stored)
    }

    /// Records the segments in use, with their live bytes, and the encoded [`KnownFiles`] if they
    /// have changed. An error is worded for the user.
    ///
    /// If the index `is_behind`, the segments in use say nothing of the size that it will have.
    pub(super) fn record(
        &self,
        live: &[(Arc<StoredSegment>, u64)],
        is_behind: bool,
        known_files: Option<Vec<u8>>,
    ) -> Result<(), String> {
        let mut uses = self.uses.lock();
        let mut kept = Vec::from_iter(live.iter().map(|(it, bytes)| (it.id, (*bytes).max(1))));
        let mut opened = self.opened.lock();
        let live_size: u64 = live.iter().map(|(it, _)| it.segment.size()).sum();
        let mut budget = match is_behind {
            true => MAX_SPARE_BYTES,
            false => (live_size + live_size / 4).min(MAX_SPARE_BYTES),
        };
        let is_live = |id: SegmentId| live.iter().any(|(it, _)| it.id == id);
        let earlier = uses.segments.iter().filter(|(id, _)| !is_live(*id));
        let spare = earlier.filter_map(|(id, _)| {
            let stored = opened.get(id)?.as_ref().filter(|it| !it.is_damaged())?;
            budget = budget.checked_sub(stored.segment.size())?;
            Some((*id, 0))
        });
        kept.extend(spare.take(MAX_SPARE_SEGMENTS));
        // A mapping would keep a removed segment's space. A damaged one must not be opened again.
        for stored in opened.values_mut() {
            stored.take_if(|it| it.is_damaged());
        }
        opened.retain(|id, it| it.is_none() || kept.iter().any(|(kept, _)| kept == id));
        drop(opened);
        uses.segments = kept;
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let write = || {
            self.write_uses(folder, &uses)?;
            // A segment's file may have been removed, or never written.
            for (stored, _) in live
                .iter()
                .filter(|it| !folder.segment_path(it.0.id).exists())
            {
                let bytes = stored.segment.to_bytes();
                bytes.map_or(Ok(()), |bytes| folder.write_segment(stored.id, &bytes))?;
            }
            let path = self.manifest.with_extension(manifest::FILES);
            known_files.map_or(Ok(()), |bytes| manifest::write(&path, &bytes))
        };
        write()
            .map_err(|error| format!("cannot store the index in {}: {error}", folder.0.display()))
    }

    fn write_uses(&self, folder: &Folder, uses: &Uses) -> io::Result<()> {
        folder.create()?;
        manifest::write(&self.manifest, &uses.encode())
    }

    pub(super) fn remove_unused(&self, lock: &Lock) {
        if let Some(folder) = &self.folder {
            folder.remove_unused(lock);
        }
    }
}
