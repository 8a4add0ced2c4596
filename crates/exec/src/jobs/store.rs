//! Manages a folder of logs: it hands out ids, and deletes old logs to stay within its limits.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use crate::{Error, Result};

const MAX_LOGS: usize = 100;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub(super) struct Store {
    folder: PathBuf,
    /// This holds each log's size when it was last measured. It is loaded at the first job.
    sizes: Option<BTreeMap<u64, u64>>,
    until_measured: usize,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            sizes: None,
            until_measured: 0,
        }
    }

    pub fn find(&self, id: &str) -> Option<PathBuf> {
        Some(self.path(id.parse().ok()?)).filter(|path| path.is_file())
    }

    pub fn create(&mut self) -> Result<(u64, PathBuf, File)> {
        let mut id = self.sizes().keys().next_back().map_or(1, |last| last + 1);
        let file = loop {
            match self.create_new(id) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => id += 1,
                other => break other.map_err(Error::preparing(&self.folder))?,
            }
        };
        self.sizes().insert(id, 0);
        Ok((id, self.path(id), file))
    }

    /// Deletes the oldest logs that `release` agrees to, until one more fits the limits.
    pub fn prune(&mut self, release: impl FnMut(u64) -> bool) {
        // Measuring every log before every job would be much of a quick job's cost.
        const MEASURE_EVERY: usize = 8;
        if self.until_measured == 0 {
            self.sizes = None;
            self.until_measured = MEASURE_EVERY;
        }
        self.until_measured -= 1;
        self.trim(MAX_LOGS - 1, release);
    }

    /// Measures anew, and deletes the oldest logs until the rest are within the limits.
    pub fn prune_now(&mut self, release: impl FnMut(u64) -> bool) {
        self.sizes = None;
        self.trim(MAX_LOGS, release);
    }

    fn trim(&mut self, max_logs: usize, mut release: impl FnMut(u64) -> bool) {
        let mut sizes = std::mem::take(self.sizes());
        let (mut count, mut bytes) = (sizes.len(), sizes.values().sum::<u64>());
        // The newest log is kept, because the next id follows from it.
        let newest = sizes.last_key_value().map(|(id, _)| *id);
        sizes.retain(|&id, size| {
            let over = count > max_logs || bytes > MAX_BYTES;
            let remove = over && Some(id) != newest && release(id);
            if remove {
                let _ = fs::remove_file(self.path(id));
                count -= 1;
                bytes -= *size;
            }
            !remove
        });
        self.sizes = Some(sizes);
    }

    fn path(&self, id: u64) -> PathBuf {
        self.folder.join(format!("{id}.log"))
    }

    fn create_new(&self, id: u64) -> io::Result<File> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(self.path(id))
    }

    fn sizes(&mut self) -> &mut BTreeMap<u64, u64> {
        self.sizes.get_or_insert_with(|| {
            let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
            let logs = entries.filter_map(|entry| {
                let name = entry.file_name();
                let id = name.to_str()?.strip_suffix(".log")?.parse().ok()?;
                Some((id, entry.metadata().ok()?.len()))
            });
            logs.collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_logs_go_but_not_running_ones_and_ids_never_repeat() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::new(folder.path().into());
        for expected in 1..=150 {
            store.prune(|id| id != 1);
            assert_eq!(store.create().unwrap().0, expected);
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), MAX_LOGS);
        assert!(store.find("1").is_some() && store.find("2").is_none());

        store.create().unwrap().2.set_len(MAX_BYTES + 1).unwrap();
        let mut restarted = Store::new(folder.path().into());
        restarted.prune(|_| true);
        assert_eq!(restarted.create().unwrap().0, 152);
        assert!(restarted.find("150").is_none());
    }
}
