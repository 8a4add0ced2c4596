//! Finds the folders to watch, and the untracked files in them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use vfs::watch::{self, Watcher};

use super::ignore::Ignores;
use crate::disk::{self, skip_inaccessible};
use crate::error::Result;
use crate::layout::Layout;
use crate::native::request::Request;
use crate::object::SUBMODULE;
use crate::paths;

#[derive(Default)]
pub struct Walker {
    pub watch: watch::Backend,
    /// There is no watcher before the first scan, or where events are not available.
    pub watcher: Option<Box<dyn Watcher>>,
    /// The watched folders: all that git does not ignore, and all that hold tracked files.
    pub folders: BTreeMap<Vec<u8>, Folder>,
    pub untracked: BTreeSet<Vec<u8>>,
    /// Maps each folder that has a `.git` to whether it counted as a repository.
    nested: BTreeMap<Vec<u8>, bool>,
}

/// The rules that a folder's entries inherit.
#[derive(Clone)]
pub struct Folder {
    ignores: Ignores,
    /// An ignored folder is walked only for the tracked files in it.
    is_ignored: bool,
}

impl Walker {
    /// Replaces the results for `start` and all below it. Its parent must be a known folder.
    pub fn walk(&mut self, request: &Request<'_>, start: &[u8]) -> Result<()> {
        let layout = request.caller.layout;
        let old_folders = self.forget(start);
        let parent = self.folders.get(paths::split(start).0).cloned();
        let parent = parent.unwrap_or_else(|| {
            let [user, info] = &request.settings.excludes;
            Folder {
                ignores: Ignores::default().with(b"", user).with(b"", info),
                is_ignored: false,
            }
        });
        let mut pending = Vec::new();
        let first = layout.on_disk(start);
        if let Some(meta) = skip_inaccessible(&first, first.symlink_metadata())? {
            pending.extend(self.visit(request, start.to_vec(), meta.file_type(), &parent));
        }
        while let Some((path, mut folder)) = pending.pop() {
            request.caller.check_cancelled()?;
            let on_disk = layout.on_disk(&path);
            if let Some(Err(error)) = self.watcher.as_mut().map(|watcher| watcher.add(&on_disk)) {
                tracing::warn!("git status will scan the whole worktree each time: {error}");
                (self.watcher, self.watch) = (None, watch::Backend::None);
            }
            let entries = list(&on_disk)?;
            let is = |name: &OsString, wanted: &str| {
                name == wanted || request.settings.ignores_case && name.eq_ignore_ascii_case(wanted)
            };
            let has = |wanted: &str| entries.iter().any(|(name, _)| is(name, wanted));
            if !path.is_empty() && has(".git") {
                let is_repository = is_repository(request, &path);
                self.nested.insert(path.clone(), is_repository);
                if is_repository {
                    if request.entries_at(&path).is_empty() {
                        self.untracked.insert([&path, &b"/"[..]].concat());
                    }
                    continue;
                }
            }
            if has(".gitignore") {
                let file = on_disk.join(".gitignore");
                let rules = skip_inaccessible(&file, disk::read_config(&file, false))?;
                folder.ignores = folder.ignores.with(&path, &rules.unwrap_or_default());
            }
            for (name, kind) in entries.iter().filter(|(name, _)| !is(name, ".git")) {
                let path = request.caller.composed(paths::join(&path, name.as_bytes()));
                pending.extend(self.visit(request, path, *kind, &folder));
            }
            self.folders.insert(path, folder);
        }
        if let Some(watcher) = &mut self.watcher {
            let gone = old_folders
                .iter()
                .filter(|it| !self.folders.contains_key(*it));
            gone.for_each(|path| watcher.remove(&layout.on_disk(path)));
        }
        Ok(())
    }

    /// Returns the folders that have become repositories or stopped being ones. No event reports
    /// that, because the inside of a `.git` is not watched.
    pub fn changed_repositories(&self, request: &Request<'_>) -> impl Iterator<Item = &Vec<u8>> {
        let nested = self.nested.iter();
        nested.filter_map(|(path, was)| (is_repository(request, path) != *was).then_some(path))
    }

    /// Drops the results at and below `path`, and returns the folders among them.
    fn forget(&mut self, path: &[u8]) -> Vec<Vec<u8>> {
        if path.is_empty() {
            self.untracked.clear();
        }
        self.untracked.remove(path);
        let below = paths::bounds_below(path);
        self.untracked.extract_if(below, |_| true).for_each(drop);
        paths::remove_within(&mut self.nested, path);
        paths::remove_within(&mut self.folders, path)
    }

    /// Records an untracked file, or returns a folder to descend into.
    fn visit(
        &mut self,
        request: &Request<'_>,
        path: Vec<u8>,
        kind: FileType,
        parent: &Folder,
    ) -> Option<(Vec<u8>, Folder)> {
        if !paths::overlaps(&path, &request.caller.layout.prefix) {
            return None;
        }
        let (indexed, case) = (request.entries_at(&path), request.settings.case());
        let is_ignored = || {
            !path.is_empty()
                && (parent.is_ignored || parent.ignores.matches_in(case, &path, kind.is_dir()))
        };
        if kind.is_dir() {
            let mut folder = parent.clone();
            folder.is_ignored = is_ignored();
            let skip = indexed.iter().any(|entry| entry.object.mode == SUBMODULE)
                || folder.is_ignored && !may_hold_tracked_files(request, &path);
            return (!skip).then_some((path, folder));
        }
        if indexed.is_empty() && (kind.is_file() || kind.is_symlink()) && !is_ignored() {
            self.untracked.insert(path);
        }
        None
    }
}

fn may_hold_tracked_files(request: &Request<'_>, folder: &[u8]) -> bool {
    !request.index.below(folder).is_empty()
        || request.settings.has_spellings() && request.index.spellings(folder).next().is_some()
}

/// Returns whether git treats the folder as a repository of its own, and stays out of it.
fn is_repository(request: &Request<'_>, folder: &[u8]) -> bool {
    request.entries_below(folder).is_empty()
        && Layout::at(&request.caller.layout.on_disk(folder)).is_some()
}

fn list(folder: &Path) -> Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    let listing = skip_inaccessible(folder, fs::read_dir(folder))?;
    for entry in listing.into_iter().flatten() {
        let entry = entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)));
        entries.extend(skip_inaccessible(folder, entry)?);
    }
    Ok(entries)
}
