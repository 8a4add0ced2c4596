//! Follows `.git`, and the files through which git links its directories.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

const MAX_LINK_BYTES: u64 = 64 << 10;

/// The folders that a worktree names as its repository. Anyone can write a `.git` file, so code
/// that grants permissions must use [`main_git_dir`] instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitDirs {
    /// This folder holds the worktree's own HEAD and index.
    pub own: PathBuf,
    /// This folder holds what all worktrees share: objects, refs and configuration.
    pub common: PathBuf,
}

impl GitDirs {
    /// Finds the folders of the worktree that starts exactly at `top`, unless a link is broken.
    pub fn of(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let own = if dot_git.is_dir() {
            dot_git
        } else {
            follow(top, first_line(&dot_git)?.strip_prefix(b"gitdir: ")?)?
        };
        let common = match first_line(&own.join("commondir")) {
            Some(line) => follow(&own, &line)?,
            None => own.clone(),
        };
        Some(Self { own, common })
    }
}

/// Returns the directory that all worktrees of a repository share, with its links resolved.
///
/// A linked worktree counts only if a repository outside it points back at it.
pub fn main_git_dir(top: &Path) -> Option<PathBuf> {
    let top = top.canonicalize().ok()?;
    let dot_git = top.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let GitDirs { own, common } = GitDirs::of(&top)?;
    let is_registered = own.parent() == Some(&common.join("worktrees")) && !own.starts_with(&top);
    (is_registered && follow(&own, &first_line(&own.join("gitdir"))?)? == dot_git).then_some(common)
}

fn follow(base: &Path, link: &[u8]) -> Option<PathBuf> {
    base.join(OsStr::from_bytes(link)).canonicalize().ok()
}

/// Reads the first line of a regular file. It does not block if a FIFO replaces the file.
fn first_line(path: &Path) -> Option<Vec<u8>> {
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_NONBLOCK);
    let file = path.is_file().then(|| options.open(path).ok())??;
    let mut bytes = Vec::new();
    file.take(MAX_LINK_BYTES).read_to_end(&mut bytes).ok()?;
    let line = bytes.split(|byte| b"\r\n".contains(byte)).next()?;
    (!line.is_empty()).then(|| line.to_vec())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write(path: PathBuf, text: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes the files of `git worktree add --relative-paths`, and returns the new git directory.
    fn link(base: &Path, common: &str, top: &str) -> PathBuf {
        let own = format!("{common}/worktrees/linked");
        let up = |path: &str| "../".repeat(path.split('/').count());
        write(
            base.join(top).join(".git"),
            &format!("gitdir: {}{own}\r\n", up(top)),
        );
        write(base.join(&own).join("commondir"), "../..\n");
        write(
            base.join(&own).join("gitdir"),
            &format!("{}{top}/.git\n", up(&own)),
        );
        base.join(own)
    }

    #[test]
    fn a_linked_worktree_leads_to_its_repository() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let (own, common) = (link(&base, "main/.git", "side"), base.join("main/.git"));
        for top in ["main", "side"] {
            assert_eq!(main_git_dir(&base.join(top)).as_ref(), Some(&common));
        }
        assert_eq!(
            GitDirs::of(&base.join("side")),
            Some(GitDirs { own, common })
        );
    }

    #[test]
    fn a_folder_cannot_declare_itself_a_worktree() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let own = link(&base, ".git", "side");
        write(base.join("by_file/.git"), "gitdir: ../.git\n");
        write(
            base.join("by_copy/.git"),
            &format!("gitdir: {}\n", own.display()),
        );
        fs::create_dir(base.join("by_link")).unwrap();
        std::os::unix::fs::symlink(base.join(".git"), base.join("by_link/.git")).unwrap();
        link(&base, "from_inside/fake", "from_inside");
        for top in ["by_file", "by_copy", "by_link", "from_inside"] {
            assert!(GitDirs::of(&base.join(top)).is_some(), "{top}");
            assert_eq!(main_git_dir(&base.join(top)), None, "{top}");
        }
    }
}
