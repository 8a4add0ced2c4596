//! The folder of records, bounded in number and in bytes.
//!
//! | Name | Is |
//! | --- | --- |
//! | `ID.writing` | not yet complete; no project file has been touched |
//! | `ID.pending` | under way, or interrupted |
//! | `ID.done` | committed, and undoable |
//! | `ID.kept` | interrupted, and not fully rolled back; kept for the user, and never pruned |

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::record::{Record, Summary};
use crate::{Error, Result};

/// This many transactions stay undoable, unless their records take more than `MAX_HISTORY_BYTES`.
const MAX_HISTORY: usize = 1000;
const MAX_HISTORY_BYTES: u64 = 256 << 20;

pub(crate) struct History {
    folder: PathBuf,
    /// Maps the id of each committed record to its size.
    done: BTreeMap<u64, u64>,
    pending: BTreeSet<u64>,
    last_id: u64,
}

impl History {
    /// The folder is created by the first transaction.
    pub fn open(folder: &Path) -> Result<History> {
        let mut history = History {
            folder: folder.into(),
            done: BTreeMap::new(),
            pending: BTreeSet::new(),
            last_id: 0,
        };
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(history),
            other => other.map_err(Error::io("read the undo store", folder.display()))?,
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let Some((id, state)) = name.to_str().and_then(|name| name.split_once('.')) else {
                continue;
            };
            let Ok(id) = id.parse() else { continue };
            history.last_id = history.last_id.max(id);
            match state {
                "done" => drop(history.done.insert(id, file_size(&entry.path()))),
                "pending" => drop(history.pending.insert(id)),
                "writing" => drop(fs::remove_file(entry.path())),
                _ => {}
            }
        }
        Ok(history)
    }

    fn path(&self, id: u64, state: &str) -> PathBuf {
        self.folder.join(format!("{id}.{state}"))
    }

    fn failed(&self) -> impl FnOnce(io::Error) -> Error {
        Error::io("write undo data in", self.folder.display())
    }

    fn rename(&self, id: u64, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path(id, from), self.path(id, to))?;
        // Some filesystems cannot sync a folder.
        let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn begin(&mut self, record: &Record) -> Result<()> {
        let path = self.path(record.id, "writing");
        let write = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&self.folder)?;
            let mut file = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(&path)?;
            file.write_all(&record.encode()?)?;
            file.sync_all()?;
            self.rename(record.id, "writing", "pending")
        };
        write()
            .inspect_err(|_| drop(fs::remove_file(&path)))
            .map_err(self.failed())?;
        self.pending.insert(record.id);
        Ok(())
    }

    pub fn finish(&mut self, record: &Record) -> Result<()> {
        self.rename(record.id, "pending", "done")
            .map_err(self.failed())?;
        self.pending.remove(&record.id);
        let size = file_size(&self.path(record.id, "done"));
        self.done.insert(record.id, size);
        self.prune(MAX_HISTORY, MAX_HISTORY_BYTES);
        Ok(())
    }

    /// Drops the oldest records, but never the newest.
    fn prune(&mut self, max_count: usize, max_bytes: u64) {
        let mut bytes: u64 = self.done.values().sum();
        while self.done.len() > 1
            && (self.done.len() > max_count || bytes > max_bytes)
            && let Some((id, size)) = self.done.pop_first()
        {
            let _ = fs::remove_file(self.path(id, "done"));
            bytes -= size;
        }
    }

    /// Forgets a pending record that has been rolled back.
    pub fn abandon(&mut self, id: u64) -> Result<()> {
        fs::remove_file(self.path(id, "pending")).map_err(self.failed())?;
        self.pending.remove(&id);
        Ok(())
    }

    /// Sets a pending record aside for the user, and returns its new path.
    pub fn keep(&mut self, id: u64) -> Result<PathBuf> {
        self.rename(id, "pending", "kept").map_err(self.failed())?;
        self.pending.remove(&id);
        Ok(self.path(id, "kept"))
    }

    /// Returns the newest interrupted transaction, with its record if that is intact.
    pub fn interrupted(&self) -> Result<Option<(u64, Option<Record>)>> {
        self.pending
            .last()
            .map(|&id| Ok((id, self.read(id, "pending")?)))
            .transpose()
    }

    fn read(&self, id: u64, state: &str) -> Result<Option<Record>> {
        let path = self.path(id, state);
        let bytes = fs::read(&path).map_err(Error::io("read", path.display()))?;
        Ok(Record::decode(id, &bytes))
    }

    pub fn load(&self, id: u64) -> Result<Record> {
        if !self.done.contains_key(&id) {
            return Err(Error::NotFound(format!(
                "there is no transaction {id}; the last {MAX_HISTORY} are kept, within {} MiB",
                MAX_HISTORY_BYTES >> 20
            )));
        }
        let damaged = || {
            Error::NotFound(format!(
                "the undo data of transaction {id} is damaged, or from a later release"
            ))
        };
        self.read(id, "done")?.ok_or_else(damaged)
    }

    /// Yields the ids of the committed transactions, newest first.
    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.done.keys().rev().copied()
    }

    /// Returns the newest edit that has not been undone, by `caller` or else by anyone. An undo is
    /// not an edit, so repeated undos walk back through the edits.
    pub fn last_edit(&self, caller: Option<&str>) -> Option<u64> {
        let mut undone = HashSet::new();
        for id in self.ids() {
            let Some(summary) = self.summary(id).filter(|_| !undone.contains(&id)) else {
                continue;
            };
            match summary.undoes {
                Some(other) => drop(undone.insert(other)),
                None if caller.is_none_or(|caller| caller == summary.caller) => return Some(id),
                None => {}
            }
        }
        None
    }

    fn summary(&self, id: u64) -> Option<Summary> {
        let mut line = Vec::new();
        BufReader::new(File::open(self.path(id, "done")).ok()?)
            .read_until(b'\n', &mut line)
            .ok()?;
        Summary::decode(&line)
    }
}

fn file_size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_records_go_when_a_bound_is_passed() {
        let folder = tempfile::tempdir().unwrap();
        let mut history = History::open(folder.path()).unwrap();
        for _ in 0..6 {
            let record = Record {
                id: history.next_id(),
                ..Record::default()
            };
            history.begin(&record).unwrap();
            history.finish(&record).unwrap();
        }
        let on_disk = || {
            History::open(folder.path())
                .unwrap()
                .ids()
                .collect::<Vec<_>>()
        };
        history.prune(4, u64::MAX);
        assert_eq!(on_disk(), [6, 5, 4, 3]);
        history.prune(4, history.done[&6] + history.done[&5]);
        assert_eq!(on_disk(), [6, 5]);
        history.prune(4, 0);
        assert_eq!(on_disk(), [6]);
    }
}
