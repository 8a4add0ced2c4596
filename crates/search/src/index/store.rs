//! Segments as files. There is no manifest: each segment names its files with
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

pub(super) struct Stored {
    /// Later segments have higher ids.
    pub(super) id: u64,
    pub(super) segment: Segment,
    pub(super) source_bytes: u64,
    /// Absent for a segment that lives in memory.
    file: Option<PathBuf>,
    damaged: AtomicBool,
}

impl Stored {
    fn new(id: u64, bytes: Bytes, file: Option<PathBuf>) -> Option<Self> {
        let segment = Segment::open(bytes)?;
        let source_bytes = segment
            .documents
            .iter()
            .fold(0, |sum, document| document.stamp.size.saturating_add(sum));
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
        let length = file
            .metadata()
            .ok()
            .map(|metadata| metadata.len() as usize)
            .filter(|&length| length > 0)?;
        Self::new(
            id,
            Bytes::Mapped(Mapping::new(&file, length).ok()?),
            Some(path),
        )
    }

    /// `None` if the segment cannot be trusted any more; its files are then indexed again.
    pub(super) fn select(&self, plan: &Plan, across_blocks: bool) -> Option<Vec<Block>> {
        let blocks = self.segment.select(plan, across_blocks);
        if blocks.is_none() {
            self.damaged.store(true, Relaxed);
        }
        blocks
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }

    /// Running queries keep their mapping.
    pub(super) fn discard(&self) {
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
    /// Also returns the sound segments, oldest first. Anything else in the folder is deleted.
    pub(super) fn open(folder: Option<PathBuf>) -> (Self, Vec<Stored>) {
        let mut found = Vec::new();
        for path in folder
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            let id = path
                .file_stem()
                .and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            match id
                .filter(|_| {
                    path.extension()
                        .is_some_and(|extension| extension == EXTENSION)
                        && path.is_file()
                })
                .and_then(|id| Stored::open(id.into(), path.clone()))
            {
                Some(stored) => found.push(stored),
                None => {
                    tracing::warn!(
                        "discarding {}, which is damaged or of another version",
                        path.display()
                    );
                    fs::remove_file(path).ok();
                }
            }
        }
        found.sort_by_key(|stored| stored.id);
        let next_id = AtomicU64::new(found.last().map_or(0, |last| last.id + 1));
        (Self { folder, next_id }, found)
    }

    /// Ids for `count` segments, in a row.
    pub(super) fn reserve(&self, count: usize) -> u64 {
        self.next_id.fetch_add(count as u64, Relaxed)
    }

    /// A segment that cannot be written is kept in memory, and the reason returned with it.
    pub(super) fn save(&self, id: u64, bytes: Vec<u8>) -> (Option<Stored>, Option<String>) {
        let Some(folder) = &self.folder else {
            return (Stored::new(id, Bytes::Owned(bytes), None), None);
        };
        let path = folder.join(format!("{id:08}.{EXTENSION}"));
        match write(folder, &path, &bytes).and_then(|()| {
            Stored::open(id, path).ok_or_else(|| io::Error::other("it does not read back"))
        }) {
            Ok(stored) => (Some(stored), None),
            Err(error) => (
                Stored::new(id, Bytes::Owned(bytes), None),
                Some(format!(
                    "cannot store the index in {}: {error}",
                    folder.display()
                )),
            ),
        }
    }
}

/// No `fsync`: the checksum catches what a crash leaves.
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
