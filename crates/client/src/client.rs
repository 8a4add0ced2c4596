//! Makes blocking calls in one session, to whichever daemon serves the root at the time.
//!
//! Invariant: a call that may write is sent at most once.

use std::time::Duration;

use parking_lot::Mutex;
use protocol::methods::daemon::{Ping, SessionParams};
use protocol::methods::{Effect, Empty};
use protocol::{Error, Kind, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ATTEMPTS, Connection, Endpoint, Hang, keeps_stopping, outcome_unknown};

const STOP_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_CONNECTIONS: usize = 8;

/// Threads may share a client: each call has a connection to itself, so a slow one delays no other.
pub struct Client {
    endpoint: Endpoint,
    session: SessionParams,
    idle: Mutex<Vec<Connection>>,
}

impl Client {
    /// Nothing is started until the first call.
    pub fn new(endpoint: Endpoint, session: SessionParams) -> Self {
        Self {
            endpoint,
            session,
            idle: Mutex::default(),
        }
    }

    pub fn call<M: Method>(&self, params: &M::Params) -> Result<M::Reply, Error> {
        self.call_named(M::NAME, params)
    }

    /// If the daemon stops meanwhile, a method that only reads is sent to the next one. Any other
    /// fails with [`Kind::OutcomeUnknown`].
    pub fn call_named<R: DeserializeOwned>(
        &self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<R, Error> {
        let only_reads = protocol::methods::all()
            .any(|known| known.name == method && known.effect == Effect::Reads);
        for _ in 0..ATTEMPTS {
            let mut connection = self.connection(only_reads)?;
            let reply = connection.call_named(method, params);
            // We cancel nothing, so a cancelled call means that the daemon is stopping.
            let is_stopping = reply
                .as_ref()
                .is_err_and(|error| error.kind == Kind::Cancelled);
            if !is_stopping && !connection.is_lost() {
                self.keep(connection);
                return reply;
            }
            self.idle.lock().clear();
            match connection.hang() {
                hang if !only_reads && connection.was_sent() => {
                    return Err(hang.map_or_else(outcome_unknown, Hang::outcome_unknown));
                }
                Some(hang) if !hang.allows_retry() => return reply,
                _ => connection.wait_until_closed(STOP_TIMEOUT),
            }
        }
        Err(keeps_stopping(&self.endpoint.log_file()))
    }

    /// The daemon may have idled out since a connection was last used, which a write must learn
    /// before it is sent.
    fn connection(&self, only_reads: bool) -> Result<Connection, Error> {
        let idle = self.idle.lock().pop();
        if let Some(mut idle) = idle {
            if only_reads || idle.call::<Ping>(&Empty {}).is_ok() {
                return Ok(idle);
            }
            if let Some(hang) = idle.hang().filter(|it| !it.is_ended) {
                return Err(hang.unavailable());
            }
        }
        self.endpoint.open(&self.session)
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push(connection);
        }
    }
}
