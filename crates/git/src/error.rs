//! The errors of this crate. Each message says what to do next.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; `git init` makes one", .0.display())]
    NotARepository(PathBuf),

    #[error(
        "{} is not in a git repository, but holds {}; give one as `path`",
        folder.display(),
        list(inside)
    )]
    OnlyNestedRepositories {
        folder: PathBuf,
        inside: Vec<String>,
    },

    #[error("unknown revision `{rev}`{place}{}", suggest(nearest))]
    UnknownRevision {
        rev: String,
        place: &'static str,
        nearest: Vec<String>,
    },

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
    Io { path: PathBuf, source: io::Error },
}

impl Error {
    pub(crate) fn io(path: &Path, source: io::Error) -> Self {
        let path = path.to_owned();
        Self::Io { path, source }
    }

    /// Returns whether a file of the worktree was removed or replaced while it was being read.
    pub(crate) fn is_vanished_file(&self) -> bool {
        use libc::{EINVAL, ELOOP, ENOENT, ENOTDIR, ENXIO};
        // Git maps large files, and so dies of SIGBUS when one shrinks.
        const MESSAGES: [&str; 8] = [
            "No such file or directory",
            "Not a directory",
            "Is a directory",
            "cannot hash",
            "Unable to hash",
            "short read",
            "unable to read files to diff",
            "SIGBUS",
        ];
        match self {
            Self::Io { source, .. } => matches!(
                source.raw_os_error(),
                None | Some(ENOENT | ENOTDIR | ELOOP | ENXIO | EINVAL)
            ),
            Self::Program { message, .. } => MESSAGES.iter().any(|it| message.contains(it)),
            _ => false,
        }
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Corrupt(error.message().to_owned())
    }
}

fn list(repositories: &[String]) -> String {
    const LISTED: usize = 30;
    let mut names = repositories[..repositories.len().min(LISTED)].join(", ");
    if repositories.len() > LISTED {
        names += &format!(" and {} more", repositories.len() - LISTED);
    }
    match repositories {
        [_] => format!("the repository {names}"),
        _ => format!("the repositories {names}"),
    }
}

fn suggest(nearest: &[String]) -> String {
    if nearest.is_empty() {
        "; give a branch, a tag, a commit id, HEAD~N or a range A..B".to_owned()
    } else {
        format!("; nearest: {}", nearest.join(", "))
    }
}
