//! The reasons why no server answered. Each says what would change that.

use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{server} {reason}")]
pub struct Unavailable {
    pub server: String,
    pub reason: Reason,
}

impl Unavailable {
    /// Logs that the caller must fall back. The log gets the reason up to its first colon or
    /// bracket, since the rest may quote the server, and through it a file.
    pub(crate) fn new(server: &str, reason: Reason) -> Self {
        let text = reason.to_string();
        let cause = text.split([':', '(']).next().unwrap_or_default();
        tracing::debug!("answering without a language server: {server} {cause}");
        let server = server.to_owned();
        Self { server, reason }
    }

    /// Returns whether asking again later may work, even if nothing is done meanwhile.
    pub fn is_temporary(&self) -> bool {
        matches!(
            self.reason,
            Reason::Loading(_) | Reason::Busy | Reason::Silent { .. } | Reason::Ended { .. }
        )
    }
}

/// Each message completes a sentence that starts with the server's name.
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

impl Reason {
    pub(crate) fn unknown_symbol() -> Self {
        Self::Failed("does not know this symbol; its file may not be part of the build".into())
    }
}

impl From<vfs::Error> for Reason {
    fn from(error: vfs::Error) -> Self {
        Reason::Failed(format!("was not asked: {error}"))
    }
}

/// Shortens a server's message to one line of at most `max_chars` characters and an ellipsis.
pub(crate) fn one_line(text: &str, max_chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
