//! Why no server answered, and what would change that.

use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{server} {reason}")]
pub struct Unavailable {
    pub server: String,
    pub reason: Reason,
}

impl Unavailable {
    /// Whether asking again later may work, with nothing done meanwhile.
    pub fn is_temporary(&self) -> bool {
        matches!(
            self.reason,
            Reason::Loading(_) | Reason::Busy | Reason::Silent { .. } | Reason::Ended { .. }
        )
    }
}

/// Reads on from the server's name.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Reason {
    #[error("is set up for this kind of file; config.toml can add one")]
    NoServer,

    #[error("is not on PATH; {0}")]
    NotInstalled(String),

    #[error("runs project code, so it starts only after the user runs `mcp-cli trust`")]
    Untrusted,

    #[error("is still loading{0}; ask again shortly")]
    Loading(String),

    #[error("is still working; ask again shortly")]
    Busy,

    #[error("is not answering; it is restarted if it stays silent for {} s more", restart_in.as_secs() + 1)]
    Silent { restart_in: Duration },

    #[error("ended ({how}); a call {} restarts it", if retry_in.is_zero() { "now".into() } else { format!("in {} s", retry_in.as_secs() + 1) })]
    Ended { how: String, retry_in: Duration },

    #[error("{0}")]
    Failed(String),
}

impl From<vfs::Error> for Reason {
    fn from(error: vfs::Error) -> Self {
        Reason::Failed(format!("was not asked: {error}"))
    }
}

/// A server's own words, as one short line.
pub(crate) fn one_line(text: &str, max_chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
