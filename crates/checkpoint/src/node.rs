//! What a path holds, and how that changed. These types are part of the stored format.

use git2::{ObjectType, Oid};
use serde::{Deserialize, Serialize};
use vfs::RelPath;

/// Names content as git names a blob, so that a copy and a git object can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BlobId([u8; 20]);

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        // Hashing fails only for a crafted SHA-1 collision, which then matches no content.
        Oid::hash_object(ObjectType::Blob, bytes).map_or(Self([0; 20]), Self::from)
    }

    pub fn oid(self) -> Oid {
        Oid::from_bytes(&self.0).expect("a SHA-1 id has twenty bytes")
    }
}

impl From<Oid> for BlobId {
    fn from(oid: Oid) -> Self {
        Self(oid.as_bytes().first_chunk().copied().unwrap_or_default())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kept {
    InStore,
    /// The index held exactly these bytes, so there is no copy.
    InGit,
    /// The id of such a file may come from its stat, and not from its content.
    Nowhere,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FileNode {
    pub id: BlobId,
    pub kept: Kept,
    pub size: u64,
    pub mode: u32,
    pub mtime_ns: i64,
}

impl PartialEq for FileNode {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.mode) == (other.id, other.mode)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Node {
    File(FileNode),
    Link(Vec<u8>),
    Folder {
        mode: u32,
    },
    /// A folder whose entries are unknown, because it is ignored or unreadable.
    SkippedFolder,
    /// The value of a git ref, whether it is loose or packed.
    Ref(String),
}

impl Node {
    pub fn file(&self) -> Option<&FileNode> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    pub fn ref_value(&self) -> Option<&str> {
        match self {
            Self::Ref(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. } | Self::SkippedFolder)
    }

    pub fn is_kept(&self) -> bool {
        *self != Self::SkippedFolder && self.file().is_none_or(|it| it.kept != Kept::Nowhere)
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File(FileNode { mode, .. }) | Self::Folder { mode } => Some(*mode),
            _ => None,
        }
    }

    /// Returns the blob that this node needs from the store.
    pub fn stored(&self) -> Option<&FileNode> {
        self.file().filter(|file| file.kept == Kept::InStore)
    }
}

pub(crate) fn file_of(node: &Option<Node>) -> Option<&FileNode> {
    node.as_ref()?.file()
}

pub(crate) fn is_folder(node: &Option<Node>) -> bool {
    node.as_ref().is_some_and(Node::is_folder)
}

/// Returns whether two nodes are the same, but for their modes.
pub(crate) fn same_content(a: &Option<Node>, b: &Option<Node>) -> bool {
    match (file_of(a), file_of(b)) {
        (Some(a), Some(b)) => a.id == b.id,
        _ => a == b || is_folder(a) && is_folder(b),
    }
}

/// `None` means that nothing is at the path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    #[serde(with = "path_bytes")]
    pub path: RelPath,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

pub(crate) fn join(folder: &RelPath, name: impl AsRef<[u8]>) -> RelPath {
    RelPath::from_bytes([folder.with_slash().as_bytes(), name.as_ref()].concat())
}

/// Yields the folders above `path`, from its parent to the root.
pub(crate) fn parents(path: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    let parent = |path: &RelPath| (!path.is_root()).then(|| path.parent());
    std::iter::successors(parent(path), parent)
}

/// Returns the part of `path` that follows `folder`, in which it must lie.
pub(crate) fn relative<'a>(path: &'a RelPath, folder: &RelPath) -> &'a [u8] {
    let start = folder.as_bytes().len() + usize::from(!folder.is_root());
    path.as_bytes().get(start..).unwrap_or_default()
}

/// Returns the range of the paths that lie below `folder`.
pub(crate) fn below(folder: &RelPath) -> impl std::ops::RangeBounds<RelPath> + use<> {
    use std::ops::Bound::{Excluded, Unbounded};
    let followed_by = |byte| RelPath::from_bytes([folder.as_bytes(), &[byte]].concat());
    match folder.is_root() {
        true => (Excluded(folder.clone()), Unbounded),
        false => (Excluded(followed_by(b'/')), Excluded(followed_by(b'/' + 1))),
    }
}

pub(crate) mod path_bytes {
    use serde::{Deserialize, Deserializer, Serializer};
    use vfs::RelPath;

    pub fn serialize<S: Serializer>(path: &RelPath, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(path.as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<RelPath, D::Error> {
        <&[u8]>::deserialize(from).map(RelPath::from_bytes)
    }
}
