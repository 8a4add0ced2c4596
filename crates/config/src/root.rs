//! Finds a project's root without running git.

use std::io;
use std::path::{Path, PathBuf};

/// `named` if given; else the top of the worktree that holds the current directory; else that directory.
pub fn find_root(named: Option<&Path>) -> io::Result<PathBuf> {
    let Some(named) = named else {
        let current = std::env::current_dir()?;
        return Ok(worktree_top(&current).unwrap_or(&current).to_owned());
    };
    let unusable = |reason: &dyn std::fmt::Display| {
        io::Error::other(format!(
            "cannot use {} as the root: {reason}",
            named.display()
        ))
    };
    let root = named.canonicalize().map_err(|error| unusable(&error))?;
    if root.is_dir() {
        Ok(root)
    } else {
        Err(unusable(&"it is not a folder"))
    }
}

/// The nearest folder at or above `path` that has a `.git`.
pub fn worktree_top(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
}

/// The git directory that all worktrees of a repository share.
///
/// A linked worktree counts only if the repository points back at it, since anyone can write a `.git` file.
pub fn main_git_dir(top: &Path) -> Option<PathBuf> {
    let first_line = |path: PathBuf| {
        Some(
            std::fs::read_to_string(path.is_file().then_some(path)?)
                .ok()?
                .lines()
                .next()?
                .to_owned(),
        )
    };
    let dot_git = top.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return dot_git.canonicalize().ok();
    }
    let own = top
        .join(first_line(dot_git.clone())?.strip_prefix("gitdir: ")?)
        .canonicalize()
        .ok()?;
    let common = first_line(own.join("commondir"))?;
    let common = own.join(common).canonicalize().ok()?;
    let points_back = own
        .join(first_line(own.join("gitdir"))?)
        .canonicalize()
        .ok()?
        == top.canonicalize().ok()?.join(".git");
    (points_back && own.parent() == Some(&common.join("worktrees"))).then_some(common)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_cannot_declare_itself_a_worktree() {
        let top = tempfile::tempdir().unwrap();
        let [git_dir, by_file, by_link] =
            [".git", "by_file", "by_link"].map(|name| top.path().join(name));
        [&git_dir, &by_file, &by_link]
            .iter()
            .for_each(|folder| std::fs::create_dir(folder).unwrap());
        std::fs::write(by_file.join(".git"), "gitdir: ../.git\n").unwrap();
        std::os::unix::fs::symlink(&git_dir, by_link.join(".git")).unwrap();
        assert_eq!(main_git_dir(top.path()), git_dir.canonicalize().ok());
        assert_eq!(
            (main_git_dir(&by_file), main_git_dir(&by_link)),
            (None, None)
        );
    }
}
