//! What a command may touch, stated without regard to how a kernel enforces it.

use std::path::{Path, PathBuf};

use policy::{CommandAccess, FileId, Hidden};
use proxy::Reach;
use serde::{Deserialize, Serialize};

/// Paths are absolute and cover all beneath them. One that does not exist is skipped, except in
/// `protect` where there is a guard, and on macOS.
/// Where rules nest, the deepest wins: a folder in `write` may lie inside one in `hide`.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// These paths may be read and executed.
    pub read: Vec<PathBuf>,
    /// These paths may be read, written and executed.
    pub write: Vec<PathBuf>,
    /// These files may be created, opened for writing and removed, though their folder is not
    /// writable. On Linux that takes a guard. No link in these paths is followed.
    pub creatable: Vec<PathBuf>,
    /// These paths cannot be changed or moved, even inside `write`.
    pub protect: Vec<PathBuf>,
    /// These paths cannot be reached, even inside `read` or `write`.
    pub hide: Vec<PathBuf>,
    /// These paths cannot be opened or moved. Unlike with `hide`, their metadata stays true, and git
    /// in the command leaves them alone.
    pub deny: Vec<PathBuf>,
    /// These files cannot be opened through a hard link.
    pub deny_ids: Vec<FileId>,
    /// A worktree that the command registers in this git directory cannot be made to run programs.
    pub git_dir: Option<PathBuf>,
    /// Each of these folders is replaced by an empty, writable one that lasts for the command.
    pub scratch: Vec<PathBuf>,
    /// The own worktree's files stay protected by mounts, where those of other worktrees are left to a guard.
    pub own_git_dir: Option<PathBuf>,
    /// Mount each with [`Sandbox::mount`](crate::Sandbox::mount) first. A path of `read` in one is the original.
    pub overlays: Vec<Overlay>,
    pub network: Network,
    /// With [`Network::Loopback`], this says what can be reached through a proxy or a granted port.
    pub reach: Option<Reach>,
    /// Whether the command needs to reach servers that it or its like start. On macOS that opens
    /// every port of the loopback that is free when it starts.
    pub own_servers: bool,
    /// Whether the command may open pseudo-terminals of its own.
    pub terminals: bool,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Network {
    /// The command can open no IP socket.
    #[default]
    Off,
    /// The commands of one [`Sandbox`](crate::Sandbox) and one [`Reach`] share a private loopback.
    Loopback,
    /// The command uses the machine's own network.
    Host,
}

/// A folder that a command may write, though only its project's commands see the changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overlay {
    /// This path has its links resolved.
    pub folder: PathBuf,
    /// The changes are kept in this folder, which commands must not reach.
    pub store: PathBuf,
    /// Without this the folder starts empty, which works on any filesystem.
    pub shows_original: bool,
}

impl Overlay {
    /// Returns the folder that holds the files which commands wrote.
    pub fn upper(&self) -> PathBuf {
        self.store.join("upper")
    }
}

/// How much of a [`Profile`] the kernel enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    /// Linux applies namespaces, Landlock and seccomp, and macOS a `sandbox-exec` profile.
    Full,
    /// Landlock and seccomp apply, without namespaces.
    Partial,
    /// Only timeouts and resource limits apply.
    Unconfined,
}

/// Resource limits apply at every [`Level`], but not on macOS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// This sets `RLIMIT_NPROC`, from which the kernel exempts root.
    pub processes: Option<u64>,
    /// This sets `RLIMIT_AS`.
    pub memory_bytes: Option<u64>,
}

/// Programs need these paths in order to start, look up names and check certificates.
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
];

/// macOS needs these too. `/System` is not among them, since the users' own volume lies in it.
const APPLE_SYSTEM: &[&str] = &[
    "/Applications/Xcode.app",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/Library/Preferences/com.apple.dt.Xcode.plist",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/private/var/db/timezone",
    "/private/var/select",
    // These links lead to the chosen developer folder, whose frameworks lie beside it.
    "/private/var/db/xcode_select_link/..",
    "/private/var/select/developer_dir/..",
];

impl Profile {
    /// Adds the protected and the hidden paths of a policy.
    pub fn restrict(&mut self, access: CommandAccess) {
        // Only what exists can be made read-only.
        if let Some(git_dir) = &access.git_dir {
            std::fs::create_dir(git_dir.join("hooks")).ok();
        }
        self.protect.extend(access.protected);
        (self.git_dir, self.own_git_dir) = (access.git_dir, access.own_git_dir);
        self.conceal(access.hidden);
    }

    /// Adds the hidden paths of a policy. Call it once `read` is complete.
    pub fn conceal(&mut self, hidden: Hidden) {
        let is_readable = |path: &PathBuf| {
            self.read
                .iter()
                .chain(&self.write)
                .any(|it| path.starts_with(it))
        };
        let exposed = Vec::from_iter(hidden.exposed.into_iter().filter(is_readable));
        // A rule inside a hidden folder would win, and only the user's grant may do that.
        let is_secret = |path: &PathBuf| hidden.secrets.iter().any(|it| path.starts_with(it));
        self.read
            .retain(|path| !is_secret(path) || hidden.state.iter().any(|it| path.starts_with(it)));
        self.read.extend(exposed);
        self.hide
            .extend(hidden.state.into_iter().chain(hidden.secrets));
        self.deny.extend(hidden.denied);
        self.deny_ids
            .extend(hidden.linked.into_iter().map(|(_, id)| id));
    }

    /// Whether `path` lies in a folder that the command can write, privately or not.
    pub(crate) fn can_write(&self, path: &Path) -> bool {
        self.write
            .iter()
            .chain(self.overlays.iter().map(|it| &it.folder))
            .any(|it| path.starts_with(it))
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
        let apple = APPLE_SYSTEM.iter().filter(|_| cfg!(target_os = "macos"));
        Self {
            read: SYSTEM.iter().chain(apple).map(PathBuf::from).collect(),
            scratch: vec!["/dev/shm".into()],
            ..Self::default()
        }
    }
}
