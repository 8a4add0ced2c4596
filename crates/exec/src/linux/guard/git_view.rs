//! Makes a command's git leave denied files alone, since it cannot read them.
//!
//! Git reads a copy of the index in which they are marked `skip-worktree`, and a copy of
//! `info/exclude` that lists them.
//!
//! Invariant: the marks are taken out of each new index before it replaces the old one, so no
//! other git ever sees them.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::calls::{Action, Call};
use super::files;
use super::verdict::Verdict;
use crate::git_index::Index;
use crate::guard_plan::Worktree;

pub(super) struct GitView {
    top: PathBuf,
    index: PathBuf,
    exclude: PathBuf,
    /// The denied paths, relative to `top`.
    denied: BTreeSet<Vec<u8>>,
}

impl GitView {
    pub fn new<'a>(worktree: &Worktree, denied: impl Iterator<Item = &'a Path>) -> Self {
        let relative = denied.filter_map(|path| path.strip_prefix(&worktree.top).ok());
        Self {
            top: (&worktree.top).into(),
            index: (&worktree.index).into(),
            exclude: (&worktree.exclude).into(),
            denied: relative
                .map(|path| path.as_os_str().as_bytes().to_vec())
                .collect(),
        }
    }

    /// Returns `None` for a call that needs no other view.
    pub fn judge(&self, call: &Call) -> Option<Verdict> {
        let (bytes, modified) = match &call.action {
            Action::Read if call.path == self.index && call.is_by_git() => {
                let (bytes, modified) = files::read(&self.index)?;
                (self.marked(&bytes)?, modified)
            }
            Action::Read if call.path == self.exclude && call.is_by_git() => {
                let (mut bytes, modified) = files::read(&self.exclude)?;
                bytes.extend(self.denied.iter().flat_map(|path| exclusion(path)));
                (bytes, modified)
            }
            Action::Rename { from, .. } if call.path == self.index => {
                return self.unmark(from)?.err().map(|_| Verdict::Fail(libc::EIO));
            }
            _ => return None,
        };
        files::in_memory(&bytes, modified).ok().map(Verdict::Open)
    }

    /// Whether git may read, remove or write a denied file. It may if its objects hold those very
    /// bytes, or if the file is gone, so that a checkout works and nothing is lost or newly shown.
    pub fn lets_git_use(&self, call: &Call) -> bool {
        let Some(name) = call
            .path
            .strip_prefix(&self.top)
            .ok()
            .filter(|_| call.is_by_git())
        else {
            return false;
        };
        let (Some((content, _)), Some((bytes, _))) =
            (files::read(&call.path), files::read(&self.index))
        else {
            return call.path.symlink_metadata().is_err();
        };
        let entries = Index::parse(&bytes)
            .map(|index| index.entries)
            .unwrap_or_default();
        entries
            .iter()
            .any(|entry| entry.path == name.as_os_str().as_bytes() && entry.holds(&content))
    }

    fn denies(&self, path: &[u8]) -> bool {
        let folders = memchr::memchr_iter(b'/', path).map(|end| &path[..end]);
        folders.chain([path]).any(|it| self.denied.contains(it))
    }

    fn marked(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut index = Index::parse(bytes)?;
        let entries = index
            .entries
            .iter_mut()
            .filter(|it| !it.is_in_conflict() && self.denies(&it.path));
        let count = entries.map(|entry| entry.set_skips_worktree(true)).count();
        (count > 0).then(|| index.to_bytes())
    }

    /// Gives the denied entries of a new index the marks that the user left in the old one.
    fn unmark(&self, new_index: &Path) -> Option<std::io::Result<()>> {
        let ((old, _), (new, modified)) = (files::read(&self.index)?, files::read(new_index)?);
        let skipped = Index::parse(&old)?
            .entries
            .into_iter()
            .filter(|entry| entry.skips_worktree());
        let skipped = BTreeSet::from_iter(skipped.map(|entry| entry.path));
        let (mut index, mut is_changed) = (Index::parse(&new)?, false);
        for entry in index.entries.iter_mut().filter(|it| it.skips_worktree()) {
            if self.denies(&entry.path) && !skipped.contains(&entry.path) {
                entry.set_skips_worktree(false);
                is_changed = true;
                // Git would have checked for a change within the second of the entry's own time.
                let file = self.top.join(std::ffi::OsStr::from_bytes(&entry.path));
                if file
                    .symlink_metadata()
                    .is_ok_and(|it| it.mtime() == i64::from(entry.mtime_seconds()))
                    && !files::read(&file).is_some_and(|(it, _)| entry.holds(&it))
                {
                    entry.distrust_stat();
                }
            }
        }
        is_changed.then(|| files::overwrite(new_index, &index.to_bytes(), modified))
    }
}

/// Returns the line of an ignore file that matches exactly `path`.
fn exclusion(path: &[u8]) -> Vec<u8> {
    let escaped = path.iter().flat_map(|&byte| match byte {
        b'\n' | b'\r' => vec![b'?'],
        b'*' | b'?' | b'[' | b'\\' | b' ' => vec![b'\\', byte],
        _ => vec![byte],
    });
    b"\n/".iter().copied().chain(escaped).collect()
}
