//! The namespaces that a launcher's commands share.

use std::fs;

use rustix::process::{getegid, geteuid};

use super::sys;
use crate::error::Context;
use crate::wire::{LauncherKind, StepResult};
use crate::{Level, Network};

/// The launcher calls this to enter a user namespace of its own.
pub(crate) fn unshare_user(kind: LauncherKind) -> StepResult {
    if kind.level != Level::Full {
        return Ok(());
    }
    sys::unshare(libc::CLONE_NEWUSER).during("create a user namespace")
}

/// The launcher's parent calls this, so that ids mean the same inside the namespace as outside.
pub(crate) fn map_ids(kind: LauncherKind, launcher: u32) -> StepResult {
    if kind.level != Level::Full {
        return Ok(());
    }
    let write = |file: &str, text: &str| fs::write(format!("/proc/{launcher}/{file}"), text);
    write("setgroups", "deny").during("set up a user namespace")?;
    for (file, own) in [
        ("uid_map", geteuid().as_raw()),
        ("gid_map", getegid().as_raw()),
    ] {
        // Root may map every id; anyone else, only their own.
        fs::read_to_string(format!("/proc/self/{file}"))
            .and_then(|ours| write(file, &identity_map(&ours)))
            .or_else(|_| write(file, &format!("{own} {own} 1")))
            .during("map ids into a user namespace")?;
    }
    Ok(())
}

fn identity_map(ours: &str) -> String {
    let ranges = ours.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (first, count) = (fields.next()?, fields.nth(1)?);
        Some(format!("{first} {first} {count}\n"))
    });
    ranges.collect()
}

pub(super) fn unshare_shared(network: Network) -> StepResult {
    sys::unshare(libc::CLONE_NEWIPC).during("create an IPC namespace")?;
    if network != Network::Host {
        sys::unshare(libc::CLONE_NEWNET).during("create a network namespace")?;
    }
    if network == Network::Loopback {
        sys::bring_up_loopback().during("bring up loopback")?;
    }
    Ok(())
}
