//! A blocking connection, which carries one call at a time.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use protocol::message::{self, Incoming};
use protocol::{Error, Kind, Method, frame};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::unavailable;
use crate::watchdog::{CHECK_INTERVAL, Hang, Watchdog};

pub struct Connection {
    stream: BufReader<Socket>,
    buffer: Vec<u8>,
    last_id: u64,
    is_lost: bool,
    was_sent: bool,
}

/// A socket that waits for as long as the daemon is well, unless it has been given a timeout.
struct Socket {
    stream: UnixStream,
    watchdog: Watchdog,
    has_timeout: bool,
    hang: Option<Hang>,
}

impl Socket {
    fn wait_for<T>(&mut self, mut step: impl FnMut(&UnixStream) -> io::Result<T>) -> io::Result<T> {
        while self.hang.is_none() {
            match step(&self.stream) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && !self.has_timeout => {
                    self.hang = self.watchdog.check().err()
                }
                result => return result,
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(|mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for(|mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Connection {
    pub(crate) fn new(stream: UnixStream, watchdog: Watchdog) -> Self {
        stream.set_read_timeout(Some(CHECK_INTERVAL)).ok();
        stream.set_write_timeout(Some(CHECK_INTERVAL)).ok();
        let socket = Socket {
            stream,
            watchdog,
            has_timeout: false,
            hang: None,
        };
        Self {
            stream: BufReader::with_capacity(64 << 10, socket),
            buffer: Vec::new(),
            last_id: 0,
            is_lost: false,
            was_sent: false,
        }
    }

    /// A broken connection, or a daemon that hangs, gives `Kind::Unavailable`.
    pub fn call<M: Method>(&mut self, params: &M::Params) -> Result<M::Reply, Error> {
        self.call_named(M::NAME, params)
    }

    pub fn call_named<R: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<R, Error> {
        let lost = |error: io::Error| match error.kind() {
            io::ErrorKind::WouldBlock => Error::new(
                Kind::Timeout,
                "the daemon does not answer. `mcp-cli stop` ends it",
            ),
            _ => unavailable(format!("lost the connection to the daemon: {error}")),
        };
        let unreadable = |error| {
            Error::new(
                Kind::Internal,
                format!("cannot read the daemon's reply to {method}: {error}"),
            )
        };
        self.last_id += 1;
        message::encode_request(&mut self.buffer, Some(self.last_id), method, params)?;
        // A daemon that refuses us says why and hangs up, so read even if the write failed.
        let sent = self.stream.get_mut().write_all(&self.buffer);
        self.was_sent = sent.is_ok();
        loop {
            if let Err(error) = frame::read(&mut self.stream, &mut self.buffer) {
                self.is_lost = true;
                let lost = || lost(sent.err().unwrap_or(error));
                return Err(self.hang().map_or_else(lost, Hang::unavailable));
            }
            let incoming: Incoming = serde_json::from_slice(&self.buffer).map_err(unreadable)?;
            if incoming.method.is_none() && incoming.id.is_none_or(|id| id == self.last_id) {
                return serde_json::from_str(incoming.into_result()?.get()).map_err(unreadable);
            }
        }
    }

    /// Makes a call give up after this long, and leave the daemon as it is.
    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        self.stream().set_read_timeout(Some(timeout)).ok();
        self.stream.get_mut().has_timeout = true;
    }

    /// Says what was wrong with the daemon, if a call has given up on it.
    pub(crate) fn hang(&self) -> Option<&Hang> {
        self.stream.get_ref().hang.as_ref()
    }

    /// Whether a call got no reply. A reply may be `Kind::Unavailable` too, for a missing program.
    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Whether all of the last request was written. A daemon acts only on a whole frame.
    pub(crate) fn was_sent(&self) -> bool {
        self.was_sent
    }

    pub(crate) fn wait_until_closed(mut self, timeout: Duration) {
        self.set_timeout(timeout);
        io::copy(&mut self.stream, &mut io::sink()).ok();
    }

    pub(crate) fn stream(&self) -> &UnixStream {
        &self.stream.get_ref().stream
    }

    /// Returns the socket, the bytes already read from it, and its daemon's watchdog.
    pub fn into_parts(self) -> (UnixStream, Vec<u8>, Watchdog) {
        let unread = self.stream.buffer().to_vec();
        let socket = self.stream.into_inner();
        (socket.stream, unread, socket.watchdog)
    }
}
