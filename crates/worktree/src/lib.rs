//! Where a project begins, and where git keeps its files. Nothing here runs git.

mod git_dirs;

use std::path::Path;

pub use git_dirs::{GitDirs, main_git_dir};

/// The nearest folder at or above `path` that has a `.git`.
pub fn top(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
}

/// The top of the worktree that holds `folder`, else `folder` itself.
///
/// A repository of dotfiles does not make one project of all that is in a home folder.
pub fn project_of(folder: &Path) -> &Path {
    top(folder)
        .filter(|top| !is_too_broad(top))
        .unwrap_or(folder)
}

/// Whether `folder`, which has its links resolved, is `/` or a home folder, and so no project.
pub fn is_too_broad(folder: &Path) -> bool {
    let own_home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_homes = |path: &Path| path == Path::new("/home") || path == Path::new("/Users");
    folder.parent().is_none_or(holds_homes)
        || holds_homes(folder)
        || folder == Path::new("/root")
        || own_home.as_deref() == Some(folder)
}
