//! Answers the `livefolders` programs of one running handler.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use exec::fd_passing;

use super::{RelayReply, RelayRequest};

/// More calls than this from one handler wait their turn.
const MAX_CALLS_AT_ONCE: usize = 32;
/// This is more than a command line can hold.
const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// A relay accepts calls until it is dropped.
pub(crate) struct Relay(Arc<UnixStream>);

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Relay {
    /// Returns the relay and the socket for the handler to inherit. No read or write outlasts
    /// `timeout`.
    pub(crate) fn start(
        timeout: Duration,
        answer: impl Fn(RelayRequest) -> RelayReply + Send + Sync + 'static,
    ) -> io::Result<(Self, OwnedFd)> {
        let (ours, handlers) = UnixStream::pair()?;
        let ours = Arc::new(ours);
        let listener = Arc::clone(&ours);
        relay_thread().spawn(move || {
            if let Err(error) = accept(&listener, timeout, Arc::new(answer)) {
                tracing::debug!("the relay between a handler and its MCP server failed: {error}");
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
        let (mut socket, theirs) = UnixStream::pair()?;
        fd_passing::send(listener, &[0], &[theirs.as_fd()])?;
        socket.set_read_timeout(Some(timeout))?;
        socket.set_write_timeout(Some(timeout))?;
        let answer = Arc::clone(&answer);
        calls.push(relay_thread().spawn(move || {
            let input = io::BufReader::new((&socket).take(MAX_REQUEST_BYTES));
            let request = serde_json::from_reader(input)?;
            socket.write_all(&serde_json::to_vec(&answer(request))?)
        })?);
    }
    Ok(())
}

fn relay_thread() -> thread::Builder {
    thread::Builder::new().name("registry-relay".into())
}

#[cfg(test)]
mod tests {

    use super::*;

    fn take_socket(handler: &UnixStream) -> Option<OwnedFd> {
        fd_passing::receive(handler, &mut [0]).ok()?.1.pop()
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
