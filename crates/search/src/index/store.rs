//! Keeps segments in files. There is no manifest: each segment names its files with
//! their stamps, so any subset of them is a valid index.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use vfs::Mapping;

use crate::plan::Plan;
use crate::segment::{Block, Bytes, Segment};

const EXTENSION: &str = "seg";

pub(super) struct StoredSegment {
    /// Later segments have higher ids.
    pub(super) id: u64,
    pub(super) segment: Segment,
    pub(super) source_bytes: u64,
    /// A segment that is kept in memory has no file.
    file: Option<PathBuf>,
    damaged: AtomicBool,
}

impl StoredSegment {
    fn new(id: u64, bytes: Bytes, file: Option<PathBuf>) -> Option<Self> {
        let segment = Segment::open(bytes)?;
        let sizes = segment.documents.iter().map(|document| document.stamp.size);
        let source_bytes = sizes.fold(0, u64::saturating_add);
        Some(Self {
            id,
            segment,
            source_bytes,
            file,
            damaged: AtomicBool::new(false),
        })
    }

    fn open(id: u64, path: PathBuf) -> Option<Self> {
        let file = File::open(&path).ok()?;
        let length = Some(file.metadata().ok()?.len() as usize).filter(|&length| length > 0)?;
        let mapping = Mapping::new(&file, length).ok()?;
        Self::new(id, Bytes::Mapped(mapping), Some(path))
    }

    /// Returns `None` if the segment proves damaged. Its files are then indexed again.
    pub(super) fn select(&self, plan: &Plan, across_blocks: bool) -> Option<Vec<Block>> {
        let blocks = self.segment.select(plan, across_blocks);
        if blocks.is_none() && !self.damaged.swap(true, Relaxed) {
            tracing::warn!("rebuilding index segment {}: it is damaged", self.id);
        }
        blocks
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }

    /// Deletes the segment's file. Running queries keep their mapping of it.
    pub(super) fn discard(&self) {
        tracing::debug!("discarding index segment {}: it has no live file", self.id);
        if let Some(file) = &self.file {
            fs::remove_file(file).ok();
        }
    }
}

pub(super) struct Store {
    folder: Option<PathBuf>,
    next_id: AtomicU64,
}

impl Store {
    /// Opens the store and its valid segments, oldest first. Any other file in it is deleted.
    pub(super) fn open(folder: Option<PathBuf>) -> (Self, Vec<StoredSegment>) {
        let mut found = Vec::new();
        for entry in folder.iter().flat_map(fs::read_dir).flatten().flatten() {
            let path = entry.path();
            match id_of(&path).and_then(|id| StoredSegment::open(id, path.clone())) {
                Some(stored) => found.push(stored),
                None => {
                    tracing::warn!("discarding {path:?}, which is damaged or of another version");
                    fs::remove_file(path).ok();
                }
            }
        }
        found.sort_by_key(|stored| stored.id);
        let next_id = AtomicU64::new(found.last().map_or(0, |last| last.id + 1));
        (Self { folder, next_id }, found)
    }

    /// Reserves `count` consecutive ids, and returns the first.
    pub(super) fn reserve(&self, count: usize) -> u64 {
        self.next_id.fetch_add(count as u64, Relaxed)
    }

    /// Writes a segment. If that fails, it is kept in memory, and the reason is returned with it.
    pub(super) fn save(&self, id: u64, bytes: Vec<u8>) -> (Option<StoredSegment>, Option<String>) {
        let Some(folder) = &self.folder else {
            return (StoredSegment::new(id, Bytes::Owned(bytes), None), None);
        };
        let path = folder.join(format!("{id:08}.{EXTENSION}"));
        let read_back = || StoredSegment::open(id, path.clone()).ok_or("it does not read back");
        match write(folder, &path, &bytes).and_then(|()| read_back().map_err(io::Error::other)) {
            Ok(stored) => (Some(stored), None),
            Err(error) => {
                let problem = format!("cannot store the index in {}: {error}", folder.display());
                tracing::warn!("keeping index segment {id} in memory: {problem}");
                (
                    StoredSegment::new(id, Bytes::Owned(bytes), None),
                    Some(problem),
                )
            }
        }
    }
}

/// Returns `None` unless `path` is a regular file with a segment's name.
fn id_of(path: &Path) -> Option<u64> {
    let id: u32 = path.file_stem()?.to_str()?.parse().ok()?;
    (path.extension()? == EXTENSION && path.is_file()).then_some(id.into())
}

/// The file is not synced, since the checksum catches whatever a crash leaves.
fn write(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
