//! Answers the `livefolders` programs of one running handler.

use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use super::{RelayReply, RelayRequest};

/// More calls than this from one handler wait their turn.
const MAX_CALLS_AT_ONCE: usize = 32;
/// More than a command line can hold.
const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// Accepts calls until dropped.
pub(crate) struct Relay(Arc<UnixStream>);

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Relay {
    /// Also gives the socket that the handler is to inherit. No read or write outlasts `timeout`.
    pub(crate) fn start(
        timeout: Duration,
        answer: impl Fn(RelayRequest) -> RelayReply + Send + Sync + 'static,
    ) -> io::Result<(Self, OwnedFd)> {
        let (ours, handlers) = UnixStream::pair()?;
        let ours = Arc::new(ours);
        let listener = Arc::clone(&ours);
        thread::Builder::new()
            .name("registry-relay".into())
            .spawn(move || {
                if let Err(error) = accept(&listener, timeout, Arc::new(answer)) {
                    tracing::debug!("a handler lost the way to its MCP server: {error}");
                }
                let _ = listener.shutdown(Shutdown::Both);
            })?;
        Ok((Self(ours), handlers.into()))
    }
}

fn accept(
    mut listener: &UnixStream,
    timeout: Duration,
    answer: Arc<impl Fn(RelayRequest) -> RelayReply + Send + Sync + 'static>,
) -> io::Result<()> {
    let mut calls: Vec<JoinHandle<io::Result<()>>> = Vec::new();
    while listener.read(&mut [0])? == 1 {
        calls.retain(|call| !call.is_finished());
        if calls.len() == MAX_CALLS_AT_ONCE {
            let _ = calls.remove(0).join();
        }
        let mut socket = hand_out_socket(listener)?;
        socket.set_read_timeout(Some(timeout))?;
        socket.set_write_timeout(Some(timeout))?;
        let answer = Arc::clone(&answer);
        calls.push(
            thread::Builder::new()
                .name("registry-relay".into())
                .spawn(move || {
                    let request = serde_json::from_reader(io::BufReader::new(
                        (&socket).take(MAX_REQUEST_BYTES),
                    ))?;
                    socket.write_all(&serde_json::to_vec(&answer(request))?)
                })?,
        );
    }
    Ok(())
}

fn hand_out_socket(listener: &UnixStream) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let sockets = [theirs.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&sockets));
    rustix::net::sendmsg(
        listener,
        &[IoSlice::new(&[0])],
        &mut control,
        SendFlags::empty(),
    )?;
    Ok(ours)
}

#[cfg(test)]
mod tests {
    use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};

    use super::*;

    fn take_socket(handler: &UnixStream) -> Option<OwnedFd> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut byte = [0];
        let buffers = &mut [io::IoSliceMut::new(&mut byte)];
        rustix::net::recvmsg(handler, buffers, &mut control, RecvFlags::empty()).ok()?;
        control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
            _ => None,
        })
    }

    #[test]
    fn a_call_past_the_limit_waits_for_the_oldest() {
        let timeout = Duration::from_secs(600);
        let (_relay, handler) = Relay::start(timeout, |_| Ok(String::new())).unwrap();
        let mut handler = UnixStream::from(handler);
        handler.write_all(&[0; MAX_CALLS_AT_ONCE + 1]).unwrap();
        let mut open: Vec<_> = (0..MAX_CALLS_AT_ONCE)
            .map(|_| take_socket(&handler).unwrap())
            .collect();
        handler
            .set_read_timeout(Some(Duration::from_millis(100)))
            .unwrap();
        assert!(take_socket(&handler).is_none());
        open.remove(0);
        handler.set_read_timeout(Some(timeout)).unwrap();
        assert!(take_socket(&handler).is_some());
    }
}
