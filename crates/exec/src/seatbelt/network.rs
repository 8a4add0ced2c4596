//! The rules for a command's network. macOS has no private one, so commands use the machine's own
//! loopback, less the ports that other programs listen on.

use std::collections::BTreeSet;

use crate::Network;

const HOST: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.networkd") (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// These check certificates. They can fetch what one names, so they come only with some network.
const TLS: &str = r#"(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SecurityServer"))
"#;

const OWN_SERVERS: &str = r#"(allow network-bind network-inbound (local tcp "localhost:*"))
(allow network-outbound (remote tcp "localhost:*"))
"#;

#[derive(Debug, Default)]
pub(crate) struct Loopback {
    /// The proxy's port and the granted ones.
    pub granted: BTreeSet<u16>,
    /// The ports of other programs. Without this list, only the granted ports are open.
    pub foreign: Option<BTreeSet<u16>>,
    pub has_hosts: bool,
}

pub(super) fn rules(network: Network, loopback: Option<&Loopback>) -> String {
    let loopback = match (network, loopback) {
        (Network::Host, _) => return [HOST, TLS].concat(),
        (Network::Loopback, Some(loopback)) => loopback,
        _ => return String::new(),
    };
    let mut rules = String::from(if loopback.has_hosts { TLS } else { "" });
    if let Some(foreign) = &loopback.foreign {
        rules += OWN_SERVERS;
        for port in foreign {
            // A narrower address could be bound beside the other program's, and take its callers.
            rules += &format!("(deny network-bind (local tcp \"localhost:{port}\"))\n");
            rules += &format!("(deny network-outbound (remote tcp \"localhost:{port}\"))\n");
        }
    }
    for port in &loopback.granted {
        rules += &format!("(allow network-outbound (remote tcp \"localhost:{port}\"))\n");
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_programs_ports_are_closed_and_without_their_list_so_are_all() {
        let granted = "(allow network-outbound (remote tcp \"localhost:5432\"))\n";
        let mut loopback = Loopback {
            granted: [5432].into(),
            ..Loopback::default()
        };
        assert_eq!(rules(Network::Loopback, Some(&loopback)), granted);
        assert_eq!(rules(Network::Off, Some(&loopback)), "");

        (loopback.foreign, loopback.has_hosts) = (Some([5432].into()), true);
        let closed = "(deny network-bind (local tcp \"localhost:5432\"))\n\
                      (deny network-outbound (remote tcp \"localhost:5432\"))\n";
        assert_eq!(
            rules(Network::Loopback, Some(&loopback)),
            [TLS, OWN_SERVERS, closed, granted].concat()
        );
    }
}
