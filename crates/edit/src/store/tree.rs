//! The project's files, reached without following any link.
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
use crate::draft::check_size;
use crate::{Error, MAX_FILE_BYTES, Result};

const FOLDER: OFlags = OFlags::DIRECTORY
    .union(OFlags::CLOEXEC)
    .union(OFlags::NOFOLLOW);
const FILE: OFlags = OFlags::CLOEXEC
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK);

pub(crate) struct Tree {
    root: PathBuf,
}

#[derive(Default)]
pub(crate) struct Found {
    pub node: Option<Node>,
    /// Device and inode, for a file with several hard links.
    pub shared_inode: Option<(u64, u64)>,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Tree { root: root.into() }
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

    pub fn read(&self, path: &RelPath) -> Result<Found> {
        let stat = self.entry(path).and_then(|entry| {
            Ok((
                fs::statat(&entry.folder, entry.name, AtFlags::SYMLINK_NOFOLLOW)?,
                entry,
            ))
        });
        let (stat, entry) = match stat {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Found::default()),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                return Err(Error::NotAFile { path: path.clone() });
            }
            other => other.map_err(Error::io("read", path))?,
        };
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => {
                let target = fs::readlinkat(&entry.folder, entry.name, Vec::new())
                    .map_err(Error::io("read", path))?;
                Ok(Found {
                    node: Some(Node::Link {
                        target: target.into_bytes(),
                    }),
                    shared_inode: None,
                })
            }
            FileType::RegularFile => {
                check_size(path, stat.st_size as u64)?;
                let found = entry.read_file().map_err(Error::io("read", path))?;
                check_size(
                    path,
                    found
                        .node
                        .as_ref()
                        .map_or(0, |node| node.bytes().len() as u64),
                )?;
                Ok(found)
            }
            _ => Err(Error::NotAFile { path: path.clone() }),
        }
    }

    /// The folders above `path` that do not exist, outermost first.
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
        ignoring(
            Errno::EXIST,
            fs::mkdirat(&entry.folder, entry.name, Mode::from_raw_mode(0o777)),
        )
    }

    /// Removes those of `folders`, given outermost first, that are empty.
    pub fn remove_empty_folders(&self, folders: &[RelPath]) {
        for entry in folders
            .iter()
            .rev()
            .filter_map(|folder| self.entry(folder).ok())
        {
            let _ = fs::unlinkat(&entry.folder, entry.name, AtFlags::REMOVEDIR);
        }
    }

    /// Makes the renames and removals in the folders that hold `paths` survive a loss of power.
    pub fn sync_folders_of<'a>(&self, paths: impl Iterator<Item = &'a RelPath>) {
        let folders: std::collections::BTreeSet<_> =
            paths.filter_map(|path| path.as_path().parent()).collect();
        for folder in folders
            .into_iter()
            .filter_map(|folder| self.folder(folder).ok())
        {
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
        let file = File::from(fs::openat(
            &self.folder,
            self.name,
            FILE | access,
            Mode::empty(),
        )?);
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other("not a regular file"))
        }
    }

    fn read_file(&self) -> io::Result<Found> {
        let file = self.open(OFlags::RDONLY)?;
        let metadata = file.metadata()?;
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(Found {
            node: Some(Node::File {
                bytes,
                mode: Some(metadata.mode() & 0o7777),
            }),
            shared_inode: (metadata.nlink() > 1).then_some((metadata.dev(), metadata.ino())),
        })
    }

    /// Writes `node` durably as `temp`, with the owner and extended attributes of `like`.
    pub fn stage(&self, temp: &str, node: &Node, like: &Entry) -> io::Result<()> {
        let (bytes, mode) = match node {
            Node::Link { target } => return Ok(fs::symlinkat(&target[..], &self.folder, temp)?),
            Node::File { bytes, mode } => (bytes, mode),
        };
        let first_mode = Mode::from_raw_mode(if mode.is_some() { 0o600 } else { 0o666 });
        let mut file = File::from(fs::openat(
            &self.folder,
            temp,
            FILE | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL,
            first_mode,
        )?);
        file.write_all(bytes)?;
        if let Ok(model) = like.open(OFlags::RDONLY) {
            copy_attributes(&model, &file);
        }
        if let Some(mode) = mode {
            set_mode(&file, *mode)?;
        }
        file.sync_all()
    }

    /// Makes `temp` another name for `source`, so that a moved file stays the same file.
    pub fn stage_link(&self, temp: &str, source: &Entry) -> io::Result<()> {
        Ok(fs::linkat(
            &source.folder,
            source.name,
            &self.folder,
            temp,
            AtFlags::empty(),
        )?)
    }

    pub fn replace_with(&self, temp: &str) -> io::Result<()> {
        Ok(fs::renameat(&self.folder, temp, &self.folder, self.name)?)
    }

    pub fn discard(&self, temp: &str) -> io::Result<()> {
        ignoring(
            Errno::NOENT,
            fs::unlinkat(&self.folder, temp, AtFlags::empty()),
        )
    }

    pub fn remove(&self) -> io::Result<()> {
        ignoring(
            Errno::NOENT,
            fs::unlinkat(&self.folder, self.name, AtFlags::empty()),
        )
    }

    /// Overwrites the file where it lies. It is cut only afterwards, so each
    /// byte of an interrupted rewrite is either the old one or the new one.
    pub fn rewrite(&self, node: &Node) -> io::Result<()> {
        let file = self.open(OFlags::WRONLY)?;
        file.write_all_at(node.bytes(), 0)?;
        file.set_len(node.bytes().len() as u64)?;
        if let Some(mode) = node.mode() {
            set_mode(&file, mode)?;
        }
        file.sync_all()
    }
}

/// Asks only when the mode differs, since not every filesystem has modes to set.
fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    if file.metadata()?.mode() & 0o7777 == mode {
        Ok(())
    } else {
        file.set_permissions(Permissions::from_mode(mode))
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
    result.or_else(|errno| {
        if errno == harmless {
            Ok(())
        } else {
            Err(errno.into())
        }
    })
}
