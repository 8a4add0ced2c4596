//! How much is kept, and for how long.

use std::fs;
use std::path::Path;
use std::time::Duration;

pub const MAX_AGE: Duration = Duration::from_secs(14 * 24 * 3600);
/// The snapshot's file in a store. Every command writes to it.
pub(crate) const SNAPSHOT_FILE: &str = "snapshot";

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub file_bytes: u64,
    pub ignored_file_bytes: u64,
    /// The copies of the files that exist now take at most this much.
    pub current_bytes: u64,
    /// The oldest records go when all content together takes more than this.
    pub total_bytes: u64,
    pub records: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 32 << 20,
            ignored_file_bytes: 1 << 20,
            current_bytes: 1 << 30,
            total_bytes: 2 << 30,
            records: 1000,
        }
    }
}

/// Deletes the store of a project in which no command has run for [`MAX_AGE`].
pub fn remove_if_unused(store: &Path) {
    let used = store
        .join(SNAPSHOT_FILE)
        .metadata()
        .and_then(|it| it.modified());
    if used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE)) {
        tracing::info!("removing the unused checkpoints in {}", store.display());
        let _ = fs::remove_dir_all(store);
    }
}
