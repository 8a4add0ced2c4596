//! A throwaway project with the real programs, for tests and benchmarks.
//!
//! It speaks the wire formats by hand, so that it checks them too. Any surprise is a panic.

mod bridge;
mod project;
mod rpc;
mod skip;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use bridge::Bridge;
pub use project::{Output, Project};
pub use rpc::{Failure, Rpc, ToolText};
pub use serde_json::{Value, json};
pub use skip::{skip, skip_unless_installed};

/// Finds one of the three programs, from `$MCP_CLI_BIN_DIR` or else from the build that made this one.
pub fn program(name: &str) -> PathBuf {
    let built_beside = || {
        let folder = std::env::current_exe()
            .unwrap()
            .parent()
            .unwrap()
            .to_owned();
        if folder.ends_with("deps") {
            folder.parent().unwrap().to_owned()
        } else {
            folder
        }
    };
    let program = std::env::var_os("MCP_CLI_BIN_DIR")
        .map_or_else(built_beside, PathBuf::from)
        .join(name);
    assert!(
        program.is_file(),
        "{} is missing: build the mcp-cli package first",
        program.display()
    );
    program
}

/// Polls until `condition` holds. The deadline only keeps a failure from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(180),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie is not alive.
pub fn is_alive(pid: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let is_zombie = status.contains("State:\tZ") && status.contains("Threads:\t1\n");
    rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap()).is_ok()
        && !is_zombie
}

/// Sends SIGKILL to a process that the caller started, and returns once it is gone.
pub fn kill(pid: u32) {
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(pid as i32).unwrap(),
        rustix::process::Signal::KILL,
    )
    .ok();
    wait_until("the process is gone", || !is_alive(pid));
}

/// Sends SIGSTOP to a process that the caller started, and returns once it has stopped.
pub fn suspend(pid: u32) {
    let id = rustix::process::Pid::from_raw(pid as i32).unwrap();
    rustix::process::kill_process(id, rustix::process::Signal::STOP).unwrap();
    wait_until("the process has stopped", || {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status"));
        status.ok().is_none_or(|it| it.contains("State:\tT"))
    });
}

/// Lets a process go on after [`suspend`].
pub fn resume(pid: u32) {
    let id = rustix::process::Pid::from_raw(pid as i32).unwrap();
    rustix::process::kill_process(id, rustix::process::Signal::CONT).unwrap();
}

/// Reads a figure in kibibytes from `/proc/PID/status`, such as `RssAnon`, as bytes.
pub fn memory(pid: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
        .unwrap();
    value
        .split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        << 10
}
