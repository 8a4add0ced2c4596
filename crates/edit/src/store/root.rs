//! Reads and writes the project's files without following any symbolic link.
//!
//! Invariant: nothing outside the root is read or written, even if a folder is swapped
//! for a link after its path was checked. Each path is walked from the root by descriptor.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, XattrFlags};
use rustix::io::Errno;
use vfs::RelPath;

use super::Node;
use crate::limits::{MAX_FILE_BYTES, check_size};
use crate::{Error, Result};

const FOLDER: OFlags = OFlags::DIRECTORY
    .union(OFlags::CLOEXEC)
    .union(OFlags::NOFOLLOW);
const FILE: OFlags = OFlags::CLOEXEC
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK);

pub(crate) struct RootFolder {
    root: PathBuf,
}

/// Holds the device and inode of a file that has several hard links.
type SharedInode = Option<(u64, u64)>;

impl RootFolder {
    pub fn new(root: &Path) -> Self {
        RootFolder { root: root.into() }
    }

    fn folder(&self, path: &Path) -> io::Result<OwnedFd> {
        let mut folder = fs::open(&self.root, FOLDER, Mode::empty())?;
        for name in path {
            if name == ".." || name == "/" {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            folder = fs::openat(&folder, name, FOLDER, Mode::empty())?;
        }
        Ok(folder)
    }

    pub fn entry<'a>(&self, path: &'a RelPath) -> io::Result<Entry<'a>> {
        let path = path.as_path();
        let name = path.file_name().ok_or(io::ErrorKind::IsADirectory)?;
        Ok(Entry {
            folder: self.folder(path.parent().unwrap_or(Path::new("")))?,
            name,
        })
    }

    /// Returns `None` if nothing exists at `path`.
    pub fn read(&self, path: &RelPath) -> Result<Option<Node>> {
        Ok(self.read_with_inode(path)?.0)
    }

    pub fn read_with_inode(&self, path: &RelPath) -> Result<(Option<Node>, SharedInode)> {
        let stat = self.entry(path).and_then(|entry| {
            let stat = fs::statat(&entry.folder, entry.name, AtFlags::SYMLINK_NOFOLLOW)?;
            Ok((stat, entry))
        });
        let (stat, entry) = match stat {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((None, None)),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                return Err(Error::NotAFile(path.clone()));
            }
            other => other.map_err(Error::io("read", path))?,
        };
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => {
                let target = fs::readlinkat(&entry.folder, entry.name, Vec::new());
                let target = target.map_err(Error::io("read", path))?.into_bytes();
                Ok((Some(Node::Link { target }), None))
            }
            FileType::RegularFile => {
                check_size(path, stat.st_size as u64)?;
                let (node, inode) = entry.read_file().map_err(Error::io("read", path))?;
                check_size(path, node.bytes().len() as u64)?;
                Ok((Some(node), inode))
            }
            _ => Err(Error::NotAFile(path.clone())),
        }
    }

    /// Returns the folders above `path` that do not exist, outermost first.
    pub fn missing_folders(&self, path: &RelPath) -> Vec<RelPath> {
        let missing = |folder: &&Path| {
            self.folder(folder)
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        let folders = path
            .as_path()
            .ancestors()
            .skip(1)
            .filter(|folder| !folder.as_os_str().is_empty());
        let mut found: Vec<_> = folders
            .take_while(missing)
            .map(RelPath::from_path)
            .collect();
        found.reverse();
        found
    }

    pub fn make_folder(&self, path: &RelPath) -> io::Result<()> {
        let entry = self.entry(path)?;
        let made = fs::mkdirat(&entry.folder, entry.name, Mode::from_raw_mode(0o777));
        ignoring(Errno::EXIST, made)
    }

    /// Removes those of `folders`, given outermost first, that are empty.
    pub fn remove_empty_folders(&self, folders: &[RelPath]) {
        for entry in folders.iter().rev().flat_map(|folder| self.entry(folder)) {
            let _ = fs::unlinkat(&entry.folder, entry.name, AtFlags::REMOVEDIR);
        }
    }

    /// Makes the renames and removals in the folders that hold `paths` survive a loss of power.
    pub fn sync_folders_of<'a>(&self, paths: impl Iterator<Item = &'a RelPath>) {
        let folders: std::collections::BTreeSet<_> =
            paths.filter_map(|path| path.as_path().parent()).collect();
        for folder in folders.into_iter().flat_map(|folder| self.folder(folder)) {
            // Some filesystems cannot sync a folder.
            let _ = fs::fsync(folder);
        }
    }
}

