//! Finds where a project begins, and where git keeps its files. Nothing here runs git.

mod git_dirs;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use git_dirs::{GitDirs, main_git_dir};

/// Returns the nearest folder at or above `path` that has a `.git`.
pub fn top(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
}

/// Returns the top of the worktree that holds `folder`, or else `folder` itself.
///
/// A repository at a home folder, such as one of dotfiles, does not count as a worktree here.
pub fn project_of(folder: &Path) -> &Path {
    top(folder)
        .filter(|top| !is_too_broad(top))
        .unwrap_or(folder)
}

/// Returns whether `folder` is `/` or a home folder, and so cannot be a project. Its links must
/// already be resolved.
pub fn is_too_broad(folder: &Path) -> bool {
    static OWN_HOME: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::home_dir()?.canonicalize().ok());
    let holds_homes = |path: &Path| path == Path::new("/home") || path == Path::new("/Users");
    folder.parent().is_none_or(holds_homes)
        || holds_homes(folder)
        || folder == Path::new("/root")
        || OWN_HOME.as_deref() == Some(folder)
}
