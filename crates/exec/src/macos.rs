//! Confinement on macOS: a `sandbox-exec` profile, and a process group for the tree.
#![allow(unsafe_code)]

use std::ffi::{OsString, c_char, c_int};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{Pid, Signal, getpid, kill_process_group, test_kill_process_group};

use crate::launcher::sys::{Forked, exit};
use crate::plan::Plan;
use crate::wire::{LauncherKind, SpawnError, StepResult};
use crate::{Level, Profile, seatbelt};

pub(crate) const MECHANISM: &str = "sandbox-exec";
pub(crate) const LEVELS: &[Level] = &[Level::Full];

pub(crate) fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub(crate) fn limitations_at(_: Level, _has_guard: bool) -> Vec<&'static str> {
    vec![
        "there is no loopback",
        "a process that leaves its group outlives the command",
    ]
}

pub(crate) fn has_loopback(_: Level, _has_guard: bool) -> bool {
    false
}

pub(crate) fn has_sockets(_: Level) -> bool {
    true
}

pub(crate) fn listeners(_process: Option<i32>) -> Vec<(std::net::SocketAddr, u64)> {
    Vec::new()
}

pub(crate) fn tree_sockets(_supervisor: i32) -> std::collections::BTreeSet<u64> {
    Default::default()
}

pub(crate) fn answer(_: crate::wire::LauncherRequest) -> Result<Vec<std::os::fd::OwnedFd>, String> {
    Err("macOS has no namespaces".into())
}

pub(crate) fn may_guard(_: Level) -> bool {
    false
}

/// macOS cannot pause a command's calls, so there is never a guard.
pub(crate) enum Guard {}

impl Guard {
    pub fn new(_: Level, _: &crate::guard_plan::GuardPlan) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn enter(&self) -> io::Result<()> {
        match *self {}
    }

    pub fn take_listener(&mut self) -> io::Result<()> {
        match *self {}
    }

    pub fn listener(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        match *self {}
    }

    pub fn serve(&mut self, _is_waiting: bool) {}

    pub fn into_refusals(self) -> Vec<policy::Grant> {
        match self {}
    }
}

/// Whether `pid` is sandboxed while this process is not.
pub fn is_confined(pid: u32) -> bool {
    unsafe extern "C" {
        fn sandbox_check(pid: c_int, operation: *const c_char, filter: c_int, ...) -> c_int;
    }
    // SAFETY: with no operation, the call only asks whether the process has a sandbox.
    let sandboxed = |pid| unsafe { sandbox_check(pid, std::ptr::null(), 0) } != 0;
    pid != 0 && sandboxed(pid as c_int) && !sandboxed(getpid().as_raw_pid())
}

pub(crate) fn close_inherited_fds() {
    for fd in 3..1024 {
        // SAFETY: this runs first in the process, when no value owns a descriptor above 2.
        unsafe { libc::close(fd) };
    }
}

pub(crate) fn unshare_user(_: LauncherKind) -> StepResult {
    Ok(())
}

pub(crate) fn map_ids(_: LauncherKind, _launcher: u32) -> StepResult {
    Ok(())
}

/// Tests a profile, because none can be applied inside another sandbox.
pub(crate) fn prepare_launcher(kind: LauncherKind) -> StepResult {
    if kind.level == Level::Unconfined {
        return Ok(());
    }
    let words = seatbelt::prefix(&Plan::new(&Profile::read_anywhere()), kind.network);
    // The launcher ignores SIGCHLD and so gets no exit status: the output has to tell.
    let mut trial = std::process::Command::new(&words[0]);
    trial.args(&words[1..]).args(["/bin/echo", "confined"]);
    let child = trial.stdout(std::process::Stdio::piped()).spawn();
    match child
        .ok()
        .and_then(|child| child.stdout)
        .map(io::read_to_string)
    {
        Some(Ok(output)) if output == "confined\n" => Ok(()),
        _ => Err("sandbox-exec is missing, or refuses to run".into()),
    }
}

pub(crate) fn fork(_: LauncherKind) -> io::Result<Forked> {
    // SAFETY: a launcher has a single thread.
    Forked::from_return_value(unsafe { libc::fork() }.into())
}

/// Runs `exec` in a new process. `exec` returns only if it fails, with the reason.
pub(crate) fn spawn(exec: &mut dyn FnMut() -> SpawnError) -> Result<Pid, SpawnError> {
    const ABOVE_PASSED_FDS: c_int = 32;
    let failed = |error: io::Error| SpawnError::Setup(format!("fork the command: {error}"));
    let (mut reader, low) = io::pipe().map_err(failed)?;
    let writer = fcntl_dupfd_cloexec(low, ABOVE_PASSED_FDS).map_err(|e| failed(e.into()))?;
    // SAFETY: a supervisor has a single thread.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        let failure = postcard::to_stdvec(&exec()).unwrap_or_default();
        let _ = std::fs::File::from(writer).write_all(&failure);
        exit(127);
    }
    let pid = Pid::from_raw(pid.max(0)).ok_or_else(|| failed(io::Error::last_os_error()))?;
    drop(writer);
    let mut failure = Vec::new();
    reader.read_to_end(&mut failure).map_err(failed)?;
    postcard::from_bytes(&failure).map_or(Ok(pid), Err)
}

pub(crate) fn hide_special_files(_: Level, _: &mut Profile) {}

pub(crate) fn outer_pid() -> Option<i32> {
    None
}

pub(crate) fn tree_activity(_supervisor: i32) -> Option<crate::activity::Activity> {
    None
}

pub(crate) fn tree_memory(_supervisor: i32) -> Option<u64> {
    None
}

pub(crate) fn tree_reading(_supervisor: i32, _pipe: u64) -> crate::Reading {
    crate::Reading::Unknown
}

pub(crate) fn has_orphans(command: Pid) -> bool {
    test_kill_process_group(command).is_ok()
}

pub(crate) fn signal_tree(_: LauncherKind, command: Pid, signal: Signal) {
    let _ = kill_process_group(command, signal);
}

pub(crate) struct Confinement(Vec<OsString>);

impl Confinement {
    pub fn prepare(
        kind: LauncherKind,
        plan: &Plan,
        _overlays: Vec<std::os::fd::OwnedFd>,
    ) -> Result<Self, String> {
        Ok(Self(match kind.level {
            Level::Unconfined => Vec::new(),
            _ => seatbelt::prefix(plan, kind.network),
        }))
    }

    pub fn command_line(&self, argv: &[OsString]) -> Vec<OsString> {
        let prefix = self.0.iter().filter(|_| !argv.is_empty());
        prefix.chain(argv).cloned().collect()
    }

    pub fn enter(&self) -> StepResult {
        Ok(())
    }
}
