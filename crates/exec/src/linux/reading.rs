//! Finds whether a command is blocked on a pipe, from what `/proc` says of its threads.

use std::fs;
use std::path::Path;

use rustix::process::Pid;

use super::tree::descendants;
use crate::Reading;

/// A tree with a thread that is running is not blocked, even if another thread reads the pipe.
pub(crate) fn tree_reading(supervisor: i32, pipe: u64) -> Reading {
    let mut found = Reading::No;
    for pid in Pid::from_raw(supervisor).into_iter().flat_map(descendants) {
        let threads = fs::read_dir(format!("/proc/{}/task", pid.as_raw_pid()));
        for thread in threads.into_iter().flatten().flatten() {
            let thread = thread.path();
            found = found.max(match fs::read_to_string(thread.join("syscall")) {
                Ok(call) if call.starts_with("running") => return Reading::No,
                Ok(call) => call_reading(&thread, &call, pipe).unwrap_or(Reading::No),
                Err(_) => Reading::Unknown,
            });
        }
    }
    found
}

/// `call` is the number of the system call, and then its arguments.
fn call_reading(thread: &Path, call: &str, pipe: u64) -> Option<Reading> {
    let mut fields = call.split(' ');
    let number: libc::c_long = fields.next()?.parse().ok()?;
    let fd = u64::from_str_radix(fields.next()?.strip_prefix("0x")?, 16).ok()?;
    let is_on_pipe = match number {
        libc::SYS_read | libc::SYS_readv | libc::SYS_splice => {
            fs::read_link(thread.join(format!("fd/{fd}"))).ok()? == format!("pipe:[{pipe}]")
        }
        // The descriptors of these calls are in the command's memory.
        libc::SYS_ppoll | libc::SYS_pselect6 => return Some(Reading::Unknown),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll | libc::SYS_select => return Some(Reading::Unknown),
        // An epoll instance lists the files that it watches.
        _ => fs::read_to_string(thread.join(format!("fdinfo/{fd}")))
            .ok()?
            .contains(&format!(" ino:{pipe:x} ")),
    };
    is_on_pipe.then_some(Reading::Yes)
}
