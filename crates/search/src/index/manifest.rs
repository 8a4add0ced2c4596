//! What each worktree records in its repository's folder. `ID` is a hash of the worktree's root.
//!
//! | File | Content |
//! | --- | --- |
//! | `ID.uses` | A line for each segment that it keeps: the id in hexadecimal, and the bytes of source that it has there. Then an empty line, and the root. |
//! | `ID.files` | For each indexed file, a u128 hash of its path and stamp, and its u128 content id. Then a u64 XXH3 of it all. Numbers are little-endian. |
//!
//! Neither is needed for a right answer. The first keeps segments from being removed, and the
//! second saves reading the files after a restart.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use foldhash::HashMap;
use vfs::{RelPath, Stamp};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128, xxh3_128_with_seed};

use crate::content::ContentId;

pub(super) const USES: &str = "uses";
pub(super) const FILES: &str = "files";
/// Each of the two is written under this extension, and then renamed.
pub(super) const UNFINISHED: &str = "new";

pub(super) type SegmentId = u64;

/// The segments that a worktree keeps.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) root: PathBuf,
    /// Each comes with its live bytes. Those that were in use most recently come first.
    pub(super) segments: Vec<(SegmentId, u64)>,
}

impl Uses {
    pub(super) fn read(path: &Path) -> Option<Self> {
        let bytes = vfs::read_small(path)?;
        let (mut segments, mut rest) = (Vec::new(), &bytes[..]);
        loop {
            let line = rest.split_off(..=memchr::memchr(b'\n', rest)?)?;
            let Some((id, live)) = str::from_utf8(line).ok()?.trim_end().split_once(' ') else {
                let root = OsStr::from_bytes(rest).into();
                return Some(Self { root, segments });
            };
            segments.push((u64::from_str_radix(id, 16).ok()?, live.parse().ok()?));
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let line = |(id, live): &(SegmentId, u64)| format!("{id:016x} {live}\n");
        let lines = String::from_iter(self.segments.iter().map(line));
        [lines.as_bytes(), b"\n", self.root.as_os_str().as_bytes()].concat()
    }
}

/// The content that each file had at one stamp.
#[derive(Default)]
pub(super) struct KnownFiles(HashMap<u128, ContentId>);

impl KnownFiles {
    pub(super) fn read(path: &Path) -> Option<Self> {
        let bytes = path.is_file().then(|| fs::read(path).ok())??;
        let (entries, checksum) = bytes.split_last_chunk()?;
        let numbers = entries.as_chunks().0.as_chunks().0.iter();
        let pairs = numbers.map(|pair: &[[u8; 16]; 2]| pair.map(u128::from_le_bytes));
        (*checksum == xxh3_64(entries).to_le_bytes())
            .then(|| Self(pairs.map(|[key, id]| (key, ContentId(id))).collect()))
    }

    pub(super) fn get(&self, path: &RelPath, stamp: &Stamp) -> Option<ContentId> {
        self.0.get(&key(path, stamp)).copied()
    }

    /// No stamp may be racy, since a later daemon judges a file by its stamp alone.
    pub(super) fn encode<'a>(
        files: impl Iterator<Item = (&'a RelPath, &'a Stamp, ContentId)>,
    ) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (path, stamp, content) in files {
            bytes.extend(key(path, stamp).to_le_bytes());
            bytes.extend(content.0.to_le_bytes());
        }
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }
}

fn key(path: &RelPath, stamp: &Stamp) -> u128 {
    let (mtime, ctime) = (stamp.mtime_ns as u64, stamp.ctime_ns as u64);
    let numbers = [stamp.device, stamp.inode, stamp.size, mtime, ctime].map(u64::to_le_bytes);
    xxh3_128_with_seed(numbers.as_flattened(), xxh3_64(path.as_bytes()))
}

/// Returns the path of a root's [`USES`] file. The others differ in their extension.
pub(super) fn path_of(folder: &Path, root: &Path) -> PathBuf {
    let id = xxh3_128(root.as_os_str().as_bytes());
    folder.join(format!("{id:032x}.{USES}"))
}

/// A root has one daemon, so nobody else writes its files.
pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let unfinished = path.with_extension(UNFINISHED);
    fs::write(&unfinished, bytes)?;
    fs::rename(unfinished, path)
}
