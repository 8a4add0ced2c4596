//! Cuts the ties to the client that started us.

#![allow(unsafe_code)]

use std::fs::File;

/// Agents kill the bridge's process group, and wait for every process that has its pipes. Call this first, on the only thread.
pub(crate) fn leave_session() {
    // This fails only for a group leader, which a shell has set apart already.
    rustix::process::setsid().ok();
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: nothing in this process has opened a file yet, so nothing owns these.
        // The listing's own descriptor is closed already, which makes that call fail harmlessly.
        unsafe { libc::close(descriptor) };
    }
}

/// Until now, stderr carried start-up errors to the client.
pub(crate) fn silence_stderr() {
    if let Ok(null) = File::options().write(true).open("/dev/null") {
        rustix::stdio::dup2_stderr(null).ok();
    }
}
