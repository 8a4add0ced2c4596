//! Judges a command's connections.
//!
//! With a network of its own, a command needs no help, and the guard only notes what it tries.
//! On the machine's loopback, Landlock refuses every TCP bind and connect, since it knows ports but
//! not addresses. The guard makes the allowed ones on the command's socket, from its own copy of the
//! address, so no race can change where they lead.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

use policy::Grant;
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, fstat, memfd_create};
use rustix::io::Errno;
use rustix::net::{self, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::super::{listeners::listeners, sys};
use super::calls;
use super::rules::Rules;
use super::verdict::{DENIED, Verdict};
use crate::guard_plan::SocketPlan;

const FIRST_UNPRIVILEGED: u16 = 1024;

/// This file holds the inode of each socket that one of the launcher's commands has listened on.
static LISTENED: OnceLock<File> = OnceLock::new();

pub(super) fn start_record() -> io::Result<()> {
    let file = memfd_create("listeners", MemfdFlags::CLOEXEC)?;
    fcntl_setfl(&file, OFlags::APPEND)?;
    LISTENED.get_or_init(|| file.into());
    Ok(())
}

pub(super) struct Sockets(pub Option<SocketPlan>);

enum Address {
    Ip(SocketAddr),
    Path(Vec<u8>),
    Other,
}

impl Sockets {
    /// Lists the system calls to pause.
    pub fn calls(&self) -> &'static [i64] {
        match self.shared() {
            Some(_) => &[libc::SYS_connect, libc::SYS_bind, libc::SYS_listen],
            None => &[libc::SYS_connect],
        }
    }

    fn shared(&self) -> Option<&SocketPlan> {
        self.0.as_ref().filter(|it| it.is_shared)
    }

    /// Also names the grant that the call may lack.
    pub fn judge(
        &self,
        call: &libc::seccomp_notif,
        rules: &Rules,
    ) -> io::Result<(Verdict, Option<Grant>)> {
        let number = i64::from(call.data.nr);
        if number == libc::SYS_listen {
            return Ok((listen(&socket_of(call)?, call.data.args[1] as i32), None));
        }
        Ok(match (read_address(call)?, self.shared()) {
            (Address::Path(path), _) if number == libc::SYS_connect => {
                let path = calls::resolve(
                    call.pid,
                    libc::AT_FDCWD,
                    Path::new(OsStr::from_bytes(&path)),
                    true,
                )?;
                let is_refused = !rules.is_writable(&path);
                (
                    if is_refused && path.exists() {
                        DENIED
                    } else {
                        Verdict::Continue
                    },
                    is_refused.then_some(Grant::Socket(path)),
                )
            }
            (Address::Ip(address), Some(plan)) if number == libc::SYS_bind => {
                (bind(&socket_of(call)?, address, plan), None)
            }
            (Address::Ip(address), shared) => {
                let address = on_loopback(address, true);
                let port = address
                    .filter(|_| self.0.is_some())
                    .map(|it| Grant::Port(it.port()));
                match shared {
                    Some(plan) => (connect(&socket_of(call)?, address, plan), port),
                    None => (Verdict::Continue, port),
                }
            }
            _ => (Verdict::Continue, None),
        })
    }
}

fn connect(socket: &OwnedFd, address: Option<SocketAddr>, plan: &SocketPlan) -> Verdict {
    let Some(address) = address else {
        return Verdict::Fail(libc::ENETUNREACH);
    };
    let plain = SocketAddr::new(address.ip().to_canonical(), address.port());
    match plan.granted.contains(&plain) || is_own_listener(plain) {
        true => done(net::connect(socket, &address)),
        false => Verdict::Fail(libc::ECONNREFUSED),
    }
}

/// A server that asks for every address gets the loopback, as it would in a network of its own.
fn bind(socket: &OwnedFd, address: SocketAddr, plan: &SocketPlan) -> Verdict {
    let port = address.port();
    match on_loopback(address, sockopt::ipv6_v6only(socket).unwrap_or(true)) {
        _ if (1..FIRST_UNPRIVILEGED).contains(&port) || plan.reserved_ports.contains(&port) => {
            DENIED
        }
        Some(address) => done(net::bind(socket, &address)),
        None => Verdict::Fail(libc::EADDRNOTAVAIL),
    }
}

