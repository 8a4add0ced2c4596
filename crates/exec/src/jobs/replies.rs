//! Replies too long to send, kept so that they can be read as a job's log is.
//!
//! They have a store of their own, so they push out no job's log.

use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::store::Store;
use crate::{Error, Result};

/// This letter starts a reply's id, and sets it apart from a job's.
const MARK: char = 'r';

#[derive(Debug)]
pub struct ReplyStore(Mutex<Store>);

impl ReplyStore {
    /// Keeps the replies inside `jobs`, the folder of the jobs' logs.
    pub(super) fn beside(jobs: &Path) -> Self {
        Self(Mutex::new(Store::new(jobs.join("replies"))))
    }

    /// Returns the id, once all of `text` is stored.
    pub fn keep(&self, text: &str) -> Result<String> {
        let mut store = self.0.lock();
        let (id, path, mut file) = store.create()?;
        if let Err(error) = file.write_all(text.as_bytes()) {
            let _ = std::fs::remove_file(&path);
            return Err(Error::preparing(&path)(error));
        }
        store.prune_now(|_| true);
        Ok(format!("{MARK}{id}"))
    }

    pub(super) fn find(&self, id: &str) -> Option<PathBuf> {
        self.0.lock().find(id.strip_prefix(MARK)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_replies_go_and_ids_never_repeat() {
        let folder = tempfile::tempdir().unwrap();
        let replies = ReplyStore::beside(folder.path());
        for number in 1..=101 {
            assert_eq!(replies.keep("text").unwrap(), format!("r{number}"));
        }
        assert!(replies.find("r1").is_none() && replies.find("r2").is_some());
        assert_eq!(ReplyStore::beside(folder.path()).keep("").unwrap(), "r102");
    }
}
