//! What the user has opened to commands.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{HostRule, shell_word};

/// One grant. Its path is absolute, and had no link in it when it was granted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Grant {
    Host(HostRule),
    Port(u16),
    Read(PathBuf),
    Write(PathBuf),
    Socket(PathBuf),
}

impl Grant {
    pub fn parse(kind: &str, value: &str) -> Result<Self, String> {
        let port = value.parse().ok().filter(|it| *it > 0);
        match kind {
            "host" => value.parse().map(Self::Host),
            "port" => port.map(Self::Port).ok_or(format!(
                "{value:?} is not a port. Give a number from 1 to 65535"
            )),
            "read" => Ok(Self::Read(value.into())),
            "write" => Ok(Self::Write(value.into())),
            "socket" => Ok(Self::Socket(value.into())),
            _ => Err(format!("{kind:?} is not a kind of grant")),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Host(_) => "host",
            Self::Port(_) => "port",
            Self::Read(_) => "read",
            Self::Write(_) => "write",
            Self::Socket(_) => "socket",
        }
    }

    pub fn value(&self) -> String {
        match self {
            Self::Host(rule) => rule.to_string(),
            Self::Port(port) => port.to_string(),
            Self::Read(path) | Self::Write(path) | Self::Socket(path) => {
                path.to_string_lossy().into()
            }
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Read(path) | Self::Write(path) | Self::Socket(path) => Some(path),
            Self::Host(_) | Self::Port(_) => None,
        }
    }

    /// Returns the command that a user can paste into a shell to give this grant.
    pub fn command(&self) -> String {
        format!("mcp-cli allow {self}")
    }

    /// Says what commands can do with this grant.
    pub fn effect(&self) -> &'static str {
        match self {
            Self::Host(_) => {
                "Commands can then fetch from that host, and send it anything that they can read."
            }
            Self::Port(_) => "Commands can then do all that the server on that port lets them.",
            Self::Read(_) => "Commands can then read it, and show it to the model.",
            Self::Write(_) => {
                "Commands can then change or delete it, with no undo outside the project."
            }
            Self::Socket(_) => {
                "Commands can then do all that the service behind it can. For Docker, that is everything."
            }
        }
    }

    /// Lists the addresses of this machine's loopback that the grant opens.
    fn loopback_addresses(&self) -> Vec<SocketAddr> {
        match self {
            Self::Port(port) => vec![
                (Ipv4Addr::LOCALHOST, *port).into(),
                (Ipv6Addr::LOCALHOST, *port).into(),
            ],
            Self::Host(rule) => Vec::from_iter(
                rule.address()
                    .filter(|it| it.is_loopback())
                    .zip(rule.port())
                    .map(Into::into),
            ),
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind(), shell_word(&self.value()))
    }
}

/// All that the user has opened to a project's commands, and closed to them. Paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    /// Naming a protected path, or one inside it, lifts the protection there.
    pub write: Vec<PathBuf>,
    /// These may be read, even if they are hidden. They had no links in them when they were granted.
    pub read: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    pub hosts: Vec<HostRule>,
    /// These addresses of this machine's loopback are the same inside the sandbox.
    pub loopback: Vec<SocketAddr>,
    /// Some project has been granted these ports, so no job may answer there.
    pub reserved_ports: Vec<u16>,
    pub hide: Vec<PathBuf>,
    pub network: bool,
}

impl Grants {
    pub fn add(&mut self, grant: Grant) {
        self.loopback.extend(grant.loopback_addresses());
        match grant {
            Grant::Host(rule) => self.hosts.push(rule),
            Grant::Port(_) => {}
            Grant::Read(path) => self.read.push(path),
            Grant::Write(path) => {
                self.read.push(path.clone());
                self.write.push(path);
            }
            Grant::Socket(path) => self.sockets.push(path),
        }
    }

    /// Takes note of a grant that this project or another has.
    pub fn reserve(&mut self, grant: &Grant) {
        self.reserved_ports
            .extend(grant.loopback_addresses().first().map(SocketAddr::port));
    }

    /// Yields the paths of `read` that no link has replaced since.
    pub fn readable(&self) -> impl Iterator<Item = &PathBuf> {
        self.read.iter().filter(|path| is_real(path))
    }

    /// Yields the paths of `sockets` that no link, file or folder has replaced since.
    pub fn open_sockets(&self) -> impl Iterator<Item = &PathBuf> {
        self.sockets
            .iter()
            .filter(|path| is_socket(path) && is_real(path))
    }
}

pub fn is_socket(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|it| it.file_type().is_socket())
}

fn is_real(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}
