//! The file set at one point of the change log.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use crate::changes::ChangeLog;
use crate::stamp::Witness;
use crate::{Changes, Cursor, RelPath, Stamp};

#[derive(Clone, Copy, Debug)]
pub struct FileEntry {
    pub stamp: Stamp,
    /// The log position just after this file's last change; 0 if it has not changed since the crawl.
    pub changed_at: u64,
    pub(crate) witness: Witness,
}

/// Immutable and cheap to clone. Holding one across a change makes that change copy the set, so drop it soon.
#[derive(Clone)]
pub struct View(pub(crate) Arc<FileSet>);

#[derive(Clone)]
pub(crate) struct FileSet {
    pub(crate) files: BTreeMap<RelPath, FileEntry>,
    /// Files that would be listed, but for the deny list.
    pub(crate) denied: BTreeSet<RelPath>,
    pub(crate) log: ChangeLog,
}

impl View {
    pub fn cursor(&self) -> Cursor {
        self.0.log.cursor()
    }

    pub fn changes_since(&self, cursor: Cursor) -> Changes {
        self.0
            .log
            .since(cursor, |path| self.0.files.contains_key(path))
    }

    pub fn get(&self, path: &RelPath) -> Option<&FileEntry> {
        self.0.files.get(path)
    }

    /// Every file, by path.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (&RelPath, &FileEntry)> {
        self.0.files.iter()
    }

    /// The files below `folder`, by path.
    pub fn files_under(
        &self,
        folder: &RelPath,
    ) -> impl Iterator<Item = (&RelPath, &FileEntry)> + use<'_> {
        self.0.files.range(below(folder))
    }

    pub(crate) fn denied(&self) -> impl Iterator<Item = &RelPath> {
        self.0.denied.iter()
    }
}

/// The range of paths that lie below `folder`.
pub(crate) fn below(folder: &RelPath) -> (Bound<RelPath>, Bound<RelPath>) {
    if folder.is_root() {
        return (Bound::Unbounded, Bound::Unbounded);
    }
    let followed_by = |byte: u8| RelPath::from_bytes([folder.as_bytes(), &[byte]].concat());
    (
        Bound::Included(followed_by(b'/')),
        Bound::Excluded(followed_by(b'/' + 1)),
    )
}
