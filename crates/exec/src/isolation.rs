//! How much of a policy this machine can enforce.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    /// Namespaces, Landlock and seccomp; on macOS, a `sandbox-exec` profile.
    Full,
    /// Landlock and seccomp without namespaces.
    Partial,
    /// Only timeouts and resource limits.
    Unconfined,
}

/// The outcome of really trying the sandbox. `Display` gives one line, fit for a report.
#[derive(Clone, Debug)]
pub struct Isolation {
    pub level: Level,
    /// Why the level is not [`Level::Full`].
    pub reason: Option<String>,
    /// What a policy promises and this level does not deliver.
    pub limitations: Vec<&'static str>,
}

impl Isolation {
    pub(crate) fn new(level: Level, reason: Option<String>) -> Self {
        let limitations = match level {
            Level::Unconfined => vec!["commands can do all that you can"],
            _ => crate::os::limitations_at(level),
        };
        Self {
            level,
            reason,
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
