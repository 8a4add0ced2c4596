//! Describes one file or link, and keeps its content unless git has it or a limit forbids that.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use git::Staged;
use vfs::{RelPath, Stamp};
use xxhash_rust::xxh3::xxh3_64;

use crate::author::is_build_product;
use crate::blobs::Blobs;
use crate::coverage::Folder;
use crate::disk::Disk;
use crate::git_files::{Role, is_git_data, role};
use crate::limits::Limits;
use crate::node::{BlobId, FileNode, Kept, Node};
use crate::repositories::RepositoryCache;
use crate::snapshot::{Entry, Snapshot};

/// Git's own files are copied up to this size, whatever the other limits say.
const MAX_GIT_FILE_BYTES: u64 = 256 << 20;
const MAX_REF_BYTES: u64 = 4096;

pub(crate) struct Capture<'a> {
    pub path: &'a RelPath,
    pub metadata: &'a Metadata,
    pub folder: &'a Folder,
    pub disk: &'a Disk,
    pub snapshot: &'a Snapshot,
    pub limits: Limits,
}

impl Capture<'_> {
    /// Returns `None` if the link is gone. The result beside the entry says whether the store took the copy.
    pub fn entry(
        &self,
        blobs: &mut Blobs,
        repositories: &mut RepositoryCache,
    ) -> Option<(Entry, io::Result<()>)> {
        let Self {
            path,
            metadata,
            folder,
            disk,
            ..
        } = *self;
        let repository = folder.repository.as_deref().filter(|_| !is_git_data(path));
        let staged = repository.and_then(|it| {
            repositories
                .index(disk, it)
                .staged(&it.git_path(path), metadata)
        });
        let is_ignored = staged.is_none() && folder.ignores(path, false);
        let (node, stored) = if metadata.is_symlink() {
            (
                Node::Link(
                    fs::read_link(disk.absolute(path))
                        .ok()?
                        .into_os_string()
                        .into_vec(),
                ),
                Ok(()),
            )
        } else if role(path) == Some(Role::Ref)
            && let Ok(Ok(text)) = disk.read(path, MAX_REF_BYTES).map(String::from_utf8)
        {
            (Node::Ref(text.trim_end().to_owned()), Ok(()))
        } else {
            let in_git = staged.filter(|staged| {
                repository
                    .is_some_and(|it| repositories.has_blob(disk, it, staged.blob, metadata.len()))
            });
            let (file, stored) = self.file(blobs, in_git, self.size_limit(is_ignored));
            (Node::File(file), stored)
        };
        let is_same = self
            .old_file()
            .zip(node.file())
            .is_some_and(|(old, new)| old.id == new.id);
        let author = self
            .snapshot
            .entries
            .get(path)
            .filter(|_| is_same)
            .and_then(|it| it.author);
        let stamp = (stored.is_ok() && !Stamp::of(metadata).is_racy()).then(|| stamp_of(metadata));
        Some((
            Entry {
                node,
                stamp,
                is_ignored,
                author,
            },
            stored,
        ))
    }

    fn old_file(&self) -> Option<&FileNode> {
        self.snapshot.node(self.path)?.file()
    }

    /// `in_git` is the staged blob, if it has the size of the file.
    fn file(
        &self,
        blobs: &mut Blobs,
        in_git: Option<Staged>,
        limit: u64,
    ) -> (FileNode, io::Result<()>) {
        let Stamp {
            inode,
            size,
            mtime_ns,
            ..
        } = Stamp::of(self.metadata);
        let file = |id, kept, size| FileNode {
            id,
            kept,
            size,
            mode: self.metadata.mode() & 0o7777,
            mtime_ns,
        };
        let bytes = match &in_git {
            Some(staged) if staged.is_unchanged => {
                return (file(staged.blob.into(), Kept::InGit, size), Ok(()));
            }
            Some(_) => self.disk.read(self.path, MAX_GIT_FILE_BYTES),
            None if size > limit => Err(io::ErrorKind::FileTooLarge.into()),
            None => self.disk.read(self.path, limit),
        };
        let Ok(bytes) = bytes else {
            // A file that `chmod` made unreadable still holds what it did.
            let old = self
                .old_file()
                .filter(|old| (old.size, old.mtime_ns) == (size, mtime_ns) && size <= limit);
            let by_stat = || {
                (
                    BlobId::of(format!("\0{inode} {size} {mtime_ns}").as_bytes()),
                    Kept::Nowhere,
                )
            };
            let (id, kept) = old.map_or_else(by_stat, |old| (old.id, old.kept));
            return (file(id, kept, size), Ok(()));
        };
        let (id, size) = (BlobId::of(&bytes), bytes.len() as u64);
        if in_git.is_some_and(|staged| staged.blob == id.oid()) {
            return (file(id, Kept::InGit, size), Ok(()));
        }
        let stored = if size <= limit {
            blobs.put(id, &bytes)
        } else {
            Ok(())
        };
        let kept = if blobs.has(id, size) {
            Kept::InStore
        } else {
            Kept::Nowhere
        };
        (file(id, kept, size), stored)
    }

    fn size_limit(&self, is_ignored: bool) -> u64 {
        let Limits {
            file_bytes,
            ignored_file_bytes,
            current_bytes,
            ..
        } = self.limits;
        let (per_file, total) = match is_ignored {
            _ if is_git_data(self.path) => return MAX_GIT_FILE_BYTES,
            // What a build writes must not use up the space that work needs.
            true if is_build_product(self.path) || self.folder.is_ignored => {
                (ignored_file_bytes, current_bytes / 16)
            }
            true => (ignored_file_bytes, current_bytes),
            false => (file_bytes, current_bytes),
        };
        let freed = self
            .old_file()
            .filter(|it| it.kept == Kept::InStore)
            .map_or(0, |it| it.size);
        per_file.min(total.saturating_sub(self.snapshot.stored_bytes) + freed)
    }
}

/// Hashes the parts of a file's stat that any change to it alters.
pub(crate) fn stamp_of(metadata: &Metadata) -> u64 {
    let Stamp {
        inode,
        size,
        mtime_ns,
        ctime_ns,
        ..
    } = Stamp::of(metadata);
    let parts = [
        inode,
        size,
        mtime_ns as u64,
        ctime_ns as u64,
        metadata.mode().into(),
    ];
    xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
}