/// A name in an open folder. `temp` is always another name in the same folder.
pub(crate) struct Entry<'a> {
    folder: OwnedFd,
    name: &'a OsStr,
}

impl Entry<'_> {
    fn open(&self, access: OFlags) -> io::Result<File> {
        let file = fs::openat(&self.folder, self.name, FILE | access, Mode::empty())?;
        match File::from(file) {
            file if file.metadata()?.is_file() => Ok(file),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    fn read_file(&self) -> io::Result<(Node, SharedInode)> {
        let file = self.open(OFlags::RDONLY)?;
        let metadata = file.metadata()?;
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        let inode = (metadata.nlink() > 1).then_some((metadata.dev(), metadata.ino()));
        Ok((Node::file(bytes, Some(metadata.mode() & 0o7777)), inode))
    }

    /// Writes `node` durably as `temp`, with the owner and extended attributes of `like`.
    pub fn stage(&self, temp: &str, node: &Node, like: &Entry) -> io::Result<()> {
        let (bytes, mode) = match node {
            Node::Link { target } => return Ok(fs::symlinkat(&target[..], &self.folder, temp)?),
            Node::File { bytes, mode } => (bytes, mode),
        };
        let first_mode = Mode::from_raw_mode(if mode.is_some() { 0o600 } else { 0o666 });
        let flags = FILE | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let mut file = File::from(fs::openat(&self.folder, temp, flags, first_mode)?);
        file.write_all(bytes)?;
        if let Ok(model) = like.open(OFlags::RDONLY) {
            copy_attributes(&model, &file);
        }
        set_mode(&file, *mode)?;
        file.sync_all()
    }

    /// Makes `temp` another name for `source`, so that a moved file stays the same file.
    pub fn stage_link(&self, temp: &str, source: &Entry) -> io::Result<()> {
        let (from, flags) = (&source.folder, AtFlags::empty());
        Ok(fs::linkat(from, source.name, &self.folder, temp, flags)?)
    }

    pub fn replace_with(&self, temp: &str) -> io::Result<()> {
        Ok(fs::renameat(&self.folder, temp, &self.folder, self.name)?)
    }

    pub fn discard(&self, temp: &str) -> io::Result<()> {
        unlink(&self.folder, temp.as_ref())
    }

    pub fn remove(&self) -> io::Result<()> {
        unlink(&self.folder, self.name)
    }

    /// Overwrites the file in place. It is truncated only afterwards, so each byte of an
    /// interrupted rewrite is either the old one or the new one.
    pub fn rewrite(&self, node: &Node) -> io::Result<()> {
        let file = self.open(OFlags::WRONLY)?;
        file.write_all_at(node.bytes(), 0)?;
        file.set_len(node.bytes().len() as u64)?;
        set_mode(&file, node.mode())?;
        file.sync_all()
    }
}

fn unlink(folder: &OwnedFd, name: &OsStr) -> io::Result<()> {
    ignoring(Errno::NOENT, fs::unlinkat(folder, name, AtFlags::empty()))
}

/// Changes the mode only if it differs, since not every filesystem has modes to set.
fn set_mode(file: &File, mode: Option<u32>) -> io::Result<()> {
    match mode {
        Some(mode) if file.metadata()?.mode() & 0o7777 != mode => {
            file.set_permissions(Permissions::from_mode(mode))
        }
        _ => Ok(()),
    }
}

/// Copies what this user may set: owner, group, and extended attributes such as ACLs.
fn copy_attributes(from: &File, to: &File) {
    if let Ok(metadata) = from.metadata() {
        let chown = |owner| std::os::unix::fs::fchown(to, owner, Some(metadata.gid()));
        let _ = chown(Some(metadata.uid())).or_else(|_| chown(None));
    }
    let mut names = [0u8; 4096];
    let length = fs::flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length]
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
    {
        let mut value = vec![0u8; 64 << 10];
        if let Ok(length) = fs::fgetxattr(from, name, &mut value[..]) {
            let _ = fs::fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
}

fn ignoring(harmless: Errno, result: rustix::io::Result<()>) -> io::Result<()> {
    match result {
        Err(errno) if errno != harmless => Err(errno.into()),
        _ => Ok(()),
    }
}
