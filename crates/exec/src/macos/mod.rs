//! Confinement on macOS: a `sandbox-exec` profile, and a process group for the tree.

mod sys;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;
use rustix::process::{
    Pid, Signal, getpgid, getpid, kill_process, kill_process_group, test_kill_process,
    test_kill_process_group,
};

pub use sys::is_confined;
pub(crate) use sys::{change_as_reader, close_inherited_fds, fork, read_environment, spawn};

use crate::guard_plan::SocketPlan;
use crate::plan::Plan;
use crate::seatbelt::{self, Loopback, netstat, user_folders};
use crate::wire::{LauncherKind, StepResult};
use crate::{Level, Profile};

pub(crate) const MECHANISM: &str = "sandbox-exec";
pub(crate) const LEVELS: &[Level] = &[Level::Full];
pub(crate) const HAS_NAMESPACES: bool = false;
/// No useful `RLIMIT_AS` is accepted, and `RLIMIT_NPROC` counts all the user's processes.
pub(crate) const HAS_LIMITS: bool = false;
/// The kernel may collect a socket whose only descriptor is in a message.
pub(crate) const LOSES_SOCKETS_IN_TRANSIT: bool = true;

pub(crate) fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub(crate) fn limitations_at(_: Level, _has_guard: bool) -> Vec<&'static str> {
    vec![
        "/tmp and git's config are read-only, so use $TMPDIR and `git -c`",
        "a local server that starts after a command can be reached by it",
        "a process that detaches itself outlives the command",
        "handlers have no limits on memory or processes",
    ]
}

pub(crate) fn has_loopback(level: Level, _has_guard: bool) -> bool {
    level == Level::Full
}

pub(crate) fn has_sockets(_: Level) -> bool {
    true
}

/// Lists the machine's listening sockets. Each is known by its process.
pub(crate) fn listeners(_process: Option<i32>) -> Vec<netstat::Listener> {
    let mut program = std::process::Command::new("/usr/sbin/netstat");
    let output = program.args(["-anvW", "-p", "tcp"]).env_clear().output();
    let table = output.map(|it| it.stdout).unwrap_or_default();
    netstat::listeners(&String::from_utf8_lossy(&table))
}

/// Lists the processes below `ancestor`, by which [`listeners`] knows their sockets.
pub(crate) fn tree_sockets(ancestor: i32) -> BTreeSet<u64> {
    let tree = Pid::from_raw(ancestor).map(descendants).unwrap_or_default();
    tree.iter().map(|pid| pid.as_raw_pid() as u64).collect()
}

fn descendants(ancestor: Pid) -> Vec<Pid> {
    let (mut pending, mut found) = (sys::children(ancestor), Vec::new());
    while let Some(pid) = pending.pop() {
        if !found.contains(&pid) {
            found.push(pid);
            pending.extend(sys::children(pid));
        }
    }
    found
}

/// Returns the `sandbox-exec` command line, and adds what the command needs under it.
pub(crate) fn wrapper(
    level: Level,
    profile: &mut Profile,
    env: &mut BTreeMap<OsString, OsString>,
    sockets: Option<SocketPlan>,
    launcher: i32,
) -> Vec<OsString> {
    if level == Level::Unconfined {
        return Vec::new();
    }
    user_folders::arrange(profile, env, &sys::user_folders());
    let loopback = sockets.map(|sockets| {
        // Java would connect through IPv6-mapped addresses, which no rule can name.
        for name in ["GRADLE_OPTS", "MAVEN_OPTS"] {
            let options = env.entry(name.into()).or_default();
            options.push(" -Djava.net.preferIPv4Stack=true");
        }
        let foreign = profile
            .own_servers
            .then(|| foreign_ports(launcher))
            .flatten();
        Loopback {
            granted: sockets.granted.iter().map(|it| it.port()).collect(),
            foreign: foreign.map(|it| it.into_iter().chain(sockets.reserved_ports).collect()),
            has_hosts: sockets.has_hosts,
        }
    });
    seatbelt::wrapper(profile, loopback.as_ref())
}

fn foreign_ports(launcher: i32) -> Option<BTreeSet<u16>> {
    let (listeners, proxy) = (listeners(None), std::process::id().into());
    let ports = netstat::foreign_ports(&listeners, &tree_sockets(launcher), proxy);
    if ports.is_none() {
        tracing::warn!("a command reaches only granted ports: netstat does not list the proxy");
    }
    ports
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
    let mut profile = Profile::read_anywhere();
    profile.network = kind.network;
    let words = seatbelt::wrapper(&profile, None);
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

pub(crate) fn hide_special_files(_: Level, _: &mut Profile) {}

pub(crate) fn outer_pid() -> Option<i32> {
    Some(getpid().as_raw_pid())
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

/// The processes that have left the command's group. Each can be found only while its parent lives,
/// so they are remembered from the first signal on. A supervisor has only one command.
static STRAYS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

pub(crate) fn has_orphans(command: Pid) -> bool {
    let mut strays = STRAYS.lock();
    strays.retain(|&pid| test_kill_process(pid).is_ok());
    !strays.is_empty() || test_kill_process_group(command).is_ok()
}

pub(crate) fn signal_tree(_: LauncherKind, command: Pid, signal: Signal) {
    let mut strays = STRAYS.lock();
    for pid in descendants(getpid()) {
        if !strays.contains(&pid) && getpgid(Some(pid)).is_ok_and(|group| group != command) {
            strays.push(pid);
        }
    }
    let _ = kill_process_group(command, signal);
    for &pid in strays.iter() {
        let _ = kill_process(pid, signal);
    }
}

/// The [`wrapper`] does all the confining.
pub(crate) struct Confinement;

impl Confinement {
    pub fn prepare(
        _: LauncherKind,
        _: &Plan,
        _: Vec<std::os::fd::OwnedFd>,
    ) -> Result<Self, String> {
        Ok(Self)
    }

    pub fn enter(&self) -> StepResult {
        Ok(())
    }
}
