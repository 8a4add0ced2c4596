//! Ends the bridge on SIGTERM without keeping its client waiting.

use rustix::process::{getpgid, getppid, setpgid};
use tokio::signal::unix::{SignalKind, signal};

/// A shell reports this for a program that SIGTERM ended.
const EXIT_CODE: i32 = 143;

/// Codex signals our process group, then waits up to two seconds for the group to be empty before
/// it reaps us. A zombie still counts as a member, so we leave the group before we exit.
pub(crate) fn exit_when_asked() -> std::io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        terminate.recv().await;
        getpgid(getppid())
            .and_then(|group| setpgid(None, Some(group)))
            .ok();
        std::process::exit(EXIT_CODE)
    });
    Ok(())
}
