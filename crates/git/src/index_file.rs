//! Answers what an index file holds for a path, without opening the repository.

use std::fs::Metadata;
use std::path::PathBuf;

use git2::Oid;

use crate::native::{Index, Stat};
use crate::object::SUBMODULE;

/// Paths here are relative to the top of the worktree. An index that cannot be parsed is empty.
pub struct IndexFile {
    path: PathBuf,
    index: Index,
}

pub struct Staged {
    pub blob: Oid,
    /// Whether the file's stat proves that it has not changed since it was staged.
    pub is_unchanged: bool,
}

impl IndexFile {
    pub fn load(path: PathBuf) -> Self {
        let index = Index::load(&path);
        Self { path, index }
    }

    pub fn is_current(&self) -> bool {
        self.index.is_current(&self.path)
    }

    /// A path that is in conflict has no single blob.
    pub fn blob(&self, path: &[u8]) -> Option<Oid> {
        let entry = self.index.at(path).first().filter(|it| it.stage == 0)?;
        Some(entry.object.id)
    }

    /// Yields the path and the blob of each file that is not in conflict.
    pub fn blobs(&self) -> impl Iterator<Item = (&[u8], Oid)> {
        let entries = self.index.entries.iter();
        let files = entries.filter(|it| it.stage == 0 && it.object.mode != SUBMODULE);
        files.map(|it| (&*it.path, it.object.id))
    }

    /// Compares the entry of `path` with the file that is there now.
    pub fn staged(&self, path: &[u8], file: &Metadata) -> Option<Staged> {
        let entry = self.index.at(path).first()?;
        let is_same = entry.stage == 0 && entry.stat == Stat::of(file);
        Some(Staged {
            blob: entry.object.id,
            is_unchanged: is_same && !self.index.is_racy(entry),
        })
    }

    pub fn tracks_below(&self, folder: &[u8]) -> bool {
        !self.index.below(folder).is_empty()
    }
}
