//! Git's file modes and object ids, and the change of one file between two trees.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use git2::{ObjectType, Oid};

use crate::error::Result;

pub const FOLDER: u32 = 0o040000;
pub const FILE: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const SYMLINK: u32 = 0o120000;
pub const SUBMODULE: u32 = 0o160000;

/// The mode and the object id that a tree or the index records for a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub mode: u32,
    pub id: Oid,
}

impl Object {
    /// Describes a file on disk that has not been hashed. Its id is zero.
    pub fn unhashed(mode: u32) -> Self {
        let id = Oid::ZERO_SHA1;
        Self { mode, id }
    }

    pub fn is_folder(self) -> bool {
        self.mode == FOLDER
    }

    pub fn is_file(self) -> bool {
        matches!(self.mode, FILE | EXECUTABLE)
    }

    /// Returns the bits of the mode that tell a file, a link and a submodule apart.
    pub fn kind(self) -> u32 {
        self.mode >> 12
    }
}

/// One file's difference. At least one side is present.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: Vec<u8>,
    /// For a rename, this holds the old path and the similarity in percent.
    pub from: Option<(Vec<u8>, u32)>,
    pub old: Option<Object>,
    pub new: Option<Object>,
    /// If set, the new content is in the worktree, and perhaps in no object.
    pub on_disk: bool,
}

impl Change {
    pub fn new(path: Vec<u8>, old: Option<Object>, new: Option<Object>) -> Self {
        Self {
            path,
            from: None,
            old,
            new,
            on_disk: false,
        }
    }

    pub fn old_path(&self) -> &[u8] {
        self.from.as_ref().map_or(&self.path, |(path, _)| path)
    }

    /// Returns git's status letter for this change.
    pub fn letter(&self) -> u8 {
        match (self.old, self.new) {
            _ if self.from.is_some() => b'R',
            (Some(old), Some(new)) if old.kind() == new.kind() => b'M',
            (Some(_), Some(_)) => b'T',
            (Some(_), None) => b'D',
            (None, _) => b'A',
        }
    }
}

/// Returns git's mode for a file or a link on disk, and `None` for anything else.
pub fn mode_of(meta: &Metadata) -> Option<u32> {
    let regular = meta.is_file().then(|| file_mode(meta.mode()));
    regular.or(meta.is_symlink().then_some(SYMLINK))
}

/// Returns git's mode for a regular file with these permissions.
pub fn file_mode(permissions: u32) -> u32 {
    if permissions & 0o100 != 0 {
        EXECUTABLE
    } else {
        FILE
    }
}

/// Applies git's test for content that gets no text diff.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
}

pub fn blob_id(content: &[u8]) -> Result<Oid> {
    Ok(Oid::hash_object(ObjectType::Blob, content)?)
}
