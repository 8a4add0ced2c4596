//! Gives one handler at a time the use of a state file.
//!
//! The file itself is under `flock`, for other programs to honour. That is
//! not enough among our own calls, because a handler may replace the file by
//! rename, so they first queue on a lock that no handler can reach.

use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::OFlags;
use vfs::Cancel;

use crate::error::{Error, IoContext, Result};
use crate::tool::Tool;
use crate::{disk, files};

const RETRY: Duration = Duration::from_millis(5);

pub(super) struct StateLock {
    pub(super) path: PathBuf,
    _file: Locked,
    _queue: Locked,
}

/// An `flock` that is released explicitly, because a child being spawned may share the descriptor.
struct Locked(File);

impl Locked {
    /// Retries rather than blocks, so that the wait can be cancelled.
    fn take(file: File, path: &Path, cancel: &Cancel) -> Result<Self> {
        while !cancel.is_cancelled() {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
                Err(TryLockError::Error(error)) => return Err(error).cannot("lock", path),
            }
        }
        Err(Error::Cancelled)
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl StateLock {
    /// Locks the state file, and creates it if it is missing.
    pub(super) fn take(tool: &Tool, declared: &Path, cancel: &Cancel) -> Result<Self> {
        let outside = tool.grants.outside_state_file(declared, &tool.layout);
        let path: PathBuf = match &outside {
            Some((folder, rest)) => folder.join(rest),
            None => tool.state.join(declared).components().collect(),
        };
        let locks = tool.layout.locks();
        disk::private_folder(&locks)?;
        let queue_path = locks.join(disk::digest(path.as_os_str().as_bytes()));
        let queue = File::options().append(true).create(true).open(&queue_path);
        let queue = queue.cannot("open", &queue_path)?;
        let queue = Locked::take(queue, &queue_path, cancel)?;

        let file = match &outside {
            Some((folder, rest)) => disk::open_beneath(folder, rest, OFlags::RDWR | OFlags::CREATE)
                .cannot("open", &path)?,
            None => files::open_in_state(tool, declared)?,
        };
        Ok(Self {
            _file: Locked::take(file, &path, cancel)?,
            _queue: queue,
            path,
        })
    }
}
