//! Tells confined processes from ordinary ones.
//!
//! The mark is a low hard `RLIMIT_LOCKS`. Linux stopped enforcing that limit in 2.4, children
//! inherit it, and only a capability that no command has can raise it. Each nested sandbox
//! lowers it by one more, so a daemon inside a sandbox serves the clients beside it.

use std::{fs, io};

use rustix::process::{Resource, Rlimit, setrlimit};

use super::sys::lock_limit_of;

const OUTERMOST: u64 = 32;

pub(super) fn mark() -> io::Result<()> {
    let lower = lock_limit_of(0)?.checked_sub(1);
    let lower = lower.ok_or_else(|| io::Error::other("the hard limit `ulimit -x` is 0"))?;
    let (current, maximum) = (Some(lower.min(OUTERMOST)), Some(lower.min(OUTERMOST)));
    Ok(setrlimit(Resource::Locks, Rlimit { current, maximum })?)
}

/// Whether `pid` is in a sandbox of ours that this process is not in. An ordinary process costs one
/// system call.
///
/// A process that is gone counts as confined: it may have left its socket to one that is.
/// Pid 0, which the kernel gives for a peer outside this container, does not.
pub fn is_confined(pid: u32) -> bool {
    let Ok(pid @ 1..) = i32::try_from(pid) else {
        return false;
    };
    match lock_limit_of(pid).ok().or_else(|| published_limit(pid)) {
        Some(limit) => limit <= OUTERMOST && lock_limit_of(0).is_ok_and(|own| limit < own),
        None => true,
    }
}

/// Reads the limit from `/proc`, for a process of another group, which `prlimit` refuses.
fn published_limit(pid: i32) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
    let mut lines = limits.lines();
    let values = lines.find_map(|line| line.strip_prefix("Max file locks"))?;
    let hard = values.split_whitespace().nth(1)?;
    Some(hard.parse().unwrap_or(u64::MAX))
}
