//! Sends file descriptors over a Unix socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

const MAX_FDS: usize = 64;
#[cfg(target_os = "linux")]
const SEND_FLAGS: SendFlags = SendFlags::NOSIGNAL;
#[cfg(not(target_os = "linux"))]
const SEND_FLAGS: SendFlags = SendFlags::empty();

/// Sends all of `bytes`, with `fds` attached to the first byte.
pub fn send(socket: impl AsFd, mut bytes: &[u8], fds: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() && !attached.push(SendAncillaryMessage::ScmRights(fds)) {
        return Err(io::Error::other("too many descriptors"));
    }
    while !bytes.is_empty() {
        let chunk = [IoSlice::new(bytes)];
        let sent = retry_on_intr(|| sendmsg(&socket, &chunk, &mut attached, SEND_FLAGS))?;
        attached.clear();
        bytes = &bytes[sent..];
    }
    Ok(())
}

/// Reads once into `buffer`, and returns the number of bytes with the descriptors that came along.
/// Those are marked close-on-exec just afterwards, so no other thread may exec meanwhile.
pub fn receive(socket: impl AsFd, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let chunk = &mut [IoSliceMut::new(buffer)];
    let read = retry_on_intr(|| recvmsg(&socket, chunk, &mut attached, RecvFlags::empty()))?;
    let mut fds = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            fds.extend(received);
        }
    }
    for fd in &fds {
        fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    Ok((read.bytes, fds))
}
