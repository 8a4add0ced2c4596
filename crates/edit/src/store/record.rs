//! One transaction on disk: its journal, and afterwards its undo data.
//!
//! Format 1 is two lines of JSON, then raw bytes:
//!
//! | Part | Holds |
//! | --- | --- |
//! | line 1 | [`Summary`]: the format, the caller, and an XXH3-64 of all that follows |
//! | line 2 | [`Manifest`]: the changes, with `start` and `end` offsets into the payload |
//! | payload | paths and contents |
//!
//! The content after a change is stored as what lies between the head and the
//! tail that it shares with the content before.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use vfs::RelPath;
use xxhash_rust::xxh3::xxh3_64;

use super::{Change, Node, bytes_of};
use crate::text::common_affixes;

const FORMAT: u32 = 1;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Record {
    pub id: u64,
    pub caller: String,
    pub undoes: Option<u64>,
    pub changes: Vec<Change>,
    /// The transaction creates these folders, which are listed outermost first.
    pub new_folders: Vec<RelPath>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    format: u32,
    checksum: u64,
    pub caller: String,
    pub undoes: Option<u64>,
}

impl Summary {
    pub fn decode(line: &[u8]) -> Option<Summary> {
        serde_json::from_slice(line)
            .ok()
            .filter(|summary: &Summary| summary.format == FORMAT)
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    changes: Vec<StoredChange>,
    new_folders: Vec<Range<usize>>,
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    path: Range<usize>,
    before: Option<StoredNode>,
    after: Option<StoredNode>,
    moved_from: Option<Range<usize>>,
    in_place: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredNode {
    link: bool,
    mode: Option<u32>,
    head: usize,
    middle: Range<usize>,
    tail: usize,
}

impl StoredNode {
    fn encode(node: &Node, base: &[u8], payload: &mut Vec<u8>) -> StoredNode {
        let bytes = node.bytes();
        let (head, tail) = common_affixes(base, bytes);
        StoredNode {
            link: !node.is_file(),
            mode: node.mode(),
            head,
            middle: append(payload, &bytes[head..bytes.len() - tail]),
            tail,
        }
    }

    fn decode(&self, base: &[u8], payload: &[u8]) -> Option<Node> {
        let tail = &base[base.len().checked_sub(self.tail)?..];
        let (head, middle) = (base.get(..self.head)?, payload.get(self.middle.clone())?);
        let bytes = [head, middle, tail].concat();
        Some(match self.link {
            true => Node::Link { target: bytes },
            false => Node::file(bytes, self.mode),
        })
    }
}

fn append(payload: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    payload.extend_from_slice(bytes);
    payload.len() - bytes.len()..payload.len()
}

/// Decodes an optional part; `None` means that it was there and is damaged.
fn optional<T, U>(stored: &Option<T>, decode: impl FnOnce(&T) -> Option<U>) -> Option<Option<U>> {
    stored
        .as_ref()
        .map_or(Some(None), |stored| decode(stored).map(Some))
}

impl Record {
    /// Yields the changes that move the file of `source` to another path.
    pub fn moves_from(&self, source: &Change) -> impl Iterator<Item = &Change> {
        let is_move = |it: &&Change| it.moved_from.as_ref() == Some(&source.path);
        self.changes.iter().filter(is_move)
    }

    pub fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let sizes = self.changes.iter().map(|it| bytes_of(&it.before).len());
        let mut payload = Vec::with_capacity(sizes.sum::<usize>() + 4096);
        let store = |change: &Change| {
            let (before, after) = (change.before.as_ref(), change.after.as_ref());
            let (base, moved_from) = (bytes_of(&change.before), change.moved_from.as_ref());
            StoredChange {
                path: append(&mut payload, change.path.as_bytes()),
                before: before.map(|node| StoredNode::encode(node, &[], &mut payload)),
                after: after.map(|node| StoredNode::encode(node, base, &mut payload)),
                moved_from: moved_from.map(|from| append(&mut payload, from.as_bytes())),
                in_place: change.in_place,
            }
        };
        let changes = self.changes.iter().map(store).collect();
        let store_path = |folder: &RelPath| append(&mut payload, folder.as_bytes());
        let manifest = Manifest {
            changes,
            new_folders: self.new_folders.iter().map(store_path).collect(),
        };
        // The payload may be large, so it is moved up instead of copied.
        let prepend = |line: Vec<u8>, rest: &mut Vec<u8>| {
            rest.reserve_exact(line.len() + 1);
            rest.splice(..0, line.into_iter().chain([b'\n']));
        };
        let mut body = payload;
        prepend(serde_json::to_vec(&manifest)?, &mut body);
        let summary = Summary {
            format: FORMAT,
            checksum: xxh3_64(&body),
            caller: self.caller.clone(),
            undoes: self.undoes,
        };
        prepend(serde_json::to_vec(&summary)?, &mut body);
        Ok(body)
    }

    /// Returns `None` if the bytes are damaged, or of a later format.
    pub fn decode(id: u64, bytes: &[u8]) -> Option<Record> {
        fn first_line(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
            memchr::memchr(b'\n', bytes).map(|end| (&bytes[..end], &bytes[end + 1..]))
        }
        let (summary, body) = first_line(bytes)?;
        let summary =
            Summary::decode(summary).filter(|summary| summary.checksum == xxh3_64(body))?;
        let (manifest, payload) = first_line(body)?;
        let manifest: Manifest = serde_json::from_slice(manifest).ok()?;
        let path = |range: &Range<usize>| payload.get(range.clone()).map(RelPath::from_bytes);
        let change = |stored: &StoredChange| {
            let before = optional(&stored.before, |node| node.decode(&[], payload))?;
            let after = optional(&stored.after, |node| {
                node.decode(bytes_of(&before), payload)
            })?;
            Some(Change {
                path: path(&stored.path)?,
                before,
                after,
                moved_from: optional(&stored.moved_from, path)?,
                in_place: stored.in_place,
            })
        };
        let new_folders = manifest.new_folders.iter().map(path);
        Some(Record {
            id,
            caller: summary.caller,
            undoes: summary.undoes,
            changes: manifest.changes.iter().map(change).collect::<Option<_>>()?,
            new_folders: new_folders.collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep these files across releases, so this text must always decode.
    #[test]
    fn format_1_is_still_read() {
        let body = concat!(
            r#"{"changes":[{"path":{"start":0,"end":1},"#,
            r#""before":{"link":false,"mode":420,"head":0,"middle":{"start":1,"end":4},"tail":0},"#,
            r#""after":{"link":false,"mode":420,"head":1,"middle":{"start":4,"end":6},"tail":1},"#,
            r#""moved_from":null,"in_place":false}],"new_folders":[]}"#,
            "\nfabcXY"
        );
        let checksum = xxh3_64(body.as_bytes());
        let stored = format!(
            "{{\"format\":1,\"checksum\":{checksum},\"caller\":\"me\",\"undoes\":null}}\n{body}"
        );
        let record = Record::decode(7, stored.as_bytes()).unwrap();
        assert_eq!(bytes_of(&record.changes[0].before), b"abc");
        assert_eq!(bytes_of(&record.changes[0].after), b"aXYc");
        assert_eq!(
            Record::decode(7, stored.replace("abc", "abd").as_bytes()),
            None
        );
    }
}
