//! Decides whether a destination is granted, and connects to it.

use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use policy::{Environment, Grant, Grants, HostRule};

use crate::address::is_public;
use crate::upstream::{Connection, Upstream, Use};

/// This bounds each step before a connection carries data.
pub(crate) const SETUP_TIMEOUT: Duration = Duration::from_secs(30);
/// An address that is not the last gets less time, since a network often lacks IPv6.
const EARLIER_ADDRESS_TIMEOUT: Duration = Duration::from_secs(3);

/// What the processes of one private network can reach outside it.
#[derive(Clone)]
pub struct Reach {
    /// Processes with the same name share a network.
    pub name: String,
    pub grants: Arc<dyn Fn() -> Grants + Send + Sync>,
    /// The user's own proxy is taken from these variables.
    pub environment: Environment,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("mcp-cli's sandbox refused {0}, which is not granted")]
    Refused(HostRule),
    #[error("mcp-cli's proxy could not connect: {0}")]
    Unreachable(#[from] io::Error),
}

impl Reach {
    /// Returns a reach that has these hosts and nothing else.
    pub fn to_hosts(
        name: impl fmt::Display,
        hosts: impl IntoIterator<Item = HostRule>,
        environment: &Environment,
    ) -> Self {
        let mut grants = Grants::default();
        hosts.into_iter().for_each(|it| grants.add(Grant::Host(it)));
        Self {
            name: format!("{name} {:?}", grants.hosts),
            grants: Arc::new(move || grants.clone()),
            environment: environment.clone(),
        }
    }

    pub(crate) fn connect(
        &self,
        host: &str,
        port: u16,
        purpose: Use,
    ) -> Result<Connection, Failure> {
        let wanted =
            HostRule::exactly(host, port).ok_or(io::Error::other("that is not a host's name"))?;
        let grants = (self.grants)();
        let is_granted = |wanted: &HostRule| {
            grants.hosts.iter().any(|rule| rule.covers(wanted))
                || grants
                    .loopback
                    .iter()
                    .any(|it| HostRule::from(*it) == *wanted)
        };
        // The name is checked before it is resolved, since a lookup can carry data out too.
        if !is_granted(&wanted) {
            return Err(Failure::Refused(wanted));
        }
        if let Some(upstream) = Upstream::of(&self.environment, &wanted, purpose) {
            let stream = connect_to_any(upstream.address().to_socket_addrs()?.collect())?;
            return Ok(upstream.open(stream, &wanted, purpose)?);
        }
        let resolved = (wanted.host(), port).to_socket_addrs()?;
        let (allowed, local): (Vec<_>, Vec<_>) =
            resolved.partition(|it| is_public(it.ip()) || is_granted(&(*it).into()));
        match local.iter().min() {
            Some(address) if allowed.is_empty() => Err(Failure::Refused((*address).into())),
            _ => Ok(Connection {
                stream: connect_to_any(allowed)?,
                proxy_headers: None,
            }),
        }
    }
}

impl fmt::Debug for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reach").field(&self.name).finish()
    }
}

fn connect_to_any(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let (last, earlier) = addresses
        .split_last()
        .ok_or(io::Error::other("the name has no address"))?;
    let first = earlier
        .iter()
        .find_map(|it| TcpStream::connect_timeout(it, EARLIER_ADDRESS_TIMEOUT).ok());
    let stream = first.map_or_else(|| TcpStream::connect_timeout(last, SETUP_TIMEOUT), Ok)?;
    stream.set_read_timeout(Some(SETUP_TIMEOUT))?;
    Ok(stream)
}
