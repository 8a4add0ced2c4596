//! How the worktree differs from the index, kept between calls.
//!
//! Invariant: an event, a record in the change log or a changed index entry only names a path to
//! look at again; the disk says what is there. In any doubt that path is the top.

mod compare;
mod ignore;
mod submodules;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use vfs::watch::{self, Event, Watcher};

use super::Request;
use super::index::{Index, bounds_below};
use super::objects::Item;
use crate::repository::Slot;
use crate::{Result, paths};

#[derive(Clone, Default)]
pub struct Worktree {
    /// Tracked paths that differ from the index, and all that are in conflict.
    pub changed: BTreeMap<Vec<u8>, Found>,
    /// A repository's path ends with a slash.
    pub untracked: BTreeSet<Vec<u8>>,
    pub skipped_filters: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Found {
    /// `None` if it is gone. Only a submodule has its id here.
    pub item: Option<Item>,
    /// A submodule whose tracked files have changes.
    pub edited_inside: bool,
}

impl Worktree {
    pub fn has_edited_submodule(&self, path: &[u8]) -> bool {
        self.changed
            .get(path)
            .is_some_and(|found| found.edited_inside)
    }
}

#[derive(Default)]
pub struct Tracker {
    backend: watch::Backend,
    /// `None` before the first scan, and wherever events cannot be had.
    watcher: Option<Watcher>,
    cursor: vfs::Cursor,
    /// The index that `state` is relative to.
    index: Arc<Index>,
    /// The trust that filters were run with, once any has been needed.
    filtered_with: Option<bool>,
    /// Cleared only by a scan that finishes, so a cancelled one loses nothing.
    suspects: BTreeSet<Vec<u8>>,
    /// The watched folders: all that git does not ignore, and all that hold tracked files.
    folders: BTreeMap<Vec<u8>, walk::Folder>,
    state: Worktree,
    /// Folders with a `.git` in them, and whether each counted as a repository.
    nested: BTreeMap<Vec<u8>, bool>,
    submodules: HashMap<Vec<u8>, Slot>,
}

impl Request<'_> {
    pub(super) fn worktree(&self) -> Result<Worktree> {
        let mut tracker = self.kept.tracker.lock();
        tracker.collect_suspects(self);
        for path in tracker.paths_to_scan() {
            tracker.forget(&path);
            tracker.walk(self, &path)?;
            tracker.compare(self, &path)?;
        }
        tracker.suspects.clear();
        let mut worktree = tracker.state.clone();
        tracker.add_submodules(self, &mut worktree)?;
        Ok(worktree)
    }
}

impl Tracker {
    pub fn new(backend: watch::Backend) -> Self {
        Self {
            backend,
            ..Self::default()
        }
    }

    fn collect_suspects(&mut self, request: &Request<'_>) {
        let layout = request.layout;
        let mut suspects = Vec::new();
        // The change log also has the writes that raise no event here: through a hard link or a mapping.
        // A nested repository has no watcher, and is scanned whole.
        let vfs = request
            .caller
            .vfs
            .filter(|_| request.caller.mount.is_empty());
        if let Some(view) = vfs.and_then(|vfs| vfs.sync().ok()) {
            let log = view.changes_since(std::mem::replace(&mut self.cursor, view.cursor()));
            suspects.extend(
                log.changes
                    .iter()
                    .map(|(path, _)| paths::join(&layout.prefix, path.as_bytes())),
            );
            suspects.extend(log.overflowed.then(Vec::new));
        }
        match &mut self.watcher {
            Some(watcher) => watcher.drain(|event| match event {
                Event::Written(path) | Event::Touched(path) | Event::Entry(path) => {
                    suspects.push(
                        path.strip_prefix(&layout.top)
                            .map_or(Vec::new(), |path| path.as_os_str().as_bytes().to_vec()),
                    );
                }
                Event::Overflow => suspects.push(Vec::new()),
            }),
            None => {
                self.watcher = Watcher::with_backend(self.backend).ok();
                suspects.push(Vec::new());
            }
        }
        if self
            .filtered_with
            .take_if(|trusted| *trusted != (request.caller.trusted)())
            .is_some()
        {
            self.state.skipped_filters.clear();
            suspects.push(Vec::new());
        }
        if !Arc::ptr_eq(&self.index, &request.index) {
            let old = std::mem::replace(&mut self.index, request.index.clone());
            if !suspects.iter().any(Vec::is_empty) {
                suspects.extend(differences(&old, &self.index).map(<[u8]>::to_vec));
            }
        }
        // What makes a folder a repository lies inside its `.git`, which is not watched.
        let turned = self
            .nested
            .iter()
            .filter(|(folder, was)| walk::is_repository(request, folder) != **was);
        suspects.extend(turned.map(|(folder, _)| folder.clone()));

        let places = suspects.iter().filter_map(|path| match paths::split(path) {
            (b"", b".git") => None,
            (folder, b".git" | b".gitignore" | b".gitattributes") => Some(folder),
            _ => Some(path.as_slice()),
        });
        self.suspects.extend(
            places
                .filter(|path| paths::touches(path, &layout.prefix))
                .map(<[u8]>::to_vec),
        );
    }

    /// Lifts each suspect until its parent is a known folder, and drops those below another.
    fn paths_to_scan(&mut self) -> Vec<Vec<u8>> {
        let lift = |path: &Vec<u8>| {
            let mut path = path.as_slice();
            while !path.is_empty() && !self.folders.contains_key(paths::split(path).0) {
                path = paths::split(path).0;
            }
            path.to_vec()
        };
        self.suspects = self.suspects.iter().map(lift).collect();
        let is_outermost = |path: &&Vec<u8>| {
            let mut above = std::iter::successors(Some(path.as_slice()), |path| {
                (!path.is_empty()).then(|| paths::split(path).0)
            });
            above
                .by_ref()
                .skip(1)
                .all(|folder| !self.suspects.contains(folder))
        };
        self.suspects.iter().filter(is_outermost).cloned().collect()
    }

    /// Drops the findings at and below `path`.
    fn forget(&mut self, path: &[u8]) {
        take_within(&mut self.state.changed, path);
        take_within(&mut self.nested, path);
        if path.is_empty() {
            self.state.untracked.clear();
        } else {
            self.state.untracked.remove(path);
            self.state
                .untracked
                .extract_if(bounds_below(path), |_| true)
                .for_each(drop);
        }
    }
}

/// Removes the entries at and below `path`, and gives their keys.
fn take_within<V>(map: &mut BTreeMap<Vec<u8>, V>, path: &[u8]) -> Vec<Vec<u8>> {
    if path.is_empty() {
        return std::mem::take(map).into_keys().collect();
    }
    let itself = map.remove_entry(path);
    map.extract_if(bounds_below(path), |_, _| true)
        .chain(itself)
        .map(|(key, _)| key)
        .collect()
}

/// The paths whose entries differ between two indexes.
fn differences<'a>(old: &'a Index, new: &'a Index) -> impl Iterator<Item = &'a [u8]> {
    let (mut old, mut new) = (old.entries.iter().peekable(), new.entries.iter().peekable());
    std::iter::from_fn(move || {
        while old.peek().is_some() && old.peek() == new.peek() {
            old.next();
            new.next();
        }
        let old_first = old.peek().is_some_and(|a| {
            new.peek()
                .is_none_or(|b| (&a.path, a.stage) <= (&b.path, b.stage))
        });
        if old_first { old.next() } else { new.next() }.map(|entry| &*entry.path)
    })
}
