//! Confinement on Linux, in three layers.
//!
//! Namespaces decide what a command sees, Landlock what it may open, and seccomp closes the
//! system calls that would go round those two. The guard adds the rules that none of them can express.

mod disks;
mod filter;
mod guard;
mod listeners;
mod marker;
mod mounts;
mod namespaces;
mod overlay;
mod reading;
mod ruleset;
mod sockets;
mod sys;
mod tree;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

pub(crate) use guard::{Guard, may_read_commands as may_guard};
pub(crate) use listeners::listeners;
pub use marker::is_confined;
pub(crate) use namespaces::{map_ids, unshare_user};
pub(crate) use reading::tree_reading;
pub(crate) use sys::{close_inherited_fds, fork, spawn};
pub(crate) use tree::{
    has_orphans, outer_pid, signal_tree, tree_activity, tree_memory, tree_sockets,
};

use crate::Level;
use crate::error::Context;
use crate::guard_plan::SocketPlan;
use crate::plan::Plan;
use crate::wire::{LauncherKind, LauncherRequest, StepResult};

pub(crate) const MECHANISM: &str = "namespaces, Landlock and seccomp";
pub(crate) const LEVELS: &[Level] = &[Level::Full, Level::Partial];
pub(crate) const HAS_NAMESPACES: bool = true;
pub(crate) const HAS_LIMITS: bool = true;
pub(crate) const LOSES_SOCKETS_IN_TRANSIT: bool = false;

/// Names the running program even after an upgrade has replaced its file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Hides the special files that would lead round the sandbox.
pub(crate) fn hide_special_files(level: Level, profile: &mut crate::Profile) {
    sockets::hide_sockets(level, profile);
    disks::hide_disks(profile);
}

/// The supervisor confines a command itself, so no other program is needed.
pub(crate) fn wrapper(
    _: Level,
    _: &mut crate::Profile,
    _env: &mut BTreeMap<OsString, OsString>,
    _: Option<SocketPlan>,
    _launcher: i32,
) -> Vec<OsString> {
    Vec::new()
}

pub(crate) fn change_as_reader(file: &Path) -> io::Result<()> {
    Ok(rustix::fs::open(file, OFlags::RDONLY | OFlags::TRUNC, Mode::empty()).map(drop)?)
}

pub(crate) fn read_environment(pid: u32) -> io::Result<()> {
    std::fs::read(format!("/proc/{pid}/environ")).map(drop)
}

pub(crate) fn has_loopback(level: Level, has_guard: bool) -> bool {
    level == Level::Full
        || level == Level::Partial && has_guard && sys::landlock_abi() >= ruleset::TCP
}

pub(crate) fn has_sockets(level: Level) -> bool {
    level != Level::Partial || sys::landlock_abi() >= ruleset::SOCKETS
}

/// Carries out a launcher's request for descriptors.
pub(crate) fn answer(request: LauncherRequest) -> Result<Vec<OwnedFd>, String> {
    match request {
        LauncherRequest::Fork { .. } => Ok(Vec::new()),
        LauncherRequest::Socket { is_ipv6 } => {
            let family = if is_ipv6 {
                AddressFamily::INET6
            } else {
                AddressFamily::INET
            };
            Ok(vec![
                socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)
                    .during("create a socket")?,
            ])
        }
        LauncherRequest::MountOverlay { lower, store } => {
            overlay::mount(lower.as_deref().map(Path::new), Path::new(&store))
                .during("mount an overlay")
                .map(|()| Vec::new())
        }
        LauncherRequest::CopyOverlays(stores) => stores
            .iter()
            .map(|it| overlay::copy(Path::new(it)).during("copy an overlay"))
            .collect(),
    }
}

pub(crate) fn limitations_at(level: Level, has_guard: bool) -> Vec<&'static str> {
    let abi = sys::landlock_abi();
    let mut limitations = Vec::new();
    if !has_guard {
        limitations.push(match level {
            Level::Full => "agents' settings that do not exist yet can be created",
            _ => "git's config and hooks and agents' settings in the project can be written",
        });
    }
    if level == Level::Partial {
        limitations.extend([
            match has_guard {
                true => "times of your other files can be changed",
                false => "modes and times of your other files can be changed",
            },
            match has_loopback(level, has_guard) {
                true => "/tmp is read-only, and there is no UDP, /dev/shm or terminal",
                false => "/tmp is read-only, and there is no loopback, proxy, /dev/shm or terminal",
            },
        ]);
        let by_version = [
            (ruleset::SOCKETS, "there are no named Unix sockets"),
            (ruleset::SCOPES, "your other processes can be signalled"),
            (ruleset::TRUNCATE, "your other files can be truncated"),
        ];
        let missing = by_version.into_iter().filter(|(since, _)| abi < *since);
        limitations.extend(missing.map(|(_, limitation)| limitation));
    }
    if abi < ruleset::REFER {
        limitations.push("files cannot be moved between folders before Linux 5.19");
    }
    limitations
}

/// Sets up what all of a launcher's commands inherit.
pub(crate) fn prepare_launcher(kind: LauncherKind) -> StepResult {
    if kind.level == Level::Unconfined {
        return Ok(());
    }
    if sys::landlock_abi() == 0 {
        return Err(
            "this kernel has no Landlock (it needs Linux 5.13, with landlock in lsm=)".into(),
        );
    }
    if kind.level == Level::Full {
        namespaces::unshare_shared(kind.network)?;
    }
    guard::prepare_launcher(kind).during("prepare the guard")?;
    marker::mark().during("mark commands as confined")?;
    filter::install(kind).during("install the seccomp filter")
}

/// The restrictions of one command. Its supervisor prepares them, and it enters them just before
/// exec.
pub(crate) struct Confinement(Option<landlock::RulesetCreated>);

impl Confinement {
    pub fn prepare(
        kind: LauncherKind,
        plan: &Plan,
        overlays: Vec<OwnedFd>,
    ) -> Result<Self, String> {
        match kind.level {
            Level::Full => mounts::arrange(plan, overlays)?,
            _ => tree::adopt_orphans().during("become a subreaper")?,
        }
        if kind.level == Level::Unconfined {
            return Ok(Self(None));
        }
        let ruleset = ruleset::build(kind, plan).during("build the Landlock rules")?;
        Ok(Self(Some(ruleset)))
    }

    pub fn enter(&self) -> StepResult {
        let Some(ruleset) = &self.0 else {
            return Ok(());
        };
        ruleset::enforce(ruleset)?;
        drop_capabilities().during("drop capabilities")
    }
}

/// Root keeps only its power over file ownership, so that it can work on another user's
/// checkout, as in a container. Anyone else loses the rest too, at exec.
fn drop_capabilities() -> rustix::io::Result<()> {
    let mut sets = capabilities(None)?;
    sets.permitted &= CapabilitySet::CHOWN | CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER;
    sets.effective &= sets.permitted;
    sets.inheritable = CapabilitySet::empty();
    set_capabilities(None, sets)
}
