//! Finds a repository's folders, and the operation in progress, by reading files alone.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use worktree::GitDirs;

use crate::error::{Error, Result};
use crate::{disk, paths};

/// These variables point git at other files than the layout's. A daemon inherits them if a git
/// hook starts it.
pub const RELOCATING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_CONFIG",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The top of the worktree.
    pub top: PathBuf,
    /// The root, relative to `top`. Nothing outside it is reported.
    pub prefix: Vec<u8>,
    /// This folder holds the worktree's own HEAD and index.
    pub git_dir: PathBuf,
    /// This folder holds what all worktrees share: objects, refs and configuration.
    pub common_dir: PathBuf,
}

impl Layout {
    /// Finds the repository that holds `root`.
    pub fn discover(root: &Path) -> Result<Self> {
        let found = root.ancestors().find_map(|top| {
            let mut layout = Self::at(top)?;
            layout.prefix = root.strip_prefix(top).ok()?.as_os_str().as_bytes().to_vec();
            Some(layout)
        });
        found.ok_or_else(|| Error::NotARepository(root.to_owned()))
    }

    /// Finds the repository whose worktree starts exactly at `top`.
    pub fn at(top: &Path) -> Option<Self> {
        let GitDirs { own, common } = GitDirs::of(top)?;
        let has_folder = |name| common.join(name).is_dir();
        let is_complete = own.join("HEAD").is_file() && has_folder("objects") && has_folder("refs");
        is_complete.then(|| Self {
            top: top.to_owned(),
            prefix: Vec::new(),
            git_dir: own,
            common_dir: common,
        })
    }

    /// Returns the absolute path for one of git's paths.
    pub fn on_disk(&self, path: &[u8]) -> PathBuf {
        match path {
            [] => self.top.clone(),
            path => self.top.join(paths::os(path)),
        }
    }

    /// Describes the merge, rebase or similar operation that has stopped half way, if any.
    pub fn operation_in_progress(&self) -> Option<String> {
        let markers = [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        let exists = |(file, _): &(&str, _)| self.git_dir.join(file).exists();
        self.rebase_progress("rebase-merge", "msgnum", "end")
            .or_else(|| self.rebase_progress("rebase-apply", "next", "last"))
            .or_else(|| Some(markers.into_iter().find(exists)?.1.to_owned()))
            .or_else(|| self.unfinished_sequence().map(str::to_owned))
            .or_else(|| Some("bisect".to_owned()).filter(|_| exists(&("BISECT_LOG", ""))))
    }

    pub fn is_rebasing(&self) -> bool {
        let mut folders = ["rebase-merge", "rebase-apply"].into_iter();
        folders.any(|folder| self.git_dir.join(folder).exists())
    }

    /// Names a cherry-pick or a revert of several commits that waits between two of them.
    fn unfinished_sequence(&self) -> Option<&'static str> {
        let steps = disk::read_config(&self.git_dir.join("sequencer/todo"), true).ok()?;
        Some(match steps.fields().next()? {
            b"revert" => "revert",
            _ => "cherry-pick",
        })
    }

    /// Returns the commits at which a shallow clone is cut off.
    pub fn shallow_commits(&self) -> Vec<String> {
        let ids = disk::read_config(&self.common_dir.join("shallow"), true).unwrap_or_default();
        ids.to_str_lossy().lines().map(str::to_owned).collect()
    }

    /// Describes the rebase whose state is in `folder`, where two files count its steps.
    fn rebase_progress(&self, folder: &str, step_file: &str, total_file: &str) -> Option<String> {
        let folder = Some(self.git_dir.join(folder)).filter(|folder| folder.exists())?;
        let first_line = |name| {
            let text = disk::read_config(&folder.join(name), true).ok()?;
            Some(text.lines().next()?.to_str_lossy().into_owned())
        };
        let is_am = folder.join("applying").exists();
        let mut text = String::from(if is_am { "am" } else { "rebase" });
        if let (Some(step), Some(total)) = (first_line(step_file), first_line(total_file)) {
            text += &format!(" {step}/{total}");
        }
        let head = first_line("head-name").unwrap_or_default();
        if let Some(branch) = head.strip_prefix("refs/heads/") {
            text += &format!(" of {branch}");
        }
        Some(text)
    }
}
