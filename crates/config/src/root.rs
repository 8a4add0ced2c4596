//! Finds a project's root without running git.

use std::io;
use std::path::{Path, PathBuf};

/// Returns `named` if given, and else the project that holds the current directory.
pub fn find_root(named: Option<&Path>) -> io::Result<PathBuf> {
    let Some(named) = named else {
        let current = std::env::current_dir()?;
        return Ok(worktree::project_of(&current).to_owned());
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
