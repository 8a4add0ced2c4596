//! Paths as git stores them: bytes, relative to the top of the worktree, which is the empty path.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use bstr::ByteSlice;

pub fn os(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path))
}

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        name.to_vec()
    } else {
        [folder, b"/", name].concat()
    }
}

/// The folder and the name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// Returns the folders that hold `path`, from its parent up to the top.
pub fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memrchr_iter(b'/', path).chain((!path.is_empty()).then_some(0));
    ends.map(|end| &path[..end])
}

/// `path` relative to `folder`; empty when they are the same.
pub fn strip<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    strip(path, folder).is_some()
}

/// Whether `path` is within `scope`, or is a folder on the way there.
pub fn touches(path: &[u8], scope: &[u8]) -> bool {
    is_within(path, scope) || is_within(scope, path)
}

/// Quotes a path as git does in a patch, which is in more cases than [`vfs::RelPath`] does.
pub fn quote(path: &[u8]) -> String {
    gix_quote::ansi_c::quote(path.into()).to_string()
}

/// Reverses [`quote`]. Text that is not validly quoted is returned as it is.
pub fn unquote(text: &[u8]) -> Vec<u8> {
    gix_quote::ansi_c::undo(text.into()).map_or_else(|_| text.to_vec(), |(path, _)| path.to_vec())
}

/// Opens a regular file, and never waits on a FIFO.
pub fn open_regular(path: &Path, follow_links: bool) -> io::Result<File> {
    let flags = libc::O_NONBLOCK | if follow_links { 0 } else { libc::O_NOFOLLOW };
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(flags)
        .open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// The content of a file of settings or rules; git too passes over one that it cannot read.
pub fn read_rules(path: &Path, follow_links: bool) -> Option<Vec<u8>> {
    try_read_rules(path, follow_links).ok()
}

pub fn try_read_rules(path: &Path, follow_links: bool) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path, follow_links)?
        .take(crate::MAX_FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
