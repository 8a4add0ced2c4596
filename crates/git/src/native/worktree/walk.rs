//! Finds the folders to watch, and the untracked files in them.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::ignore::Ignores;
use super::{Tracker, take_within};
use crate::error::unless_unreachable;
use crate::layout::Layout;
use crate::native::Request;
use crate::native::objects::SUBMODULE;
use crate::{Result, paths};

/// What a folder passes on to its entries.
#[derive(Clone)]
pub struct Folder {
    ignores: Ignores,
    /// It is only here for the tracked files in it.
    ignored: bool,
}

/// Whether git treats the folder as a repository of its own, and stays out.
pub fn is_repository(request: &Request<'_>, folder: &[u8]) -> bool {
    request.index.below(folder).is_empty() && Layout::at(&request.layout.on_disk(folder)).is_some()
}

fn list(folder: &Path) -> Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    for entry in unless_unreachable(folder, fs::read_dir(folder))?
        .into_iter()
        .flatten()
    {
        entries.extend(unless_unreachable(
            folder,
            entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))),
        )?);
    }
    Ok(entries)
}

impl Tracker {
    /// Visits `start` and all below it. Its parent must be a known folder.
    pub(super) fn walk(&mut self, request: &Request<'_>, start: &[u8]) -> Result<()> {
        let known = take_within(&mut self.folders, start);
        let parent = match self.folders.get(paths::split(start).0) {
            Some(parent) => parent.clone(),
            None => {
                let ignores = request
                    .settings
                    .excludes
                    .iter()
                    .fold(Ignores::default(), |outer, text| outer.with(b"", text));
                Folder {
                    ignores,
                    ignored: false,
                }
            }
        };
        let mut pending = Vec::new();
        let first = request.layout.on_disk(start);
        if let Some(meta) = unless_unreachable(&first, first.symlink_metadata())? {
            pending.extend(self.visit(request, start.to_vec(), meta.file_type(), &parent));
        }
        while let Some((path, mut folder)) = pending.pop() {
            crate::error::check(request.caller.cancel)?;
            let on_disk = request.layout.on_disk(&path);
            if let Some(Err(error)) = self.watcher.as_mut().map(|watcher| watcher.add(&on_disk)) {
                tracing::warn!("git status will scan the whole worktree each time: {error}");
                (self.watcher, self.backend) = (None, vfs::watch::Backend::None);
            }
            let entries = list(&on_disk)?;
            let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
            if !path.is_empty() && has(".git") {
                let is_repository = is_repository(request, &path);
                self.nested.insert(path.clone(), is_repository);
                if is_repository {
                    if request.index.at(&path).is_empty() {
                        self.state.untracked.insert([&path, &b"/"[..]].concat());
                    }
                    continue;
                }
            }
            if has(".gitignore") {
                let file = on_disk.join(".gitignore");
                let rules = unless_unreachable(&file, paths::try_read_rules(&file, false))?;
                folder.ignores = folder.ignores.with(&path, &rules.unwrap_or_default());
            }
            for (name, kind) in entries.iter().filter(|(name, _)| name != ".git") {
                pending.extend(self.visit(
                    request,
                    paths::join(&path, name.as_bytes()),
                    *kind,
                    &folder,
                ));
            }
            self.folders.insert(path, folder);
        }
        if let Some(watcher) = &mut self.watcher {
            let gone = known
                .iter()
                .filter(|path| !self.folders.contains_key(*path));
            gone.for_each(|path| watcher.remove(&request.layout.on_disk(path)));
        }
        Ok(())
    }

    /// Notes an untracked file, or gives a folder to go into.
    fn visit(
        &mut self,
        request: &Request<'_>,
        path: Vec<u8>,
        kind: FileType,
        parent: &Folder,
    ) -> Option<(Vec<u8>, Folder)> {
        if !paths::touches(&path, &request.layout.prefix) {
            return None;
        }
        let indexed = request.index.at(&path);
        let is_ignored =
            || !path.is_empty() && (parent.ignored || parent.ignores.matches(&path, kind.is_dir()));
        if kind.is_dir() {
            let ignored = is_ignored();
            let skip = indexed.iter().any(|entry| entry.item.mode == SUBMODULE)
                || ignored && request.index.below(&path).is_empty();
            return (!skip).then(|| {
                (
                    path,
                    Folder {
                        ignores: parent.ignores.clone(),
                        ignored,
                    },
                )
            });
        }
        if indexed.is_empty() && (kind.is_file() || kind.is_symlink()) && !is_ignored() {
            self.state.untracked.insert(path);
        }
        None
    }
}
