//! Where a repository's parts lie, found by reading files alone.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use vfs::RelPath;
use worktree::GitDirs;

use crate::{Error, Result, paths};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The top of the worktree.
    pub top: PathBuf,
    /// The root, relative to `top`. Nothing outside it is reported.
    pub prefix: Vec<u8>,
    /// This worktree's own HEAD and index are here.
    pub git_dir: PathBuf,
    /// What worktrees share is here: objects, refs and configuration.
    pub common_dir: PathBuf,
}

impl Layout {
    /// The repository that holds `root`.
    pub fn discover(root: &Path) -> Result<Self> {
        root.ancestors()
            .find_map(|top| {
                let prefix = root.strip_prefix(top).ok()?.as_os_str().as_bytes().to_vec();
                Some(Self {
                    prefix,
                    ..Self::at(top)?
                })
            })
            .ok_or_else(|| Error::NotARepository(root.to_owned()))
    }

    /// The repository whose worktree starts exactly at `top`.
    pub fn at(top: &Path) -> Option<Self> {
        let GitDirs {
            own: git_dir,
            common: common_dir,
        } = GitDirs::of(top)?;
        let whole = git_dir.join("HEAD").is_file()
            && ["objects", "refs"]
                .iter()
                .all(|name| common_dir.join(name).is_dir());
        whole.then(|| Self {
            top: top.to_owned(),
            prefix: Vec::new(),
            git_dir,
            common_dir,
        })
    }

    pub fn on_disk(&self, path: &[u8]) -> PathBuf {
        if path.is_empty() {
            self.top.clone()
        } else {
            self.top.join(paths::os(path))
        }
    }

    /// A caller's path as git names it; without one, the root.
    pub fn scope(&self, path: Option<&RelPath>) -> Result<Vec<u8>> {
        match path {
            Some(path) if path.as_path().is_absolute() => Err(Error::OutsideRoot(path.to_string())),
            Some(path) if !matches!(path.as_bytes(), b"" | b".") => {
                Ok(paths::join(&self.prefix, path.as_bytes()))
            }
            _ => Ok(self.prefix.clone()),
        }
    }

    /// The way back from [`Self::scope`].
    pub fn relative(&self, path: &[u8]) -> RelPath {
        RelPath::from_bytes(paths::strip(path, &self.prefix).unwrap_or(path))
    }

    /// The operation that has stopped half way, if any.
    pub fn operation(&self) -> Option<String> {
        let has = |name: &str| self.git_dir.join(name).exists();
        for (folder, step, steps) in [
            ("rebase-merge", "msgnum", "end"),
            ("rebase-apply", "next", "last"),
        ] {
            if !has(folder) {
                continue;
            }
            let folder = self.git_dir.join(folder);
            let read =
                |name| first_line(&folder.join(name)).map(|line| line.to_str_lossy().into_owned());
            let mut text = if folder.join("applying").exists() {
                "am"
            } else {
                "rebase"
            }
            .to_owned();
            if let (Some(step), Some(steps)) = (read(step), read(steps)) {
                text += &format!(" {step}/{steps}");
            }
            if let Some(branch) = read("head-name")
                .as_deref()
                .and_then(|name| name.strip_prefix("refs/heads/"))
            {
                text += &format!(" of {branch}");
            }
            return Some(text);
        }
        [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ]
        .into_iter()
        .find_map(|(file, name)| has(file).then(|| name.to_owned()))
    }
}

fn first_line(path: &Path) -> Option<Vec<u8>> {
    paths::read_rules(path, true)?
        .lines()
        .next()
        .map(<[u8]>::to_vec)
}
