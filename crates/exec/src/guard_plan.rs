//! Says what a command's guard enforces. The guard checks the command's calls by path, and so does
//! what neither a mount nor Landlock can: it protects a path that does not exist, and refuses a
//! file while its folder stays writable and its metadata stays true.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use policy::{FileId, follow_links};
use serde::{Deserialize, Serialize};
use worktree::GitDirs;

use crate::git_index::Index;
use crate::{Level, Profile};

/// This many denied files also get a mount, which no race can get past. Each costs time.
const MAX_MOUNTED: usize = 64;
/// The guard checks each change to these files of a worktree's git directory.
const CHECKED: [&str; 5] = ["commondir", "config", "config.worktree", "gitdir", "hooks"];

/// Every path in it is absolute. They are strings because serde refuses a path that is not UTF-8.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct GuardPlan {
    pub writable: Vec<OsString>,
    /// These lie in a writable overlay, and are not writable themselves.
    pub read_only: Vec<OsString>,
    pub creatable: Vec<OsString>,
    pub protected: Vec<OsString>,
    pub denied: Vec<OsString>,
    pub denied_ids: Vec<FileId>,
    /// The repository's git directory, in which the command may register worktrees.
    pub git_dir: Option<OsString>,
    /// The `.git` that does not exist yet, and that `git init` may create.
    pub new_git_dir: Option<OsString>,
    /// The worktrees that hold denied files.
    pub worktrees: Vec<Worktree>,
    pub sockets: Option<SocketPlan>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SocketPlan {
    /// Whether the loopback is the machine's own, so that the guard must decide each connection.
    pub is_shared: bool,
    pub granted: Vec<SocketAddr>,
    pub reserved_ports: Vec<u16>,
    /// Whether the proxy leads anywhere.
    pub has_hosts: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Worktree {
    pub top: OsString,
    pub index: OsString,
    pub exclude: OsString,
}

impl GuardPlan {
    /// Returns `None` if the profile needs no guard. Adds to `profile.hide` what a mount can cover too.
    pub fn new(
        level: Level,
        profile: &mut Profile,
        sockets: Option<SocketPlan>,
        tracked: &TrackedFiles,
    ) -> Option<Self> {
        let real = |path: &PathBuf| follow_links("/".into(), path);
        let overlays = Vec::from_iter(profile.overlays.iter().map(|it| it.folder.clone()));
        let scratch = profile
            .scratch
            .iter()
            .filter(|_| level == Level::Full)
            .cloned();
        let writable = Vec::from_iter(
            profile
                .write
                .iter()
                .filter_map(real)
                .chain(overlays.clone())
                .chain(scratch),
        );
        let is_original = |path: &&PathBuf| {
            overlays.iter().any(|it| path.starts_with(it))
                && !profile.write.iter().any(|it| path.starts_with(it))
        };
        let is_writable = |path: &PathBuf| writable.iter().any(|it| path.starts_with(it));
        // A mount would keep `git worktree remove` from removing these, and the guard checks them anyway.
        let worktrees = profile.git_dir.as_ref().map(|it| it.join("worktrees"));
        let is_in = |path: &PathBuf, folder: &Option<PathBuf>| {
            folder.as_ref().is_some_and(|it| path.starts_with(it))
        };
        let own = profile
            .own_git_dir
            .clone()
            .filter(|it| is_in(it, &worktrees));
        let is_control_file = |path: &PathBuf| {
            path.ancestors().nth(2) == worktrees.as_deref()
                && CHECKED.iter().any(|it| path.ends_with(it))
        };
        profile
            .protect
            .retain(|path| !is_control_file(path) || is_in(path, &own));
        let (new_git_dirs, named): (Vec<_>, Vec<_>) =
            profile.protect.iter().partition(|it| is_absent_git_dir(it));
        // A protected link must not be replaced, nor its target changed.
        let spellings = named
            .into_iter()
            .flat_map(|path| [Some(path.clone()), real(path)]);
        let protected = BTreeSet::from_iter(spellings.flatten().filter(is_writable));
        if protected.is_empty()
            && profile.deny.is_empty()
            && profile.deny_ids.is_empty()
            && profile.creatable.is_empty()
            && sockets.is_none()
        {
            return None;
        }
        let mut plan = Self {
            new_git_dir: new_git_dirs.first().map(Into::into),
            git_dir: profile.git_dir.clone().map(Into::into),
            writable: writable.into_iter().map(Into::into).collect(),
            read_only: profile
                .read
                .iter()
                .filter(is_original)
                .map(Into::into)
                .collect(),
            sockets,
            protected: protected.into_iter().map(Into::into).collect(),
            creatable: profile.creatable.iter().map(Into::into).collect(),
            denied: profile.deny.iter().map(Into::into).collect(),
            denied_ids: profile.deny_ids.clone(),
            worktrees: Vec::new(),
        };
        let untracked = plan.find_worktrees(&profile.deny, tracked);
        if level == Level::Full {
            profile.hide.extend(untracked);
        }
        Some(plan)
    }

    /// Returns the first denied paths that git does not track. A mount would show git another file.
    fn find_worktrees(&mut self, denied: &[PathBuf], tracked: &TrackedFiles) -> Vec<PathBuf> {
        let (mut tops, mut indexes, mut untracked) = (HashMap::new(), HashMap::new(), Vec::new());
        for path in denied {
            let folder = path.parent().unwrap_or(path);
            let top = *tops.entry(folder).or_insert_with(|| worktree::top(folder));
            let index = top.and_then(|top| {
                indexes
                    .entry(top)
                    .or_insert_with(|| self.add_worktree(top, tracked))
                    .clone()
            });
            let is_tracked = top.zip(index).is_some_and(|(top, paths)| {
                let name = path
                    .strip_prefix(top)
                    .unwrap_or(path)
                    .as_os_str()
                    .as_bytes();
                let inside = [name, b"/"].concat();
                paths.contains(name)
                    || paths
                        .range(inside.clone()..)
                        .next()
                        .is_some_and(|it| it.starts_with(&inside))
            });
            if untracked.len() < MAX_MOUNTED && !is_tracked {
                untracked.push(path.clone());
            }
        }
        untracked
    }

    fn add_worktree(&mut self, top: &Path, tracked: &TrackedFiles) -> Option<Arc<Paths>> {
        let GitDirs { own, common } = GitDirs::of(top)?;
        let (index, exclude) = (own.join("index"), common.join("info/exclude"));
        let paths = tracked.of(&index);
        self.worktrees.push(Worktree {
            top: top.into(),
            index: index.into(),
            exclude: exclude.into(),
        });
        paths
    }
}

/// Whether a protected path is a `.git` that does not exist. The guard lets `git init` create it.
pub(crate) fn is_absent_git_dir(path: &Path) -> bool {
    path.ends_with(".git") && path.symlink_metadata().is_err()
}

type Paths = BTreeSet<Vec<u8>>;
/// An index file's inode, size and change time.
type Stamp = (u64, u64, i64, i64);

/// Remembers the paths in each index file until that file changes.
#[derive(Default)]
pub(crate) struct TrackedFiles(Mutex<HashMap<PathBuf, (Stamp, Arc<Paths>)>>);

impl TrackedFiles {
    fn of(&self, index: &Path) -> Option<Arc<Paths>> {
        let meta = index.metadata().ok().filter(|it| it.is_file())?;
        let stamp = (meta.ino(), meta.size(), meta.ctime(), meta.ctime_nsec());
        let mut known = self.0.lock();
        if known
            .get(index)
            .is_none_or(|(earlier, _)| *earlier != stamp)
        {
            let paths = Index::parse(&std::fs::read(index).ok()?)?.paths();
            known.insert(index.into(), (stamp, Arc::new(paths)));
        }
        Some(known.get(index)?.1.clone())
    }
}
