//! How much of a policy this machine can enforce.

use std::fmt;

use crate::Level;

/// The isolation that a trial of the sandbox achieved. `Display` describes it in one line.
#[derive(Clone, Debug)]
pub struct Isolation {
    pub level: Level,
    /// This says why the level is not [`Level::Full`].
    pub reason: Option<String>,
    /// Whether the supervisor can check a command's calls by path.
    pub has_guard: bool,
    /// Whether commands have a loopback, and so a proxy and granted ports.
    pub has_loopback: bool,
    /// Whether commands can connect to a Unix socket without being able to connect to all.
    pub has_sockets: bool,
    /// Each entry names a promise of the policy that this level does not keep.
    pub limitations: Vec<&'static str>,
}

impl Isolation {
    pub(crate) fn new(level: Level, reason: Option<String>, has_guard: bool) -> Self {
        let limitations = match level {
            Level::Unconfined => vec!["commands can do all that you can"],
            _ => crate::os::limitations_at(level, has_guard),
        };
        Self {
            level,
            reason,
            has_guard,
            has_loopback: crate::os::has_loopback(level, has_guard),
            has_sockets: crate::os::has_sockets(level),
            limitations,
        }
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.level {
            Level::Full => crate::os::MECHANISM,
            Level::Partial => "Landlock and seccomp without namespaces",
            Level::Unconfined => "no sandbox",
        })?;
        if let Some(reason) = &self.reason {
            write!(f, " ({reason})")?;
        }
        if !self.limitations.is_empty() {
            write!(f, ": {}", self.limitations.join("; "))?;
        }
        Ok(())
    }
}
