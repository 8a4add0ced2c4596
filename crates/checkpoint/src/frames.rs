//! The file format of the snapshot and of records.
//!
//! A file is [`HEADER`], then frames. A frame is its payload's length and XXH3-64, each as eight
//! little-endian bytes, then the payload in postcard's encoding. Reading stops at a damaged frame.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) const HEADER: &[u8] = b"mcp-cli checkpoint 1\n";

pub(crate) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let payload = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let head = [payload.len() as u64, xxh3_64(&payload)].map(u64::to_le_bytes);
    Ok([head.as_flattened(), &payload].concat())
}

/// A file that is missing, or of another version, has no frames.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let bytes = fs::read(path).unwrap_or_default();
    let mut rest = bytes.strip_prefix(HEADER).unwrap_or_default();
    let mut next = || {
        let mut number = || Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?));
        let (length, checksum) = (number()?, number()?);
        let payload = rest.split_off(..usize::try_from(length).ok()?)?;
        (xxh3_64(payload) == checksum).then(|| postcard::from_bytes(payload).ok())?
    };
    std::iter::from_fn(&mut next).collect()
}

pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Replaces a file of the store in one step, and returns it open at its end.
pub(crate) fn write_private(path: &Path, parts: &[&[u8]]) -> io::Result<File> {
    let temp = path.with_file_name("writing");
    let write = || {
        create_private_folder(path.parent().unwrap_or(path))?;
        let mut options = File::options();
        let mut file = options
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&temp)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        fs::rename(&temp, path).map(|()| file)
    };
    write().inspect_err(|_| drop(fs::remove_file(&temp)))
}
