//! A blocking connection, which carries one call at a time.

use std::io::{self, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use protocol::message::{self, Incoming};
use protocol::{Error, Kind, Method, frame};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::unavailable;

pub struct Connection {
    stream: BufReader<UnixStream>,
    buffer: Vec<u8>,
    last_id: u64,
    is_lost: bool,
}

impl Connection {
    pub(crate) fn new(stream: UnixStream) -> Self {
        Self {
            stream: BufReader::with_capacity(64 << 10, stream),
            buffer: Vec::new(),
            last_id: 0,
            is_lost: false,
        }
    }

    /// A broken connection gives `Kind::Unavailable`.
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
        loop {
            if let Err(error) = frame::read(&mut self.stream, &mut self.buffer) {
                self.is_lost = true;
                return Err(lost(sent.err().unwrap_or(error)));
            }
            let incoming: Incoming = serde_json::from_slice(&self.buffer).map_err(unreadable)?;
            if incoming.method.is_none() && incoming.id.is_none_or(|id| id == self.last_id) {
                return serde_json::from_str(incoming.into_result()?.get()).map_err(unreadable);
            }
        }
    }

    /// Sets how long a call may wait for its reply. `None` means forever.
    pub fn set_timeout(&self, timeout: Option<Duration>) {
        self.stream.get_ref().set_read_timeout(timeout).ok();
    }

    /// Whether a call got no reply. A reply may be `Kind::Unavailable` too, for a missing program.
    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost
    }

    pub(crate) fn wait_until_closed(mut self, timeout: Duration) {
        self.set_timeout(Some(timeout));
        io::copy(&mut self.stream, &mut io::sink()).ok();
    }

    pub(crate) fn stream(&self) -> &UnixStream {
        self.stream.get_ref()
    }

    /// Returns the socket, and the bytes already read from it.
    pub fn into_parts(self) -> (UnixStream, Vec<u8>) {
        let unread = self.stream.buffer().to_vec();
        (self.stream.into_inner(), unread)
    }
}
