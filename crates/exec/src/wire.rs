//! Messages between a caller, its launchers and their supervisors.
//!
//! A frame is a 32-bit length and a postcard value, with any descriptors attached to its
//! first byte. Both ends are the same program, so the format carries no version.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage, recvmsg,
    sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::{Exit, Level, Limits, Network, os};

const MAX_FDS: usize = 16;

/// What all the commands of one launcher share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LauncherKind {
    pub level: Level,
    pub network: Network,
}

/// How a step of a launcher's start went.
pub(crate) type StepResult = Result<(), String>;

/// Sent to a supervisor, with the command's descriptors in order from 0.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpawnRequest {
    /// Empty to try the sandbox out and run nothing.
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: OsString,
    pub plan: Plan,
    pub limits: Limits,
    pub timeout: Option<Duration>,
}

/// A supervisor sends `Started` and then `Ended`, or one of the failures.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SupervisorMessage {
    Started { supervisor_pid: Option<i32> },
    Ended(Exit),
    SetupFailed(String),
    ExecFailed { errno: i32 },
}

pub(crate) fn send(
    socket: &UnixStream,
    message: &impl Serialize,
    fds: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_ne_bytes());

    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() && !attached.push(SendAncillaryMessage::ScmRights(fds)) {
        return Err(io::Error::other("too many descriptors"));
    }
    let mut rest = frame.as_slice();
    while !rest.is_empty() {
        let chunk = [IoSlice::new(rest)];
        let sent = retry_on_intr(|| sendmsg(socket, &chunk, &mut attached, os::SEND_FLAGS))?;
        attached.clear();
        rest = &rest[sent..];
    }
    Ok(())
}

pub(crate) fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    receive_with_fds(socket).map(|(message, _)| message)
}

pub(crate) fn receive_with_fds<T: DeserializeOwned>(
    mut socket: &UnixStream,
) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; 4];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let first = retry_on_intr(|| {
        let chunk = &mut [IoSliceMut::new(&mut length)];
        recvmsg(
            socket,
            chunk,
            &mut attached,
            rustix::net::RecvFlags::empty(),
        )
    })?;
    let mut fds = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            fds.extend(received);
        }
    }
    // Only single-threaded processes are sent descriptors, so nothing can exec in between.
    for fd in &fds {
        fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut length[first.bytes..])?;
    let mut body = vec![0; u32::from_ne_bytes(length) as usize];
    socket.read_exact(&mut body)?;
    Ok((postcard::from_bytes(&body).map_err(io::Error::other)?, fds))
}
