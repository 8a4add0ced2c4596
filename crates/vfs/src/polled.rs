//! Detects changes to single files that no watch covers, by comparing stamps on demand.

use std::path::PathBuf;

use crate::Stamp;
use crate::racy::RacyHash;

#[derive(Debug)]
pub struct PolledFile {
    path: PathBuf,
    state: State,
}

#[derive(Debug)]
enum State {
    Absent,
    /// Only a folder's presence counts.
    Folder,
    File(Stamp, RacyHash),
}

impl PolledFile {
    /// Call this before reading the file, so that no change falls in between.
    pub fn new(path: PathBuf) -> Self {
        let state = match path.metadata() {
            Err(_) => State::Absent,
            Ok(metadata) if metadata.is_dir() => State::Folder,
            Ok(metadata) => {
                let stamp = Stamp::of(&metadata);
                State::File(stamp, RacyHash::take(&path, &stamp))
            }
        };
        Self { path, state }
    }

    /// Once this is true, the file must be polled anew.
    pub fn changed(&mut self) -> bool {
        match (&mut self.state, self.path.metadata()) {
            (State::Absent, Err(_)) => false,
            (State::Folder, Ok(metadata)) => !metadata.is_dir(),
            (State::File(stamp, hash), Ok(metadata)) if *stamp == Stamp::of(&metadata) => {
                let is_stamp_trusted = *hash != RacyHash::NotNeeded && !stamp.is_racy();
                let unchanged = hash.confirms(&self.path, stamp);
                if unchanged && is_stamp_trusted {
                    *hash = RacyHash::NotNeeded;
                }
                !unchanged
            }
            _ => true,
        }
    }
}
