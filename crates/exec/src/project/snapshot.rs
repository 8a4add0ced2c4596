//! Notices changes to protected paths that only the guard, or nothing, could prevent.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::guard_plan::is_absent_git_dir;
use crate::{Command, Isolation, Level};

/// A file's inode, size and change time.
type Stamp = (u64, u64, i64, i64);

/// The state of a command's unenforced protected paths, taken before it runs.
#[derive(Debug)]
pub struct ProtectedSnapshot(Vec<(PathBuf, Vec<(PathBuf, Stamp)>)>);

impl ProtectedSnapshot {
    pub fn before(command: &Command, isolation: &Isolation) -> Self {
        // A path that does not exist yet cannot be mounted over.
        let unenforced = |path: &&PathBuf| match isolation.level {
            _ if isolation.has_guard && is_absent_git_dir(path) => false,
            Level::Full => !path.exists(),
            Level::Partial => true,
            Level::Unconfined => false,
        };
        let paths = command.profile.protect.iter().filter(unenforced);
        Self(paths.map(|path| (path.clone(), stamps(path))).collect())
    }

    /// Lists the files that were created or changed since the snapshot.
    pub fn touched(&self) -> Vec<PathBuf> {
        let mut touched = Vec::new();
        for (path, before) in &self.0 {
            let differing = stamps(path).into_iter().filter(|now| !before.contains(now));
            touched.extend(differing.map(|(path, _)| path));
        }
        touched.sort();
        touched.dedup();
        touched
    }
}

/// Returns a file's stamp, or those of a folder's entries. A new repository counts as one file.
fn stamps(path: &Path) -> Vec<(PathBuf, Stamp)> {
    let stamp = |path: PathBuf| {
        let meta = path.symlink_metadata().ok()?;
        let stamp = (meta.ino(), meta.size(), meta.ctime(), meta.ctime_nsec());
        Some((path, stamp))
    };
    match path.symlink_metadata() {
        Err(_) => Vec::new(),
        Ok(meta) if meta.is_dir() && !path.ends_with(".git") => {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            entries.filter_map(|entry| stamp(entry.path())).collect()
        }
        Ok(_) => stamp(path.into()).into_iter().collect(),
    }
}
