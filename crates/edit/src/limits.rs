//! The limits on one call, which is held in memory as a whole.

use vfs::RelPath;

use crate::error::{Error, Message, Result};

/// A call may read or write files up to this size.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The files of one call may hold this much in all, both before it and after it.
pub const MAX_CALL_BYTES: u64 = 128 << 20;
/// One call may touch this many files.
pub const MAX_FILES: usize = 2000;

pub(crate) fn check_size(path: &RelPath, bytes: u64) -> Result<()> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let limit = MAX_FILE_BYTES >> 20;
    let problem = format!(
        " is or would be over {limit} MiB, the most that an edit takes; change it with a command"
    );
    Err(Error::TooLarge(Message::naming("", path, &problem)))
}

pub(crate) fn check_call_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_CALL_BYTES {
        return Ok(());
    }
    let limit = MAX_CALL_BYTES >> 20;
    let problem = format!("the files of one call may hold {limit} MiB; split it");
    Err(Error::TooLarge(problem.into()))
}
