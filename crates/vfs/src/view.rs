//! The file set at one point of the change log.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use policy::DenyList;

use crate::changes::ChangeLog;
use crate::racy::RacyHash;
use crate::walk::Gap;
use crate::{Changes, Cursor, RelPath, Stamp};

#[derive(Clone, Copy, Debug)]
pub struct FileEntry {
    pub stamp: Stamp,
    /// Holds the log position just after this file's last change, or 0 if it has had none.
    pub changed_at: u64,
    pub(crate) racy_hash: RacyHash,
}

/// An immutable view of the file set, which is cheap to clone. A change copies the whole set while
/// a view of it lives, so drop views soon.
#[derive(Clone)]
pub struct View {
    pub(crate) set: Arc<FileSet>,
    pub(crate) restriction: Option<Arc<Restriction>>,
}

/// The files of the shared set that one caller is denied.
#[derive(Clone)]
pub(crate) struct Restriction {
    pub(crate) deny: Arc<DenyList>,
    cursor: Cursor,
    hidden: BTreeSet<RelPath>,
}

impl Restriction {
    /// Returns the restriction for `view`. It updates `earlier` if the change log reaches back to
    /// it.
    pub(crate) fn update(
        earlier: Option<Arc<Self>>,
        deny: &Arc<DenyList>,
        view: &View,
    ) -> Arc<Self> {
        let is_hidden = |path: &&RelPath| view.get(path).is_some() && deny.denies(path.as_path());
        let cursor = view.cursor();
        if let Some(mut known) = earlier
            && let changes = view.changes_since(known.cursor)
            && !changes.overflowed
        {
            if known.cursor != cursor {
                let known = Arc::make_mut(&mut known);
                let changed = changes.changes.iter().map(|(path, _)| path);
                known.hidden.retain(|path| view.get(path).is_some());
                known.hidden.extend(changed.filter(is_hidden).cloned());
                known.cursor = cursor;
            }
            return known;
        }
        let hidden = view.set.files.keys().filter(is_hidden).cloned().collect();
        Arc::new(Self {
            deny: deny.clone(),
            cursor,
            hidden,
        })
    }
}

#[derive(Clone)]
pub(crate) struct FileSet {
    pub(crate) files: BTreeMap<RelPath, FileEntry>,
    /// These files would be listed, but for the deny list.
    pub(crate) denied: BTreeSet<RelPath>,
    pub(crate) gaps: BTreeMap<RelPath, Gap>,
    pub(crate) log: ChangeLog,
}

impl View {
    pub fn cursor(&self) -> Cursor {
        self.set.log.cursor()
    }

    /// Returns the set that all callers share, with the files that only this one is denied.
    pub fn unrestricted(&self) -> Self {
        Self {
            set: self.set.clone(),
            restriction: None,
        }
    }

    pub fn changes_since(&self, cursor: Cursor) -> Changes {
        self.changes_except(cursor, |_, _| false)
    }

    /// Leaves out each write for which `is_skipped` holds, given the cursor just after it.
    pub fn changes_except(
        &self,
        cursor: Cursor,
        is_skipped: impl Fn(&RelPath, Cursor) -> bool,
    ) -> Changes {
        let exists = |path: &RelPath| self.set.files.contains_key(path);
        let mut found = self.set.log.since(cursor, exists, is_skipped);
        found.changes.retain(|(path, _)| !self.hides(path));
        found
    }

    pub fn get(&self, path: &RelPath) -> Option<&FileEntry> {
        self.set.files.get(path).filter(|_| self.lists(path))
    }

    /// Lists every file, ordered by path.
    pub fn files(&self) -> impl Iterator<Item = (&RelPath, &FileEntry)> {
        self.files_under(&RelPath::default())
    }

    /// Lists the files below `folder`, ordered by path.
    pub fn files_under(
        &self,
        folder: &RelPath,
    ) -> impl Iterator<Item = (&RelPath, &FileEntry)> + use<'_> {
        let files = self.set.files.range(below(folder));
        files.filter(|(path, _)| self.lists(path))
    }

    /// Lists the files that this caller is denied. Their names must not reach it.
    pub fn denied(&self) -> impl Iterator<Item = &RelPath> {
        let hidden = self.restriction.iter().flat_map(|it| &it.hidden);
        self.set.denied.iter().chain(hidden)
    }

    /// Returns whether this caller alone is denied `path`, which need not be in the set.
    pub fn hides(&self, path: &RelPath) -> bool {
        self.restriction
            .as_ref()
            .is_some_and(|it| it.deny.denies(path.as_path()))
    }

    /// Returns whether this caller may see a file of the set. It is quicker than [`Self::hides`].
    fn lists(&self, path: &RelPath) -> bool {
        self.restriction
            .as_ref()
            .is_none_or(|it| !it.hidden.contains(path))
    }
}

/// Returns the range of the paths that lie below `folder`.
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
