//! The folder of records. Each holds what one job or one restore changed.
//!
//! | Name | Is the record of |
//! | --- | --- |
//! | `NUMBER-job-ID` | a job |
//! | `NUMBER-transaction-ID` | a restore |
//! | `pending` | a restore that is under way, or was interrupted |
//!
//! Numbers rise with time. A record is one frame, in the format of `frames.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::frames::{self, HEADER};
use crate::node::Change;

pub(crate) const FOLDER: &str = "records";
pub(crate) const PENDING: &str = "pending";

/// What made a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Job(u64),
    Transaction(u64),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The start, in milliseconds since 1970.
    pub started_ms: u64,
    /// This is false for a job that outlasted its call, during which people may have saved files.
    pub is_author_known: bool,
    /// The git directory outside the root that the changes refer to.
    pub outer_git_dir: Option<Vec<u8>>,
    /// The object folders that lost objects.
    pub pruned: Vec<Vec<u8>>,
    /// The changes are ordered by path.
    pub changes: Vec<Change>,
}

pub(crate) struct Records {
    folder: PathBuf,
    pub by_number: BTreeMap<u64, Source>,
}

impl Records {
    pub fn open(folder: PathBuf) -> Self {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let records = entries.filter_map(|entry| {
            let name = entry.file_name();
            let (number, rest) = name.to_str()?.split_once('-')?;
            let source = match rest.split_once('-')? {
                ("job", id) => Source::Job(id.parse().ok()?),
                ("transaction", id) => Source::Transaction(id.parse().ok()?),
                _ => return None,
            };
            Some((number.parse().ok()?, source))
        });
        Self {
            by_number: records.collect(),
            folder,
        }
    }

    fn path(&self, number: u64, source: Source) -> PathBuf {
        self.folder.join(match source {
            Source::Job(id) => format!("{number}-job-{id}"),
            Source::Transaction(id) => format!("{number}-transaction-{id}"),
        })
    }

    pub fn number_of(&self, source: Source) -> Option<u64> {
        self.by_number
            .iter()
            .rfind(|(_, it)| **it == source)
            .map(|(number, _)| *number)
    }

    pub fn load(&self, number: u64) -> Option<Record> {
        frames::read(&self.path(number, *self.by_number.get(&number)?)).pop()
    }

    pub fn size(&self, number: u64) -> u64 {
        let file = self
            .by_number
            .get(&number)
            .and_then(|it| self.path(number, *it).metadata().ok());
        file.map_or(0, |it| it.len())
    }

    pub fn save(&mut self, number: u64, source: Source, record: &Record) -> io::Result<()> {
        frames::write_private(
            &self.path(number, source),
            &[HEADER, &frames::encode(record)?],
        )?;
        self.by_number.insert(number, source);
        Ok(())
    }

    pub fn remove(&mut self, number: u64) {
        if let Some(source) = self.by_number.remove(&number) {
            let _ = fs::remove_file(self.path(number, source));
        }
    }

    pub fn pending_path(&self) -> PathBuf {
        self.folder.join(PENDING)
    }

    pub fn begin(&self, record: &Record) -> io::Result<()> {
        frames::write_private(&self.pending_path(), &[HEADER, &frames::encode(record)?])?.sync_all()
    }

    pub fn pending(&self) -> Option<Record> {
        frames::read(&self.pending_path()).pop()
    }

    pub fn commit(&mut self, number: u64, source: Source) -> io::Result<()> {
        fs::rename(self.pending_path(), self.path(number, source))?;
        self.by_number.insert(number, source);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::{BlobId, FileNode, Kept, Node};

    /// Users keep these files across releases, so this layout must never change.
    #[test]
    fn format_1_is_still_read() {
        let id = BlobId::of(b"x");
        let file = [&[1, 0][..], id.oid().as_bytes(), &[1, 9, 7, 4]].concat();
        let changes = [
            &[3, 1, b'a'][..],
            &file,
            &[1, 1, 1, b't'],
            &[1, b'b', 1, 2, 5, 1, 3],
            &[1, b'c', 1, 4, 1, b'f', 0],
        ];
        let payload = [&[8, 1, 0, 0][..], &changes.concat()].concat();
        let record: Record = postcard::from_bytes(&payload).unwrap();
        let nodes: Vec<_> = record
            .changes
            .iter()
            .flat_map(|it| [it.before.clone(), it.after.clone()])
            .flatten()
            .collect();
        let file = FileNode {
            id,
            kept: Kept::InGit,
            size: 9,
            mode: 7,
            mtime_ns: 2,
        };
        let expected = [
            Node::File(file),
            Node::Link(b"t".into()),
            Node::Folder { mode: 5 },
            Node::SkippedFolder,
            Node::Ref("f".into()),
        ];
        assert_eq!(format!("{nodes:?}"), format!("{expected:?}"));
        assert_eq!(postcard::to_stdvec(&record).unwrap(), payload);
    }
}
