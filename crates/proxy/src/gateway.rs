//! The ways into and out of one private network: its proxy, its granted ports and its published ones.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use policy::{Grants, HostRule};
use rustix::net::{self, sockopt};

use crate::route::{Failure, SETUP_TIMEOUT};
use crate::socks::{self, Reply};
use crate::upstream::Use;
use crate::{Listener, Reach, http_server, relay};

const MAX_REFUSALS: usize = 64;
const BACKLOG: i32 = 1024;

/// Creates a TCP socket inside the private network. The flag asks for IPv6.
pub type InnerSockets = Arc<dyn Fn(bool) -> io::Result<OwnedFd> + Send + Sync>;

pub struct Gateway {
    /// Without this, the sandbox shares the machine's loopback, so nothing needs forwarding.
    inner: Option<InnerSockets>,
    shared: Arc<Shared>,
    proxy: Listener,
    forwards: Mutex<BTreeMap<SocketAddr, Listener>>,
}

struct Shared {
    /// This is the latest command's.
    reach: Mutex<Reach>,
    refusals: Mutex<VecDeque<(Instant, HostRule)>>,
}

impl Gateway {
    pub fn start(inner: Option<InnerSockets>, reach: Reach) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            reach: Mutex::new(reach),
            refusals: Mutex::default(),
        });
        let (any_port, serving) = ((Ipv4Addr::LOCALHOST, 0).into(), shared.clone());
        let socket = inner.as_ref().map_or_else(
            || TcpListener::bind(any_port),
            |inner| listen(inner, any_port),
        )?;
        let proxy = Listener::start(socket, move |client| serving.serve(&client))?;
        Ok(Self {
            inner,
            shared,
            proxy,
            forwards: Mutex::default(),
        })
    }

    /// Returns the proxy's address inside the sandbox.
    pub fn proxy(&self) -> SocketAddr {
        self.proxy.address()
    }

    pub fn is_private(&self) -> bool {
        self.inner.is_some()
    }

    pub fn grants(&self) -> Grants {
        (self.shared.reach().grants)()
    }

    /// Opens the granted ports and closes the others, before a command starts. Returns the grants.
    pub fn update(&self, reach: &Reach) -> Grants {
        self.shared.reach.lock().clone_from(reach);
        let (grants, mut forwards) = (self.grants(), self.forwards.lock());
        forwards.retain(|address, _| grants.loopback.contains(address));
        for (inner, &address) in self.inner.iter().cycle().zip(&grants.loopback) {
            let shared = self.shared.clone();
            let forward = move |client: TcpStream| match (shared.reach().grants)()
                .loopback
                .contains(&address)
            {
                true => relay::join(&client, &TcpStream::connect(address)?),
                false => Ok(()),
            };
            if let Entry::Vacant(slot) = forwards.entry(address) {
                match listen(inner, address).and_then(|socket| Listener::start(socket, forward)) {
                    Ok(listener) => _ = slot.insert(listener),
                    Err(error) => {
                        tracing::debug!("cannot open the granted {address} in the sandbox: {error}")
                    }
                }
            }
        }
        grants
    }

    /// Passes each connection to `outer`, a socket of this machine's, on to `target` in the sandbox.
    pub fn publish(&self, outer: TcpListener, target: SocketAddr) -> io::Result<Listener> {
        let inner = self.inner.clone().ok_or(io::ErrorKind::Unsupported)?;
        Listener::start(outer, move |client| {
            let server = inner(target.is_ipv6())?;
            net::connect(&server, &target)?;
            relay::join(&client, &server.into())
        })
    }

    pub fn refusals_since(&self, start: Instant) -> Vec<HostRule> {
        let refusals = self.shared.refusals.lock();
        refusals
            .iter()
            .filter(|(at, _)| *at >= start)
            .map(|(_, rule)| rule.clone())
            .collect()
    }
}

impl Shared {
    fn reach(&self) -> Reach {
        self.reach.lock().clone()
    }

    /// One port serves both protocols, which differ in their first byte.
    fn serve(&self, client: &TcpStream) -> io::Result<()> {
        let connect = |host: &str, port, purpose| {
            self.reach()
                .connect(host, port, purpose)
                .inspect_err(|it| self.record(it))
        };
        let mut first = [0];
        client.set_read_timeout(Some(SETUP_TIMEOUT))?;
        client.peek(&mut first)?;
        if first != [socks::VERSION] {
            return http_server::serve(client, connect);
        }
        let (host, port) = socks::accept(client)?;
        match connect(&host, port, Use::Tunnel) {
            Ok(server) => socks::reply(client, Reply::Succeeded)
                .and_then(|()| relay::join(client, &server.stream)),
            Err(Failure::Refused(_)) => socks::reply(client, Reply::NotAllowed),
            Err(Failure::Unreachable(_)) => socks::reply(client, Reply::Unreachable),
        }
    }

    fn record(&self, failure: &Failure) {
        let Failure::Refused(rule) = failure else {
            return tracing::debug!("{failure}");
        };
        let mut refusals = self.refusals.lock();
        refusals.retain(|(_, earlier)| earlier != rule);
        if refusals.len() == MAX_REFUSALS {
            refusals.pop_front();
        }
        refusals.push_back((Instant::now(), rule.clone()));
    }
}

fn listen(inner: &InnerSockets, address: SocketAddr) -> io::Result<TcpListener> {
    let socket = inner(address.is_ipv6())?;
    sockopt::set_socket_reuseaddr(&socket, true)?;
    net::bind(&socket, &address)?;
    net::listen(&socket, BACKLOG)?;
    Ok(socket.into())
}
