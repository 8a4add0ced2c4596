//! Reads the listening sockets from macOS's `netstat -anv -p tcp`. No library call lists those of
//! other users.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// A socket's address, and its process. That is 0 if it is not known.
pub(crate) type Listener = (SocketAddr, u64);

/// Returns the listeners, IPv4 first.
pub(crate) fn listeners(table: &str) -> Vec<Listener> {
    // The columns after the state vary by release.
    let header = table.lines().find_map(|it| it.split_once("(state)"));
    let mut columns = header.map_or("", |it| it.1).split_whitespace();
    let pid_column = columns.position(|it| it == "pid");
    let parse = |row: &str| {
        let words = Vec::from_iter(row.split_whitespace());
        let [protocol, _, _, local, _, "LISTEN", ref rest @ ..] = words[..] else {
            return None;
        };
        let (host, port) = local.rsplit_once('.')?;
        let any: IpAddr = match protocol {
            "tcp6" => Ipv6Addr::UNSPECIFIED.into(),
            _ => Ipv4Addr::UNSPECIFIED.into(),
        };
        let pid = match pid_column {
            Some(column) => rest.get(column).copied(),
            // The column is `process:pid`, and the name may hold spaces and colons.
            None => (rest.iter().rev()).find_map(|it| Some(it.rsplit_once(':')?.1)),
        };
        let address = SocketAddr::new(host.parse().unwrap_or(any), port.parse().ok()?);
        Some((address, pid.and_then(|it| it.parse().ok()).unwrap_or(0)))
    };
    let mut listeners = Vec::from_iter(table.lines().filter_map(parse));
    listeners.sort();
    listeners
}

/// Returns the ports on which a process listens that is not one of `own`. Returns `None` unless the
/// list shows `proxy`, a process that is known to listen, since it may then lack others too.
pub(crate) fn foreign_ports(
    listeners: &[Listener],
    own: &BTreeSet<u64>,
    proxy: u64,
) -> Option<BTreeSet<u16>> {
    let foreign = listeners.iter().filter(|it| !own.contains(&it.1));
    (listeners.iter().any(|it| it.1 == proxy)).then(|| foreign.map(|it| it.0.port()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_are_read_and_an_incomplete_list_is_not_trusted() {
        let older = "Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address  Foreign Address  (state)  rhiwat  shiwat  pid  epid  state
tcp6   0  0  ::1.3000        *.*             LISTEN       131072  131072  71  0  00100
tcp4   0  0  127.0.0.1.9000  127.0.0.1.5432  ESTABLISHED  131072  131072  72  0  00102
tcp46  0  0  *.5432          *.*             LISTEN       131072  131072  70  0  00100";
        let newer = "Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address  Foreign Address  (state)  rxbytes  txbytes  rhiwat  shiwat  process:pid  state
tcp6   0  0  ::1.3000  *.*  LISTEN  0  0  131072  131072  a:1 Helper:71  00100
tcp46  0  0  *.5432    *.*  LISTEN  0  0  131072  131072  postgres:70    00100";
        for table in [older, newer] {
            let found = listeners(table);
            let expected = [("0.0.0.0:5432", 70), ("[::1]:3000", 71)];
            assert_eq!(found, expected.map(|(it, pid)| (it.parse().unwrap(), pid)));
            assert_eq!(foreign_ports(&found, &[71].into(), 70), Some([5432].into()));
            assert_eq!(foreign_ports(&found, &[71].into(), 9), None);
        }
    }
}
