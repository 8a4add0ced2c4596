//! Writing to disk so that a crash loses nothing.

mod commit;
mod history;
mod record;
mod tree;

pub(crate) use commit::{commit, roll_back};
pub(crate) use history::History;
pub(crate) use record::Record;
pub(crate) use tree::Tree;

use vfs::RelPath;

/// What a folder entry holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Node {
    /// `mode` is `None` for a new file, which gets the usual one.
    File {
        bytes: Vec<u8>,
        mode: Option<u32>,
    },
    Link {
        target: Vec<u8>,
    },
}

impl Node {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Node::File { bytes, .. } | Node::Link { target: bytes } => bytes,
        }
    }

    pub fn is_file(&self) -> bool {
        matches!(self, Node::File { .. })
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Node::File { mode, .. } => *mode,
            Node::Link { .. } => None,
        }
    }
}

/// Whether two entries hold the same, whatever their modes.
pub(crate) fn same_content(a: &Option<Node>, b: &Option<Node>) -> bool {
    a.as_ref().map(|node| (node.is_file(), node.bytes()))
        == b.as_ref().map(|node| (node.is_file(), node.bytes()))
}

/// One path's part in a transaction. `None` is an absent entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Change {
    /// Relative to the root, with no link in it.
    pub path: RelPath,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub moved_from: Option<RelPath>,
    /// The file has other hard links, so it is rewritten instead of replaced.
    pub in_place: bool,
}