fn listen(socket: &OwnedFd, backlog: i32) -> Verdict {
    let Some(bound) = net::getsockname(socket)
        .ok()
        .and_then(|it| SocketAddr::try_from(it).ok())
    else {
        return Verdict::Continue;
    };
    // `listen` would bind a socket that has no address to every one.
    if let Some(address) = on_loopback(bound, true).filter(|_| bound.ip().is_unspecified())
        && let Err(error) = net::bind(socket, &address)
    {
        return Verdict::Fail(error.raw_os_error());
    }
    if let Some((mut record, status)) = LISTENED.get().zip(fstat(socket).ok()) {
        record.write_all(&status.st_ino.to_ne_bytes()).ok();
    }
    done(net::listen(socket, backlog))
}

/// Whether only the project's commands listen at `address`.
fn is_own_listener(address: SocketAddr) -> bool {
    let Some((record, length)) = LISTENED
        .get()
        .and_then(|it| Some((it, it.metadata().ok()?.len())))
    else {
        return false;
    };
    let mut inodes = vec![0; length as usize];
    record.read_exact_at(&mut inodes, 0).ok();
    let answers = |at: &SocketAddr| {
        at.port() == address.port()
            && (at.ip().to_canonical() == address.ip() || at.ip().is_unspecified())
    };
    let there = Vec::from_iter(listeners(None).into_iter().filter(|(at, _)| answers(at)));
    !there.is_empty()
        && there
            .iter()
            .all(|(_, inode)| inodes.chunks(8).any(|it| it == inode.to_ne_bytes()))
}

/// Returns the loopback address that `address` is or includes.
fn on_loopback(mut address: SocketAddr, is_ipv6_only: bool) -> Option<SocketAddr> {
    address.set_ip(match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) if is_ipv6_only => Ipv6Addr::LOCALHOST.into(),
        ip if ip.to_canonical().is_unspecified() => Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(),
        ip => ip.to_canonical().is_loopback().then_some(ip)?,
    });
    Some(address)
}

fn done(result: Result<(), Errno>) -> Verdict {
    result.map_or_else(
        |error| Verdict::Fail(error.raw_os_error()),
        |()| Verdict::Done,
    )
}

/// Takes a copy of the socket that is the call's first argument.
fn socket_of(call: &libc::seccomp_notif) -> io::Result<OwnedFd> {
    // The call names a thread, and older kernels open only a whole process.
    let status = fs::read_to_string(format!("/proc/{}/status", call.pid))?;
    let process = status
        .lines()
        .find_map(|line| Pid::from_raw(line.strip_prefix("Tgid:")?.trim().parse().ok()?));
    let process = pidfd_open(process.ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
    Ok(pidfd_getfd(
        process,
        call.data.args[0] as i32,
        PidfdGetfdFlags::empty(),
    )?)
}

fn read_address(call: &libc::seccomp_notif) -> io::Result<Address> {
    let mut bytes = [0; size_of::<libc::sockaddr_storage>()];
    let length = bytes.len().min(call.data.args[2] as u32 as usize);
    sys::read_memory(call.pid, call.data.args[1], &mut bytes[..length])?;
    let [low, high, port_high, port_low, ref rest @ ..] = bytes;
    let ip = |ip: Option<IpAddr>| {
        ip.map_or(Address::Other, |ip| {
            Address::Ip((ip, u16::from_be_bytes([port_high, port_low])).into())
        })
    };
    Ok(match u16::from_ne_bytes([low, high]).into() {
        libc::AF_INET => ip(rest.first_chunk::<4>().map(|it| (*it).into())),
        libc::AF_INET6 => ip(rest[4..].first_chunk::<16>().map(|it| (*it).into())),
        libc::AF_UNIX if bytes[2] != 0 => Address::Path(
            bytes[2..]
                .iter()
                .copied()
                .take_while(|it| *it != 0)
                .collect(),
        ),
        _ => Address::Other,
    })
}
