//! Makes the ports that a job listens on reachable from this machine's loopback, while the job lives.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};
use std::{fmt, io};

use parking_lot::Mutex;
use proxy::{Gateway, Listener};

use crate::os;

const FIRST_UNPRIVILEGED: u16 = 1024;
const MAX_PUBLISHED: usize = 32;
/// A job is checked for new ports less often as it grows older, between these intervals.
const INTERVALS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// The job listens on this port.
    pub number: u16,
    /// The user reaches it here. A privileged port, or one that is granted to a project, has no address.
    pub address: Option<SocketAddr>,
}

pub struct Ports {
    supervisor: Option<i32>,
    /// This is set if the job has a network of its own.
    gateway: Option<Arc<Gateway>>,
    /// This is `None` once the job has ended.
    state: Mutex<Option<State>>,
    watcher: Once,
}

#[derive(Default)]
struct State {
    /// Says of each listening socket in the job's network, by its inode, whether it is the job's.
    is_own: BTreeMap<u64, bool>,
    ports: BTreeMap<u16, (Port, Vec<Listener>)>,
}

impl Ports {
    pub(crate) fn new(supervisor: Option<i32>, gateway: Option<Arc<Gateway>>) -> Self {
        let gateway = gateway.filter(|it| it.is_private());
        Self {
            supervisor,
            gateway,
            state: Mutex::new(Some(State::default())),
            watcher: Once::new(),
        }
    }

    /// Starts publishing. A command that soon ends is spared the cost, since nobody calls this for it.
    pub fn watch(self: &Arc<Self>) {
        let (ports, started) = (Arc::downgrade(self), Instant::now());
        let watch = move || {
            while ports.upgrade().and_then(|it| it.refresh()).is_some() {
                std::thread::sleep((started.elapsed() / 50).clamp(INTERVALS.0, INTERVALS.1));
            }
        };
        if self.gateway.is_some() {
            self.watcher.call_once(|| {
                drop(
                    std::thread::Builder::new()
                        .name("job ports".into())
                        .spawn(watch),
                )
            });
        }
    }

    pub fn list(self: &Arc<Self>) -> Vec<Port> {
        self.refresh().inspect(|_| self.watch()).unwrap_or_default()
    }

    pub(crate) fn close(&self) {
        self.state.lock().take();
    }

    /// Returns `None` once the job has ended.
    fn refresh(&self) -> Option<Vec<Port>> {
        let mut state = self.state.lock();
        let (state, supervisor) = (state.as_mut()?, self.supervisor?);
        let listening = os::listeners(Some(supervisor));
        if listening
            .iter()
            .any(|(_, inode)| !state.is_own.contains_key(inode))
        {
            let own: BTreeSet<u64> = os::tree_sockets(supervisor);
            state.is_own = listening
                .iter()
                .map(|(_, inode)| (*inode, own.contains(inode)))
                .collect();
        }
        let own = listening
            .iter()
            .filter(|(_, inode)| state.is_own.get(inode) == Some(&true));
        let targets = BTreeMap::from_iter(
            own.rev()
                .map(|(address, _)| (address.port(), reachable(*address))),
        );
        let gateway = self.gateway.as_ref().filter(|_| !targets.is_empty());
        let reserved = gateway
            .map(|it| it.grants().reserved_ports)
            .unwrap_or_default();
        let is_reserved = |listener: &Listener| reserved.contains(&listener.address().port());
        state.ports.retain(|number, (_, listeners)| {
            targets.contains_key(number) && !listeners.iter().any(is_reserved)
        });
        for (&number, &target) in targets.iter().take(MAX_PUBLISHED) {
            state.ports.entry(number).or_insert_with(|| match gateway {
                None => (
                    Port {
                        number,
                        address: Some(target),
                    },
                    Vec::new(),
                ),
                Some(gateway) => {
                    let listeners = publish(gateway, target, &reserved).unwrap_or_default();
                    (
                        Port {
                            number,
                            address: listeners.first().map(Listener::address),
                        },
                        listeners,
                    )
                }
            });
        }
        Some(state.ports.values().map(|(port, _)| *port).collect())
    }
}

impl fmt::Debug for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ports").finish_non_exhaustive()
    }
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(match address.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        other => other,
    });
    address
}

/// Listens on the same port of this machine, or on a free one if another program has that.
fn publish(gateway: &Gateway, target: SocketAddr, reserved: &[u16]) -> io::Result<Vec<Listener>> {
    let bind = |port: u16| {
        let ipv4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let port = ipv4.local_addr()?.port();
        match TcpListener::bind((Ipv6Addr::LOCALHOST, port)) {
            // A browser tries both for `localhost`, so the port must be ours in both.
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Err(error),
            _ if reserved.contains(&port) => Err(io::ErrorKind::AddrInUse.into()),
            ipv6 => Ok([ipv4].into_iter().chain(ipv6)),
        }
    };
    if target.port() < FIRST_UNPRIVILEGED || reserved.contains(&target.port()) {
        return Ok(Vec::new());
    }
    bind(target.port())
        .or_else(|_| bind(0))?
        .map(|outer| gateway.publish(outer, target))
        .collect()
}
