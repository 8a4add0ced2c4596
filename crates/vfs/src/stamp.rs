//! Telling whether a file changed, without reading it.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_64;

const SECOND: i64 = 1_000_000_000;
/// Twice the coarsest kernel clock tick.
const FINE_TICK: i64 = SECOND / 50;
/// For filesystems that keep whole seconds; FAT keeps every second one.
const COARSE_TICK: i64 = 2 * SECOND;
const MAX_DIGEST_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub mtime_ns: i64,
    pub ctime_ns: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(SECOND).wrapping_add(nanos);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            mtime_ns: nanos(metadata.mtime(), metadata.mtime_nsec()),
            ctime_ns: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// The stamp of what `path` leads to.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self::of(&path.metadata()?))
    }

    /// Whether a write made now could leave this stamp unchanged.
    pub fn is_racy(&self) -> bool {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_nanos() as i64);
        let tick = if self.ctime_ns % SECOND == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        now.abs_diff(self.ctime_ns) < tick as u64
    }

    pub(crate) fn identity(&self) -> (u64, u64) {
        (self.device, self.inode)
    }
}

/// What vouches for a file's content beside its stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Witness {
    /// The stamp is old enough to stand alone.
    NotNeeded,
    Digest(u64),
    /// The stamp was racy, and the file too large or not readable.
    Missing,
}

impl Witness {
    pub(crate) fn take(path: &Path, stamp: &Stamp) -> Self {
        if stamp.is_racy() {
            digest(path, stamp).map_or(Self::Missing, Self::Digest)
        } else {
            Self::NotNeeded
        }
    }

    /// Whether a file whose stamp is unchanged still holds the same bytes.
    pub(crate) fn confirms(self, path: &Path, stamp: &Stamp) -> bool {
        match self {
            Self::NotNeeded => true,
            Self::Digest(known) => digest(path, stamp) == Some(known),
            Self::Missing => false,
        }
    }
}

fn digest(path: &Path, stamp: &Stamp) -> Option<u64> {
    if stamp.size > MAX_DIGEST_BYTES {
        return None;
    }
    let (file, _) = crate::contents::open_regular(&path.canonicalize().ok()?).ok()?;
    let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
    file.take(MAX_DIGEST_BYTES + 1)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(xxh3_64(&bytes))
}
