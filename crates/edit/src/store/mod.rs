//! Writes transactions to disk so that a crash loses nothing.

mod commit;
mod history;
mod record;
mod root;

pub(crate) use commit::{commit, roll_back};
pub(crate) use history::History;
pub(crate) use record::Record;
pub(crate) use root::RootFolder;

use vfs::RelPath;

/// The content of a folder entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Node {
    /// `mode` is `None` for a new file, which gets the default mode.
    File {
        bytes: Vec<u8>,
        mode: Option<u32>,
    },
    Link {
        target: Vec<u8>,
    },
}

impl Node {
    pub fn file(bytes: impl Into<Vec<u8>>, mode: Option<u32>) -> Self {
        let bytes = bytes.into();
        Node::File { bytes, mode }
    }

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

pub(crate) fn bytes_of(node: &Option<Node>) -> &[u8] {
    node.as_ref().map_or(&[], Node::bytes)
}

/// Returns whether two entries have the same kind and bytes, whatever their modes.
pub(crate) fn same_content(a: &Option<Node>, b: &Option<Node>) -> bool {
    a.as_ref().map(|node| (node.is_file(), node.bytes()))
        == b.as_ref().map(|node| (node.is_file(), node.bytes()))
}

/// The change that a transaction makes to one path. `None` means that the entry is absent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Change {
    /// The path is relative to the root, and passes through no symbolic link.
    pub path: RelPath,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub moved_from: Option<RelPath>,
    /// The file has other hard links, so it is rewritten instead of replaced.
    pub in_place: bool,
}
