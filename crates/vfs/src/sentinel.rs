//! Single files that no watch covers, checked by stamp at each barrier.

use std::path::PathBuf;

use crate::stamp::{Stamp, Witness};

#[derive(Debug)]
pub(crate) struct Sentinel {
    path: PathBuf,
    seen: Seen,
}

#[derive(Debug)]
enum Seen {
    Absent,
    /// Only a folder's presence counts.
    Folder,
    File(Stamp, Witness),
}

impl Sentinel {
    /// Take this before reading the file, so that no change falls in between.
    pub(crate) fn new(path: PathBuf) -> Self {
        let seen = match path.metadata() {
            Err(_) => Seen::Absent,
            Ok(metadata) if metadata.is_dir() => Seen::Folder,
            Ok(metadata) => {
                let stamp = Stamp::of(&metadata);
                Seen::File(stamp, Witness::take(&path, &stamp))
            }
        };
        Self { path, seen }
    }

    pub(crate) fn changed(&mut self) -> bool {
        match (&mut self.seen, self.path.metadata()) {
            (Seen::Absent, Err(_)) => false,
            (Seen::Folder, Ok(metadata)) => !metadata.is_dir(),
            (Seen::File(stamp, witness), Ok(metadata)) if *stamp == Stamp::of(&metadata) => {
                let has_settled = *witness != Witness::NotNeeded && !stamp.is_racy();
                let unchanged = witness.confirms(&self.path, stamp);
                if unchanged && has_settled {
                    *witness = Witness::NotNeeded;
                }
                !unchanged
            }
            _ => true,
        }
    }
}
