//! The registry's errors. A failure of a handler itself is a [`crate::Failure`] instead.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Manifest(LoadError),
    #[error("cannot fetch {origin}: {reason}")]
    Fetch { origin: String, reason: String },
    /// A wrapped MCP server did not start, or did not answer.
    #[error("{0}")]
    Server(String),
    #[error("the call was cancelled")]
    Cancelled,
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
}

/// Names the action and the file in an I/O error.
pub(crate) trait IoContext<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action,
            path: path.to_owned(),
            cause: cause.into(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ManifestError {
    pub line: Option<u64>,
    pub message: String,
}

impl ManifestError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self {
            line: None,
            message: message.to_string(),
        }
    }
}

/// The reason why a tool did not load, with its manifest's path.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadError {
    pub tool: String,
    pub path: PathBuf,
    pub line: Option<u64>,
    pub message: String,
    /// This summary is fit for the log. `message` is not, because it may quote the manifest.
    pub(crate) cause: &'static str,
}

impl LoadError {
    pub(crate) fn new(tool: &str, path: PathBuf, error: ManifestError) -> Self {
        Self {
            tool: tool.to_owned(),
            path,
            line: error.line,
            message: error.message,
            cause: "its manifest is unreadable or invalid",
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Lists the names that do exist, for the end of a "not found" message.
pub(crate) fn choices<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    if names.is_empty() {
        "there are none".into()
    } else {
        format!("choose from: {}", names.join(", "))
    }
}
