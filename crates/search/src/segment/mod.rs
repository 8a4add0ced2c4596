//! One immutable piece of the index, covering some tens of megabytes of files.
//!
//! Files are cut into blocks of whole lines, and `CHUNK_BLOCKS` blocks in a row
//! make a chunk. Two filters rule blocks out:
//!
//! - Each block has a signature, with a bit for each of its 4-grams. Signatures
//!   are stored by bit, so a query ANDs a few short rows and decodes nothing.
//!   A block ends when its signature is full enough, so repetitive text costs little.
//! - Each trigram has an exact list of chunks. That serves texts too short for
//!   the signatures to be selective.

mod build;
mod format;
mod select;

use std::sync::atomic::AtomicBool;

use vfs::{Mapping, RelPath, Stamp};

pub(crate) use build::Builder;
pub(crate) use format::Block;
use format::Layout;

use crate::plan::Plan;

const CHUNK_BLOCKS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    NotUtf8,
    /// Its blocks are offsets in the transcoded text, so it is searched whole.
    Utf16,
    Binary,
    /// Too large or unreadable. It has no blocks, and every query tries it.
    Unindexed,
}

#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) path: RelPath,
    pub(crate) stamp: Stamp,
    pub(crate) kind: Kind,
    pub(crate) first_block: u32,
    /// Set by the first query that reads the file. A second one is taken as a sign that it is worth mapping.
    pub(crate) was_read: AtomicBool,
}

pub(crate) enum Bytes {
    Mapped(Mapping),
    Owned(Vec<u8>),
}

impl Bytes {
    fn with<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        match self {
            Self::Mapped(mapping) => mapping.with(read),
            Self::Owned(bytes) => Some(read(bytes)),
        }
    }
}

pub(crate) struct Segment {
    bytes: Bytes,
    layout: Layout,
    /// By path.
    pub(crate) documents: Vec<Document>,
}

impl Segment {
    /// `None` for another format version, or for any damage.
    pub(crate) fn open(bytes: Bytes) -> Option<Self> {
        let (layout, documents) = bytes.with(format::decode)??;
        Some(Self {
            bytes,
            layout,
            documents,
        })
    }

    pub(crate) fn size(&self) -> u64 {
        self.layout.size as u64
    }

    /// The blocks that may satisfy `plan`, in order. `None` if the segment's file was cut short under us.
    ///
    /// With `across_blocks`, the plan's texts may lie anywhere in one document.
    pub(crate) fn select(&self, plan: &Plan, across_blocks: bool) -> Option<Vec<Block>> {
        let blocks = self.bytes.with(|bytes| {
            select::blocks(
                &self.layout,
                bytes,
                plan,
                across_blocks.then_some(&self.documents),
            )
        })?;
        blocks
            .iter()
            .all(|block| {
                (block.document as usize) < self.documents.len() && block.start <= block.end
            })
            .then_some(blocks)
    }
}

/// For fuzzing: opens and queries arbitrary bytes, with their checksum put right. Returns whether they opened.
pub fn exercise_segment(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    format::seal(&mut bytes);
    let Some(segment) = Segment::open(Bytes::Owned(bytes)) else {
        return false;
    };
    let plan = Plan::AnyOf(vec![
        Plan::Text(b"the".to_vec()),
        Plan::Text("text é".into()),
        Plan::NonAscii,
    ]);
    segment.select(&plan, false);
    segment.select(&plan, true);
    true
}
