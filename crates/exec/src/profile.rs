//! What a command may touch, stated without regard to how a kernel enforces it.

use std::path::PathBuf;

use policy::CommandAccess;
use serde::{Deserialize, Serialize};

/// Paths are absolute and cover all beneath them. One that does not exist is skipped.
/// Where rules nest, the deepest wins: a folder in `write` may lie inside one in `hide`.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// May be read and executed.
    pub read: Vec<PathBuf>,
    /// May be read, written and executed.
    pub write: Vec<PathBuf>,
    /// Stays as it is, and where it is, though it lies inside `write`.
    pub protect: Vec<PathBuf>,
    /// Out of reach, though it lies inside `read` or `write`.
    pub hide: Vec<PathBuf>,
    /// Folders replaced by an empty, writable one that goes away with the command.
    pub scratch: Vec<PathBuf>,
    pub network: Network,
    /// May open pseudo-terminals of its own.
    pub terminals: bool,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Network {
    /// No IP sockets at all.
    #[default]
    Off,
    /// A private loopback, shared by the commands of one [`Sandbox`](crate::Sandbox).
    Loopback,
    /// The machine's own network.
    Host,
}

/// These hold even where nothing else can be confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// `RLIMIT_NPROC`. The kernel exempts root.
    pub processes: Option<u64>,
    /// `RLIMIT_AS`.
    pub memory_bytes: Option<u64>,
}

/// What programs need in order to start, look up names and check certificates.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/opt",
    "/nix/store",
    "/proc",
    "/sys/devices/system/cpu",
    "/etc/alternatives",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/gai.conf",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/services",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    #[cfg(target_os = "macos")]
    "/System",
    #[cfg(target_os = "macos")]
    "/Library/Developer",
    #[cfg(target_os = "macos")]
    "/private/var/select",
];

impl Profile {
    /// Adds the protected and the hidden paths of a policy.
    pub fn restrict(&mut self, access: CommandAccess) {
        // Only what exists can be made read-only.
        if let Some(git_dir) = &access.git_dir {
            std::fs::create_dir(git_dir.join("hooks")).ok();
        }
        self.protect.extend(access.protected);
        self.hide.extend(access.hidden);
    }

    /// Reads anything, writes nothing, and has no network.
    pub fn read_anywhere() -> Self {
        Self {
            read: vec!["/".into()],
            scratch: vec!["/dev/shm".into()],
            terminals: true,
            ..Self::default()
        }
    }

    /// Reads only the system's programs and libraries, writes nothing, and has no network.
    pub fn system_only() -> Self {
        Self {
            read: SYSTEM.iter().map(PathBuf::from).collect(),
            scratch: vec!["/dev/shm".into()],
            ..Self::default()
        }
    }
}
