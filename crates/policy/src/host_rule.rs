//! The hosts that a `host` grant names.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `HOST`, `*.DOMAIN` or an address, with a port or for every port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostRule {
    host: Host,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Host {
    Address(IpAddr),
    /// A name is in lower case, and has no final dot.
    Name(String),
    SubdomainsOf(String),
}

impl HostRule {
    /// Returns the rule for exactly this destination, unless `host` is neither a name nor an address.
    pub fn exactly(host: &str, port: u16) -> Option<Self> {
        let host = Host::parse(host).filter(|it| !matches!(it, Host::SubdomainsOf(_)))?;
        Some(Self {
            host,
            port: Some(port),
        })
    }

    /// Whether all that `other` names is named by this rule too.
    pub fn covers(&self, other: &Self) -> bool {
        let has_host = match (&self.host, &other.host) {
            (own, other) if own == other => true,
            (Host::SubdomainsOf(domain), Host::Name(name) | Host::SubdomainsOf(name)) => name
                .strip_suffix(domain)
                .is_some_and(|rest| rest.ends_with('.')),
            _ => false,
        };
        has_host && (self.port.is_none() || self.port == other.port)
    }

    pub fn address(&self) -> Option<IpAddr> {
        match self.host {
            Host::Address(address) => Some(address),
            _ => None,
        }
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Returns the name or the address, without brackets.
    pub fn host(&self) -> String {
        match &self.host {
            Host::Address(address) => address.to_string(),
            Host::Name(name) => name.clone(),
            Host::SubdomainsOf(domain) => format!("*.{domain}"),
        }
    }
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        let bare = text
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'))
            .unwrap_or(text);
        if let Ok(address) = bare.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let domain = name.strip_prefix("*.");
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && label
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        let is_valid = name.len() < 254 && domain.unwrap_or(&name).split('.').all(is_label);
        is_valid.then(|| {
            domain.map_or_else(
                || Self::Name(name.clone()),
                |it| Self::SubdomainsOf(it.into()),
            )
        })
    }
}

impl From<SocketAddr> for HostRule {
    fn from(address: SocketAddr) -> Self {
        Self {
            host: Host::Address(address.ip().to_canonical()),
            port: Some(address.port()),
        }
    }
}

impl FromStr for HostRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let with_port = || {
            let (host, port) = text.rsplit_once(':')?;
            Some((
                Host::parse(host)?,
                Some(port.parse().ok().filter(|it| *it > 0)?),
            ))
        };
        let parsed = Host::parse(text)
            .map(|host| (host, None))
            .or_else(with_port);
        parsed.map(|(host, port)| Self { host, port }).ok_or_else(|| {
            format!("{text:?} is not a host. Write it as example.org, example.org:443, *.example.org or an address, with no scheme or path")
        })
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.address(), self.port) {
            (Some(address), Some(port)) => SocketAddr::new(address, port).fmt(f),
            (None, Some(port)) => write!(f, "{}:{port}", self.host()),
            (_, None) => f.write_str(&self.host()),
        }
    }
}

impl TryFrom<String> for HostRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<HostRule> for String {
    fn from(rule: HostRule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::HostRule;

    #[test]
    fn a_rule_covers_only_what_it_names() {
        for (rule, host, is_covered) in [
            ("Example.org", "example.ORG.", true),
            ("example.org", "a.example.org", false),
            ("example.org:80", "example.org", false),
            ("*.example.org:443", "a.b.example.org", true),
            ("*.example.org", "example.org", false),
            ("*.example.org", "badexample.org", false),
            ("*.0.0.1", "127.0.0.1", false),
            ("10.0.0.1", "[::ffff:10.0.0.1]", true),
            ("[::1]:443", "::1", true),
        ] {
            let covers = rule
                .parse::<HostRule>()
                .unwrap()
                .covers(&HostRule::exactly(host, 443).unwrap());
            assert_eq!(covers, is_covered, "{rule} and {host}");
        }
        for text in [
            "",
            "*",
            "*.",
            "a..b",
            "https://a.org",
            "a.org/x",
            "a.org:0",
            "a.org:x",
            "a b",
            "u@a.org",
        ] {
            assert!(text.parse::<HostRule>().is_err(), "{text}");
        }
    }
}
