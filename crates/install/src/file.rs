//! Reads and replaces a user's file, keeping its links, mode and owner.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use crate::Error;

/// Linux follows this many links too.
const MAX_LINKS: usize = 40;

/// Returns the file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    let bytes = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => fs::read(path),
    };
    // An agent would not read another encoding either, so it is not converted.
    String::from_utf8(bytes.map_err(Error::io("read", path))?)
        .map(Some)
        .map_err(|error| Error::Syntax {
            path: path.to_owned(),
            line: line_at(error.as_bytes(), error.utf8_error().valid_up_to()),
            reason: "this is not UTF-8, the encoding that agents read".into(),
        })
}

/// Returns the line, from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter()
        .take(offset)
        .filter(|byte| **byte == b'\n')
        .count()
        + 1
}

pub(crate) fn check_writable(path: &Path) -> Result<(), Error> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.permissions().readonly() => Err(Error::ReadOnly {
            path: path.to_owned(),
        }),
        _ => Ok(()),
    }
}

/// Replaces the file that `path` leads to. A reader sees the old text or the
/// new, unless the file has other hard links or is a mount point, as one that
/// is shared with a container is. A new file is private.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    let target = follow_links(path);
    match fs::metadata(&target).ok() {
        Some(old) if old.nlink() > 1 => fs::write(&target, text),
        old => replace(&target, text, old).or_else(|error| match error.kind() {
            ErrorKind::ResourceBusy => fs::write(&target, text),
            _ => Err(error),
        }),
    }
    .map_err(Error::io("write", path))
}

fn replace(target: &Path, text: &str, old: Option<Metadata>) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::Builder::new()
        .prefix(".mcp-cli-")
        .tempfile_in(folder)?;
    new.write_all(text.as_bytes())?;
    if let Some(old) = old {
        // Only root may give a file away, and only root needs to.
        let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(target)?;
    Ok(())
}

/// Unlike `canonicalize`, this follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next)
        .take(MAX_LINKS + 1)
        .last()
        .unwrap_or_default()
}
