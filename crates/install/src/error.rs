use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}:{line}: {reason}. The file was left as it is. Correct it, then try again.", path.display())]
    Syntax {
        path: PathBuf,
        line: usize,
        reason: String,
    },

    #[error("{}: {key} is not {expected}. The file was left as it is. Correct it, then try again.", path.display())]
    Shape {
        path: PathBuf,
        key: String,
        expected: &'static str,
    },

    #[error("{} is read-only. Make it writable, or add by hand what --dry-run prints.", path.display())]
    ReadOnly { path: PathBuf },

    #[error("another program changed {} just now, so it was left as it is. Try again.", path.display())]
    Changed { path: PathBuf },

    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },

    #[error(
        "cannot use {}, the record of an earlier install: {reason}. Use the newest mcp-cli, \
         or delete that file and give up the earlier settings that it holds.", path.display()
    )]
    Receipt { path: PathBuf, reason: String },

    #[error("{agent} has no project configuration. Leave out --scope project.")]
    NoProjectScope { agent: &'static str },

    #[error("HOME is not set, so agents' configuration cannot be found. Set it.")]
    NoHome,

    #[error("{} is missing. Keep the three mcp-cli programs in one folder.", path.display())]
    NoBridge { path: PathBuf },

    #[error("{} is not UTF-8, so no configuration can name it. Move mcp-cli to another folder.", path.display())]
    BridgeNotUtf8 { path: PathBuf },
}

impl Error {
    /// Returns a function for `map_err` that gives "cannot ACTION PATH: cause".
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |cause| Self::Io {
            action,
            path,
            cause,
        }
    }
}
