//! File operations that stay safe in a folder which someone else may write.
//!
//! Handlers write their state folder and strangers write installed ones, so
//! the daemon follows no link below either, and opens nothing but plain files.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::error::{IoContext, Result};

/// Opens the folder `base/relative`, following no link in `relative`.
pub(crate) fn folder_beneath(base: &Path, relative: &Path, create: bool) -> io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let mut folder = rustix::fs::open(base, flags, Mode::empty())?;
    for part in relative.components() {
        let name = match part {
            Component::Normal(name) => name,
            Component::CurDir => continue,
            _ => return Err(io::Error::other("the path leaves the tool's folder")),
        };
        if create {
            match rustix::fs::mkdirat(&folder, name, Mode::RWXU) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(error) => return Err(error.into()),
            }
        }
        folder = rustix::fs::openat(&folder, name, flags | OFlags::NOFOLLOW, Mode::empty())?;
    }
    Ok(folder)
}

/// Opens the plain file `base/relative`. With `CREATE`, makes its folders too.
pub(crate) fn open_beneath(base: &Path, relative: &Path, flags: OFlags) -> io::Result<File> {
    let (Some(parent), Some(name)) = (relative.parent(), relative.file_name()) else {
        return Err(io::Error::other("the path names no file"));
    };
    let folder = folder_beneath(base, parent, flags.contains(OFlags::CREATE))?;
    let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = match rustix::fs::openat(&folder, name, flags, Mode::RUSR | Mode::WUSR) {
        Err(Errno::LOOP) => {
            let reason = "it is a symbolic link, which is not followed here";
            return Err(io::Error::other(reason));
        }
        opened => File::from(opened?),
    };
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    Ok(file)
}

/// Follows links in as much of `path` as exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

pub(crate) fn private_folder(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.cannot("create", path)
}

/// Reads a file, or returns `None` if there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).cannot("read", path),
    }
}

/// Replaces one of the user's own files atomically, with mode 0600. A link stays a link.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = &resolve(path);
    let folder = path.parent().unwrap_or(path);
    private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).cannot("write", path)?;
    file.write_all(bytes)
        .and_then(|()| file.as_file().sync_all())
        .cannot("write", path)?;
    file.persist(path).map(drop).cannot("write", path)
}

/// Returns a short hash of `bytes`. Stored data is found by it, so it must never change.
pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}
