//! The seccomp filter refuses the system calls that would bypass namespaces and Landlock.
//!
//! A program built for another architecture, such as 32-bit x86, is killed with SIGSYS.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::{ruleset, sys};
use crate::wire::LauncherKind;
use crate::{Level, Network};

const REFUSED: &[i64] = &[
    // A ring can open sockets without the `socket` call.
    libc::SYS_io_uring_setup,
    // Keyrings hold the user's credentials, and belong to no namespace.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_open_by_handle_at,
];

pub(super) fn install(kind: LauncherKind) -> Result<(), seccompiler::Error> {
    seccompiler::apply_filter(&compile(kind)?)
}

fn compile(kind: LauncherKind) -> Result<BpfProgram, BackendError> {
    let mut rules: BTreeMap<_, _> = REFUSED.iter().map(|&call| (call, Vec::new())).collect();
    let other_family = socket_families(kind)
        .into_iter()
        .map(|f| argument(0, Ne, f as u64));
    let other_family = SeccompRule::new(other_family.collect::<Result<_, _>>()?)?;
    rules.insert(libc::SYS_socket, vec![other_family]);
    if kind.guards_sockets {
        rules
            .entry(libc::SYS_socket)
            .or_default()
            .extend(other_than_tcp()?);
        // This flag connects a socket without `connect`.
        for (call, flags) in [
            (libc::SYS_sendto, 3),
            (libc::SYS_sendmsg, 2),
            (libc::SYS_sendmmsg, 3),
        ] {
            let fast_open = libc::MSG_FASTOPEN as u64;
            rules.insert(
                call,
                vec![SeccompRule::new(vec![argument(
                    flags,
                    MaskedEq(fast_open),
                    fast_open,
                )?])?],
            );
        }
    }
    // These two requests inject input into a terminal.
    let typing = [libc::TIOCSTI, libc::TIOCLINUX]
        .map(|request| SeccompRule::new(vec![argument(1, Eq, request as _)?]));
    let typing = typing.into_iter().collect::<Result<_, _>>()?;
    rules.insert(libc::SYS_ioctl, typing);
    if cfg!(target_arch = "x86_64") {
        // x32 has the same architecture tag, and its own numbers for the same calls.
        const X32: i64 = 0x4000_0000;
        const X32_OWN: [i64; 3] = [514, 518, 538];
        let twins: Vec<i64> = rules.keys().copied().chain(X32_OWN).collect();
        rules.extend(twins.into_iter().map(|call| (call | X32, Vec::new())));
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let arch = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, refuse, arch)?.try_into()
}

/// Lists the socket families that another layer restricts. vsock ignores namespaces, so it is never
/// one.
fn socket_families(kind: LauncherKind) -> Vec<i32> {
    let has_namespaces = kind.level == Level::Full;
    let mut families = vec![libc::AF_NETLINK];
    if has_namespaces || sys::landlock_abi() >= ruleset::SOCKETS {
        families.push(libc::AF_UNIX);
    }
    if kind.network == Network::Host
        || kind.network == Network::Loopback && has_namespaces
        || kind.guards_sockets
    {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    families
}

/// Matches the IP sockets that Landlock does not restrict, which are all but plain TCP.
fn other_than_tcp() -> Result<Vec<SeccompRule>, BackendError> {
    let mut rules = Vec::new();
    for family in [libc::AF_INET, libc::AF_INET6] {
        let family = || argument(0, Eq, family as u64);
        // A stream's type is 1, so any other bit of these makes it another type.
        for bit in [2, 4, 8] {
            rules.push(SeccompRule::new(vec![
                family()?,
                argument(1, MaskedEq(bit), bit)?,
            ])?);
        }
        rules.push(SeccompRule::new(vec![
            family()?,
            argument(2, Ne, 0)?,
            argument(2, Ne, libc::IPPROTO_TCP as u64)?,
        ])?);
    }
    Ok(rules)
}

fn argument(index: u8, op: SeccompCmpOp, value: u64) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, op, value)
}
