//! Tracks how the worktree differs from the index, and keeps the result between calls.
//!
//! Invariant: a file event, a record in the change log or a changed index entry only marks a path
//! as dirty, and the disk says what is there. In any doubt the whole worktree is dirty.

mod compare;
mod ignore;
mod spellings;
mod submodules;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use vfs::watch::{self, Event};

pub use self::ignore::Ignores;
pub use self::submodules::{NewSubmodule, StatusQuery, Submodule};

use self::compare::TrackedFiles;
use self::spellings::Spellings;
use self::submodules::Submodules;
use self::walk::Walker;
use super::index::Index;
use super::request::Request;
use crate::backend::Caller;
use crate::error::Result;
use crate::model::Skipped;
use crate::object::Object;
use crate::paths;

/// The differences between the index and the worktree.
#[derive(Default)]
pub struct Worktree {
    /// Maps each tracked path that differs or is in conflict to what is on disk, if anything.
    /// Only a submodule has its id here.
    pub changed: BTreeMap<Vec<u8>, Option<Object>>,
    /// The submodules whose tracked files have changes.
    pub dirty_submodules: BTreeSet<Vec<u8>>,
    /// The submodules that have changes inside, or are configured not to be checked for any.
    unsettled_submodules: Vec<Vec<u8>>,
    /// The path of an untracked repository ends with a slash.
    pub untracked: BTreeSet<Vec<u8>>,
    pub skipped_filters: Vec<String>,
}

impl Worktree {
    /// Lists what lies within `scope` and may differ in ways that these differences do not show.
    pub fn skipped(&self, request: &Request<'_>, scope: &[u8]) -> Vec<Skipped> {
        let within =
            |path: &[u8]| paths::is_within(path, scope).then(|| request.caller.rel_path(path));
        let repositories = self
            .untracked
            .iter()
            .filter_map(|it| within(it.strip_suffix(b"/")?));
        let submodules = self.unsettled_submodules.iter().filter_map(|it| within(it));
        let assumed = request
            .index
            .assumed_clean
            .iter()
            .filter_map(|it| within(it));
        repositories
            .map(Skipped::Repository)
            .chain(submodules.map(Skipped::Submodule))
            .chain(assumed.map(Skipped::AssumedUnchanged))
            .collect()
    }
}

#[derive(Default)]
pub struct Tracker {
    /// The position in the change log up to which paths have been marked.
    cursor: vfs::Cursor,
    /// The index that the results are relative to.
    index: Arc<Index>,
    /// The paths to scan again. Only a finished scan clears them, so a cancelled one loses nothing.
    dirty: BTreeSet<Vec<u8>>,
    /// Says why the whole worktree must be scanned next, until that has been logged.
    rescan_reason: Option<&'static str>,
    walker: Walker,
    tracked: TrackedFiles,
    submodules: Submodules,
}

impl Tracker {
    pub fn new(watch: watch::Backend, rescan_reason: &'static str) -> Self {
        let mut tracker = Self::default();
        tracker.walker.watch = watch;
        tracker.rescan_reason = Some(rescan_reason);
        tracker
    }

    /// Scans whatever may have changed since the last call, and returns all the differences.
    pub fn refresh(&mut self, request: &Request<'_>, open: NewSubmodule) -> Result<Worktree> {
        self.mark_dirty_paths(request);
        for path in self.paths_to_scan() {
            self.walker.walk(request, &path)?;
            self.tracked.compare(request, &self.walker.folders, &path)?;
        }
        self.dirty.clear();
        let (mut changed, watch) = (self.tracked.changed.clone(), self.walker.watch);
        let inside = self
            .submodules
            .compare(request, watch, open, &mut changed)?;
        Ok(Worktree {
            dirty_submodules: inside.dirty,
            unsettled_submodules: inside.unsettled,
            changed,
            untracked: self.walker.untracked.clone(),
            skipped_filters: self.tracked.skipped_filters.clone(),
        })
    }

    fn mark_dirty_paths(&mut self, request: &Request<'_>) {
        let Caller {
            layout, vfs, mount, ..
        } = request.caller;
        let (mut touched, mut rescan) = (Vec::new(), self.rescan_reason.take());
        // The change log also has the writes that raise no event here, such as those through a
        // hard link or a mapping. A nested repository has no watcher, and is scanned whole.
        if let Some(view) = vfs
            .filter(|_| mount.is_empty())
            .and_then(|it| it.sync().ok())
        {
            let log = view.changes_since(std::mem::replace(&mut self.cursor, view.cursor()));
            for (path, _) in &log.changes {
                touched.push(paths::join(&layout.prefix, path.as_bytes()));
            }
            rescan = rescan.or(log.overflowed.then_some("the change log overflowed"));
        }
        match &mut self.walker.watcher {
            Some(watcher) => watcher.drain(&mut |event| match event {
                Event::Written(path) | Event::Touched(path) | Event::Entry(path) => {
                    let path = path.strip_prefix(&layout.top).unwrap_or("".as_ref());
                    touched.push(path.as_os_str().as_bytes().to_vec());
                }
                Event::Overflow => rescan = rescan.or(Some("file events were lost")),
            }),
            None => {
                self.walker.watcher = self.walker.watch.start().ok();
                rescan = rescan.or(Some("it is not watched"));
            }
        }
        if self.tracked.forget_filters_if_trust_changed(request.caller) {
            rescan = rescan.or(Some("trust in its filters changed"));
        }
        let old_index = std::mem::replace(&mut self.index, request.index.clone());
        if rescan.is_none() && !Arc::ptr_eq(&old_index, &self.index) {
            touched.extend(differences(&old_index, &self.index).map(<[u8]>::to_vec));
        }
        touched.extend(self.walker.changed_repositories(request).cloned());

        let mut spellings = Spellings::new(request);
        for path in &touched {
            let (folder, name) = paths::split(path);
            let path = match (folder, &name.to_ascii_lowercase()[..]) {
                _ if path == b".git" => continue,
                (_, b".git" | b".gitignore" | b".gitattributes") => folder,
                _ => path,
            };
            let path = spellings.widen(path);
            if path.is_empty() {
                rescan = rescan.or(Some("its top folder, or a rules file there, changed"));
            } else if paths::overlaps(path, &layout.prefix) {
                self.dirty.insert(path.to_vec());
            }
        }
        if let Some(reason) = rescan {
            self.dirty.insert(Vec::new());
            // Without a watcher this happens on every call, so it gets the lower level.
            let top = layout.top.display();
            match self.walker.watcher {
                Some(_) => tracing::info!("git status scans all of {top}: {reason}"),
                None => tracing::debug!("git status scans all of {top}: {reason}"),
            }
        }
    }

    /// Widens each dirty path until its parent is a known folder, and returns the outermost ones.
    fn paths_to_scan(&mut self) -> Vec<Vec<u8>> {
        let widen = |path: &Vec<u8>| {
            let mut path = path.as_slice();
            while !path.is_empty() && !self.walker.folders.contains_key(paths::split(path).0) {
                path = paths::split(path).0;
            }
            path.to_vec()
        };
        self.dirty = self.dirty.iter().map(widen).collect();
        let is_outermost =
            |path: &&Vec<u8>| !paths::parents(path).any(|it| self.dirty.contains(it));
        self.dirty.iter().filter(is_outermost).cloned().collect()
    }
}

/// Returns the paths whose entries differ between two indexes.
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
