//! One immutable piece of the index, covering some tens of megabytes of files. It names them
//! only by their contents, so it holds for every worktree and branch.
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

use vfs::Mapping;

pub(crate) use build::Builder;
use format::Layout;
pub(crate) use format::{Block, Document, Kind};

use crate::plan::Plan;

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
    pub(crate) documents: Vec<Document>,
}

impl Segment {
    /// Returns `None` if the bytes are malformed, or of another format version.
    pub(crate) fn open(bytes: Bytes) -> Option<Self> {
        let (layout, documents) = bytes.with(format::decode)??;
        Some(Self {
            bytes,
            layout,
            documents,
        })
    }

    /// Checks the checksum, which reads every byte.
    pub(crate) fn is_intact(&self) -> bool {
        self.bytes.with(format::is_sealed) == Some(true)
    }

    pub(crate) fn to_bytes(&self) -> Option<Vec<u8>> {
        self.bytes.with(<[u8]>::to_vec)
    }

    pub(crate) fn size(&self) -> u64 {
        self.layout.size as u64
    }

    /// Returns the blocks that may satisfy `plan`, in order, or `None` if the segment is damaged.
    ///
    /// With `across_blocks`, the plan's texts may lie anywhere in one document.
    pub(crate) fn select(&self, plan: &Plan, across_blocks: bool) -> Option<Vec<Block>> {
        let documents = across_blocks.then_some(&self.documents[..]);
        let select = |bytes: &[u8]| select::blocks(&self.layout, bytes, plan, documents);
        let blocks = self.bytes.with(select)?;
        let count = self.documents.len();
        let is_valid = |it: &Block| (it.document as usize) < count && it.start <= it.end;
        blocks.iter().all(is_valid).then_some(blocks)
    }
}

/// Lets a fuzzer open and query any bytes, with their checksum fixed. Returns whether they opened.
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
