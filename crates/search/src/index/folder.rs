//! The folder that a repository's daemons share: immutable segments, and each worktree's manifest.
//!
//! Invariant: no answer depends on what happens here. A file appears whole, by a rename, and one
//! that is removed stays mapped. So a daemon may die at any point, and the lock only saves work.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use super::manifest::{self, SegmentId, Uses};

const SEGMENT: &str = "seg";
/// A worktree whose daemon has recorded nothing for this long keeps no segment.
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct Folder(pub(super) PathBuf);

/// While this lives, no other daemon builds segments or removes them.
pub(super) struct Lock {
    _held: Option<File>,
}

impl Lock {
    /// Stands in where there is nothing to lock, or no way to.
    pub(super) const UNNEEDED: Self = Self { _held: None };
}

impl Folder {
    pub(super) fn create(&self) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
    }

    /// Returns `None` if another daemon has the lock.
    pub(super) fn try_lock(&self) -> Option<Lock> {
        let Ok(folder) = File::open(&self.0) else {
            return Some(Lock::UNNEEDED);
        };
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            _ => Some(Lock {
                _held: Some(folder),
            }),
        }
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.0.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    }

    pub(super) fn segment_ids(&self) -> impl Iterator<Item = SegmentId> {
        self.paths().filter_map(|path| segment_id(&path))
    }

    pub(super) fn segment_path(&self, id: SegmentId) -> PathBuf {
        self.0.join(format!("{id:016x}.{SEGMENT}"))
    }

    /// The file is not synced, since the checksum catches whatever a crash leaves.
    pub(super) fn write_segment(&self, id: SegmentId, bytes: &[u8]) -> io::Result<()> {
        self.create()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(bytes)?;
        file.persist(self.segment_path(id))?;
        Ok(())
    }

    /// Yields the manifests of the worktrees that are still in use, each with its path.
    pub(super) fn manifests(&self) -> impl Iterator<Item = (PathBuf, Uses)> {
        let paths = self.paths().filter(|it| has_extension(it, manifest::USES));
        paths.filter_map(|path| {
            let age = path.metadata().ok()?.modified().ok()?.elapsed();
            let is_recent = age.unwrap_or_default() < UNUSED_FOR;
            let uses = Uses::read(&path).filter(|it| is_recent && it.root.exists())?;
            Some((path, uses))
        })
    }

    /// Removes all that no worktree keeps, such as what a killed daemon left. Returns whether any
    /// worktree remains.
    pub(super) fn remove_unused(&self, _: &Lock) -> bool {
        // A file that appears after this listing is safe, though its manifest may come too late.
        let paths = Vec::from_iter(self.paths());
        let mut kept = HashSet::default();
        for (path, Uses { segments, .. }) in self.manifests() {
            let own = [manifest::USES, manifest::FILES, manifest::UNFINISHED];
            kept.extend(own.map(|extension| path.with_extension(extension)));
            kept.extend(segments.iter().map(|(id, _)| self.segment_path(*id)));
        }
        for path in paths.iter().filter(|path| !kept.contains(*path)) {
            // A worktree's very first manifest is being written.
            if has_extension(path, manifest::UNFINISHED) && is_new(path) {
                continue;
            }
            tracing::debug!("removing {path:?}: no worktree needs it");
            fs::remove_file(path).ok();
        }
        !kept.is_empty()
    }
}

/// Removes what no worktree needs from an index's folder, and the folder too if that is everything.
/// It does nothing while a daemon builds there.
pub fn remove_unused(folder: &Path) {
    let folder = Folder(folder.to_owned());
    if let Some(lock) = folder.try_lock()
        && !folder.remove_unused(&lock)
        && fs::remove_dir(&folder.0).is_ok()
    {
        tracing::info!("removed the index {:?}: no worktree needs it", folder.0);
    }
}

fn is_new(path: &Path) -> bool {
    vfs::Stamp::at(path).is_ok_and(|stamp| stamp.age() < Duration::from_secs(60))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

/// Returns `None` unless `path` is a regular file with a segment's name.
fn segment_id(path: &Path) -> Option<SegmentId> {
    let id = u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok()?;
    (has_extension(path, SEGMENT) && path.is_file()).then_some(id)
}
