//! What can go wrong, with the remedy in each message.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; `git init` makes one", .0.display())]
    NotARepository(PathBuf),

    #[error("unknown revision `{rev}`{}", suggest(nearest))]
    UnknownRevision { rev: String, nearest: Vec<String> },

    #[error("{0}")]
    BadRequest(String),

    #[error("{0}")]
    NotFound(String),

    #[error("{0} is on the deny list, at every revision; config.toml can change the list")]
    Denied(String),

    #[error("{0} is outside the root; start mcp-cli in the folder that holds it")]
    OutsideRoot(String),

    #[error("{what} is over the limit of {} MiB; {remedy}", limit >> 20)]
    TooLarge {
        what: String,
        limit: usize,
        remedy: &'static str,
    },

    #[error("cancelled")]
    Cancelled,

    #[error(
        "this needs the git program, which is not on the daemon's PATH; install git, then run `mcp-cli stop`"
    )]
    NoProgram,

    #[error("git {command} failed: {message}")]
    Program { command: String, message: String },

    #[error("cannot read the repository: {0}; `git fsck` checks it")]
    Corrupt(String),

    #[error("cannot read {}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Corrupt(error.message().to_owned())
    }
}

fn suggest(nearest: &[String]) -> String {
    if nearest.is_empty() {
        "; give a branch, a tag, a commit id, HEAD~N or a range A..B".to_owned()
    } else {
        format!("; nearest: {}", nearest.join(", "))
    }
}

pub(crate) fn check(cancel: &vfs::Cancel) -> Result<()> {
    if cancel.is_cancelled() {
        Err(Error::Cancelled)
    } else {
        Ok(())
    }
}

/// `None` for a failure that lasts until the path changes, which git passes over too.
///
/// Any other, such as a lack of descriptors, fails the call: a kept status must not rest on it.
pub(crate) fn unless_unreachable<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(source) => match source.raw_os_error() {
            None
            | Some(
                libc::ENOENT
                | libc::ENOTDIR
                | libc::EACCES
                | libc::EPERM
                | libc::ELOOP
                | libc::ENAMETOOLONG
                | libc::ENXIO,
            ) => Ok(None),
            Some(_) => Err(Error::Io {
                path: path.to_owned(),
                source,
            }),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passing_fault_is_not_taken_for_a_missing_file() {
        let after = |errno| {
            unless_unreachable::<()>(Path::new("a"), Err(io::Error::from_raw_os_error(errno)))
        };
        assert!(matches!(after(libc::ENOENT), Ok(None)));
        assert!(after(libc::EMFILE).is_err() && after(libc::EIO).is_err());
    }
}
