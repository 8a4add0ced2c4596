//! The file set at one point of the change log.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use policy::DenyList;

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
    /// Brings `earlier` up to `view`, by the change log where that reaches back to it.
    pub(crate) fn update(
        earlier: Option<Arc<Self>>,
        deny: &Arc<DenyList>,
        view: &View,
    ) -> Arc<Self> {
        let is_hidden = |path: &&RelPath| view.get(path).is_some() && deny.denies(path.as_path());
        let cursor = view.cursor();
        if let Some(mut known) = earlier {
            let changes = view.changes_since(known.cursor);
            if known.cursor != cursor && !changes.overflowed {
                let known = Arc::make_mut(&mut known);
                known.hidden.retain(|path| view.get(path).is_some());
                known.hidden.extend(
                    changes
                        .changes
                        .iter()
                        .map(|(path, _)| path)
                        .filter(is_hidden)
                        .cloned(),
                );
                known.cursor = cursor;
            }
            if !changes.overflowed {
                return known;
            }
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
    /// Files that would be listed, but for the deny list.
    pub(crate) denied: BTreeSet<RelPath>,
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
        let mut found = self
            .set
            .log
            .since(cursor, |path| self.set.files.contains_key(path));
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
        self.set
            .files
            .range(below(folder))
            .filter(|(path, _)| self.lists(path))
    }

    pub(crate) fn denied(&self) -> impl Iterator<Item = &RelPath> {
        self.set
            .denied
            .iter()
            .chain(self.restriction.iter().flat_map(|it| &it.hidden))
    }

    /// Whether this caller alone is denied `path`, which need not be in the set.
    pub(crate) fn hides(&self, path: &RelPath) -> bool {
        self.restriction
            .as_ref()
            .is_some_and(|it| it.deny.denies(path.as_path()))
    }

    /// This is quicker than [`Self::hides`], but knows only the files of the set.
    fn lists(&self, path: &RelPath) -> bool {
        self.restriction
            .as_ref()
            .is_none_or(|it| !it.hidden.contains(path))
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
