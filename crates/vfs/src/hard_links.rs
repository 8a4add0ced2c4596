//! Notices writes to files that have several hard links, which may come through a name outside the root.
//!
//! Such a write raises no event in the file's folder, so the file is watched itself, or else polled.

use std::collections::BTreeSet;
use std::path::Path;

use crate::RelPath;
use crate::watch::Watcher;

/// This many files are watched, which leaves the other watches for folders.
const MAX_WATCHED: usize = 16_384;

#[derive(Default)]
pub(crate) struct HardLinks {
    watched: BTreeSet<RelPath>,
    polled: BTreeSet<RelPath>,
    /// These may have been written just before their watches began.
    fresh: Vec<RelPath>,
}

impl HardLinks {
    /// Starts or stops following a file. Call it again when the file has been replaced.
    pub fn set(&mut self, root: &Path, path: &RelPath, is_linked: bool, watcher: &mut dyn Watcher) {
        let absolute = root.join(path.as_path());
        self.polled.remove(path);
        let has_place = self.watched.remove(path) || self.watched.len() < MAX_WATCHED;
        if is_linked && has_place && watcher.add_file(&absolute) {
            self.watched.insert(path.clone());
            self.fresh.push(path.clone());
        } else {
            watcher.remove_file(&absolute);
            self.polled.extend(is_linked.then(|| path.clone()));
        }
    }

    pub fn follows(&self, path: &RelPath) -> bool {
        self.watched.contains(path) || self.polled.contains(path)
    }

    /// Yields the files whose stamps this sync must compare.
    pub fn take_due(&mut self) -> impl Iterator<Item = RelPath> {
        self.fresh.drain(..).chain(self.polled.iter().cloned())
    }
}
