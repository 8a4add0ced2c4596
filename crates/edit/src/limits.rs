//! The limits on one call, which is held in memory as a whole.

use std::time::Duration;

use vfs::RelPath;

use crate::error::{Error, Message, Result};

/// A call may read or write files up to this size.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The files of one call may hold this much in all, both before it and after it.
pub const MAX_CALL_BYTES: u64 = 128 << 20;
/// One call may touch this many files.
pub const MAX_FILES: usize = 2000;
/// One call may have this many edits or hunks.
pub const MAX_EDITS: usize = 100_000;
/// One patch may name files this many times. Each time costs a pass over the file.
pub(crate) const MAX_FILE_HEADERS: usize = 2 * MAX_FILES;
/// One `old` may be replaced in this many places.
pub(crate) const MAX_PLACES: usize = 1_000_000;
/// Finding the places of one call's edits may take this much processor time.
pub(crate) const PLAN_TIMEOUT: Duration = Duration::from_secs(60);
/// The same, for a call that makes others wait because its files keep changing.
pub(crate) const LOCKED_PLAN_TIMEOUT: Duration = Duration::from_secs(10);

/// Refuses a call that has too many of `what`, before any work is spent on them.
pub fn check_count(count: usize, what: &str) -> Result<()> {
    if count <= MAX_EDITS {
        return Ok(());
    }
    let problem = format!("one call may have {MAX_EDITS} {what}, and this has {count}; split it");
    Err(Error::TooLarge(problem.into()))
}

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
