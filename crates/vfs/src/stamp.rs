//! Tells whether a file changed, without reading it.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{FileType, Stat};

const SECOND: i64 = 1_000_000_000;
/// This is twice the coarsest clock tick of a kernel.
const FINE_TICK: i64 = SECOND / 50;
/// Some filesystems store whole seconds, and FAT only even ones.
const COARSE_TICK: i64 = 2 * SECOND;

/// The metadata that changes when a file is written or replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub mtime_ns: i64,
    pub ctime_ns: i64,
}

fn nanos(seconds: i64, nanos: i64) -> i64 {
    seconds.wrapping_mul(SECOND).wrapping_add(nanos)
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            mtime_ns: nanos(metadata.mtime(), metadata.mtime_nsec()),
            ctime_ns: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Returns `None` for anything but a regular file.
    pub(crate) fn of_regular(stat: &Stat) -> Option<Self> {
        let is_file = FileType::from_raw_mode(stat.st_mode).is_file();
        is_file.then(|| Self::of_stat(stat))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types vary by system")]
    pub(crate) fn of_stat(stat: &Stat) -> Self {
        Self {
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            mtime_ns: nanos(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            ctime_ns: nanos(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }

    /// Returns the stamp of the file that `path` leads to.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self::of(&path.metadata()?))
    }

    /// Returns whether the file changed so recently that another write could leave the stamp as it
    /// is.
    pub fn is_racy(&self) -> bool {
        let tick = if self.ctime_ns % SECOND == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        self.age() < Duration::from_nanos(tick as u64)
    }

    /// Returns how far the file's last change lies from now.
    pub fn age(&self) -> Duration {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_nanos() as i64);
        Duration::from_nanos(now.abs_diff(self.ctime_ns))
    }

    pub(crate) fn identity(&self) -> (u64, u64) {
        (self.device, self.inode)
    }
}
