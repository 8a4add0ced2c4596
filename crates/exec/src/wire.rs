//! Messages between a caller, its launchers and their supervisors.
//!
//! A frame is a 32-bit length and a postcard value, with any descriptors attached to its
//! first byte. Both ends are the same program, so the format carries no version.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::guard_plan::GuardPlan;
use crate::plan::Plan;
use crate::{Level, Limits, Network, fd_passing};

/// The settings that all the commands of one launcher share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LauncherKind {
    pub level: Level,
    pub network: Network,
    /// Without namespaces, commands use the machine's loopback if a guard decides each connection.
    pub guards_sockets: bool,
}

/// A launcher answers these with a [`StepResult`] and any descriptors.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum LauncherRequest {
    /// Forks a supervisor, which serves the attached socket. It is answered only if it asks to be.
    Fork { acknowledge: bool },
    /// Creates a TCP socket in the launcher's network.
    Socket { is_ipv6: bool },
    /// Mounts the overlay of a folder, in a namespace of the launcher's own. Without `lower`, the
    /// overlay shows only what commands wrote.
    MountOverlay {
        lower: Option<OsString>,
        store: OsString,
    },
    /// Returns a detached copy of the overlay in each store.
    CopyOverlays(Vec<OsString>),
}

/// The result of one step of setting up a launcher or a command.
pub(crate) type StepResult = Result<(), String>;

/// A caller sends this to a supervisor, with the command's descriptors in order from 0, and then
/// one for each of the plan's overlays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpawnRequest {
    /// An empty `argv` tests the sandbox and runs nothing.
    pub argv: Vec<OsString>,
    /// These words go before `argv`. They name a program that confines the command.
    pub wrapper: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: OsString,
    pub plan: Plan,
    pub guard: Option<GuardPlan>,
    pub limits: Limits,
    pub timeout: Option<Duration>,
}

/// A supervisor answers a [`SpawnRequest`] with its own pid, where that is known, or with an error.
/// After a success it later sends the command's [`Exit`](crate::Exit), with what its guard refused.
pub(crate) type SpawnReply = Result<Option<i32>, SpawnError>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SpawnError {
    Setup(String),
    /// `exec` failed with this error number.
    Exec(i32),
}

pub(crate) fn send(
    socket: &UnixStream,
    message: &impl Serialize,
    fds: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_ne_bytes());
    fd_passing::send(socket, &frame, fds)
}

pub(crate) fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    receive_with_fds(socket).map(|(message, _)| message)
}

pub(crate) fn receive_with_fds<T: DeserializeOwned>(
    mut socket: &UnixStream,
) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; 4];
    let (read, fds) = fd_passing::receive(socket, &mut length)?;
    socket.read_exact(&mut length[read..])?;
    let mut body = vec![0; u32::from_ne_bytes(length) as usize];
    socket.read_exact(&mut body)?;
    Ok((postcard::from_bytes(&body).map_err(io::Error::other)?, fds))
}
