//! Reads files that a repository controls, and that may therefore be huge, links or FIFOs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use libc::{EACCES, EINVAL, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, ENXIO, EPERM};

use crate::error::{Error, Result};
use crate::model::MAX_FILE_BYTES;

/// Opens a regular file, and never waits on a FIFO.
pub fn open_regular(path: &Path, follow_links: bool) -> io::Result<File> {
    let flags = libc::O_NONBLOCK | if follow_links { 0 } else { libc::O_NOFOLLOW };
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok(file)
}

/// Reads a file of settings or rules, up to [`MAX_FILE_BYTES`].
pub fn read_config(path: &Path, follow_links: bool) -> io::Result<Vec<u8>> {
    // Every status reads several such files, and most then take a single `read`.
    let mut bytes = Vec::with_capacity(4096);
    let file = open_regular(path, follow_links)?;
    file.take(MAX_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Returns a file's bytes or a link's target, unconverted, or `None` past [`MAX_FILE_BYTES`].
pub fn read_raw(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = || -> io::Result<_> {
        let meta = fs::symlink_metadata(path)?;
        if meta.is_symlink() {
            return Ok(Some(fs::read_link(path)?.into_os_string().into_vec()));
        }
        if meta.len() > MAX_FILE_BYTES as u64 {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(meta.len() as usize + 1);
        let mut file = open_regular(path, false)?.take(MAX_FILE_BYTES as u64 + 1);
        file.read_to_end(&mut bytes)?;
        Ok((bytes.len() <= MAX_FILE_BYTES).then_some(bytes))
    };
    read().map_err(|source| Error::io(path, source))
}

/// Turns an error that lasts until `path` changes into `None`, since git skips such paths too.
///
/// A transient error, such as a lack of descriptors, fails the call, so that it is never cached.
pub fn skip_inaccessible<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    result
        .map(Some)
        .or_else(|error| match error.raw_os_error() {
            None | Some(ENOENT | ENOTDIR | ELOOP | ENXIO | EINVAL) => Ok(None),
            Some(EACCES | EPERM | ENAMETOOLONG) => Ok(None),
            Some(_) => Err(Error::io(path, error)),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transient_error_is_not_taken_for_a_missing_file() {
        let after = |errno| {
            skip_inaccessible::<()>(Path::new("a"), Err(io::Error::from_raw_os_error(errno)))
        };
        assert!(matches!(after(ENOENT), Ok(None)));
        assert!(after(libc::EMFILE).is_err() && after(libc::EIO).is_err());
    }
}
