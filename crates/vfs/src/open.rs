//! Opens regular files, without blocking and without following links.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[cfg(target_os = "linux")]
use rustix::fs::ResolveFlags;
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use rustix::io::Errno;

use crate::{RelPath, Stamp};

const FILE: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
#[cfg(target_os = "linux")]
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::PATH);
#[cfg(not(target_os = "linux"))]
const FOLDER: OFlags = OFlags::DIRECTORY;
/// The first read of a new file would otherwise write its access time to the journal.
#[cfg(target_os = "linux")]
const NO_ACCESS_TIME: OFlags = OFlags::NOATIME;
#[cfg(not(target_os = "linux"))]
const NO_ACCESS_TIME: OFlags = OFlags::empty();
#[cfg(target_os = "linux")]
const NO_LINKS: OFlags = OFlags::NOFOLLOW;
#[cfg(not(target_os = "linux"))]
const NO_LINKS: OFlags = OFlags::from_bits_retain(libc::O_NOFOLLOW_ANY as u32);
/// Opening a folder pays once this many files in a row lie in it.
const MIN_SIBLINGS: usize = 3;

/// It fails if a link was swapped in after the path was checked.
pub(crate) fn regular(real: &Path) -> io::Result<(File, Stamp)> {
    with_stamp(without_links(CWD, real.as_os_str().as_bytes(), FILE)?.into())
}

/// Opens a folder as a place for other paths to start.
pub(crate) fn folder(real: &[u8]) -> Option<OwnedFd> {
    without_links(CWD, real, FOLDER).ok()
}

/// Opens many files of one root. Most of an `open` goes to following the path, so each path starts
/// at the nearest folder that is open.
pub(crate) struct Opener<'a> {
    root: &'a Path,
    root_folder: Option<OwnedFd>,
    /// The folder of the last file, with its final slash.
    parent: Vec<u8>,
    parent_folder: Option<OwnedFd>,
    siblings: usize,
    flags: OFlags,
}

impl<'a> Opener<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self {
            root,
            root_folder: None,
            parent: Vec::new(),
            parent_folder: None,
            siblings: 0,
            flags: FILE | NO_ACCESS_TIME,
        }
    }

    pub(crate) fn open(&mut self, path: &RelPath) -> io::Result<(File, Stamp)> {
        with_stamp(self.open_unchecked(path)?)
    }

    /// The path may name anything but a link by now, so only a read at an offset is safe.
    pub(crate) fn open_unchecked(&mut self, path: &RelPath) -> io::Result<File> {
        if self.siblings > 0 && self.root_folder.is_none() {
            self.root_folder = folder(self.root.as_os_str().as_bytes());
        }
        let (bytes, name) = (path.as_bytes(), path.file_name());
        let parent = &bytes[..bytes.len() - name.len()];
        if parent != self.parent {
            parent.clone_into(&mut self.parent);
            (self.parent_folder, self.siblings) = (None, 0);
        }
        self.siblings += 1;
        let Some(root) = &self.root_folder else {
            let real = self.root.join(path.as_path());
            return Ok(without_links(CWD, real.as_os_str().as_bytes(), FILE)?.into());
        };
        if self.siblings == MIN_SIBLINGS && !parent.is_empty() {
            self.parent_folder = without_links(root.as_fd(), parent, FOLDER).ok();
        }
        let (start, rest) = (self.parent_folder.as_ref()).map_or((root, bytes), |it| (it, name));
        Ok(File::from(
            match without_links(start.as_fd(), rest, self.flags) {
                // Only a file's owner may keep its access time.
                Err(Errno::PERM) => {
                    self.flags = FILE;
                    without_links(start.as_fd(), rest, FILE)?
                }
                opened => opened?,
            },
        ))
    }
}

/// Takes the stamps of many files. With its folder open, a `stat` has only one name to look up.
#[derive(Default)]
pub(crate) struct Stamper {
    /// The last file's folder, with its final slash.
    path: Vec<u8>,
    folder: Option<OwnedFd>,
}

impl Stamper {
    /// Returns a regular file's stamp, and whether it has several links.
    pub(crate) fn stat(&mut self, real: &Path) -> Option<(Stamp, bool)> {
        let real = real.as_os_str().as_bytes();
        let (parent, name) = real.split_at(memchr::memrchr(b'/', real)? + 1);
        if self.path != parent {
            (self.path, self.folder) = (parent.to_vec(), folder(parent));
        }
        let stat =
            rustix::fs::statat(self.folder.as_ref()?, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some((Stamp::of_regular(&stat)?, stat.st_nlink > 1))
    }
}

/// Fails unless the file is regular.
pub(crate) fn with_stamp(opened: File) -> io::Result<(File, Stamp)> {
    let stamp = Stamp::of_regular(&rustix::fs::fstat(&opened)?);
    let stamp = stamp.ok_or_else(|| io::Error::other("not a regular file"))?;
    Ok((opened, stamp))
}

fn without_links(start: BorrowedFd, path: &[u8], flags: OFlags) -> rustix::io::Result<OwnedFd> {
    let flags = flags | OFlags::CLOEXEC | NO_LINKS;
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(start, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Err(Errno::PERM) if flags.contains(NO_ACCESS_TIME) => return Err(Errno::PERM),
        // Old kernels and some container filters lack `openat2`.
        Err(error @ (Errno::NOSYS | Errno::PERM)) => {
            static LOGGED: std::sync::Once = std::sync::Once::new();
            LOGGED.call_once(|| tracing::info!("opening files without openat2: {error}"));
        }
        result => return result,
    }
    rustix::fs::openat(start, path, flags, Mode::empty())
}
