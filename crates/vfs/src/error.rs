use std::fmt::Display;
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} does not exist")]
    NotFound(String),

    #[error(
        "{path} leads outside the project root {root}. To read there, add its folder to read_roots in config.toml"
    )]
    OutsideRoot { path: String, root: String },

    #[error(
        "{0} is on the deny list, since it may hold secrets. The user can lift that with `allow` in config.toml"
    )]
    Denied(String),

    #[error("{0} is in mcp-cli's own state folder, which is always denied")]
    OwnState(String),

    #[error("{path} is {what}, not a regular file")]
    NotAFile { path: String, what: &'static str },

    #[error("{0} holds a NUL, which no path can")]
    NulInPath(String),

    #[error("{0} is not a folder")]
    NotAFolder(String),

    #[error("{0} is a loop of symbolic links")]
    LinkLoop(String),

    #[error(
        "{path} holds {size} bytes, over the limit of {limit} for one read. Search it with grep instead"
    )]
    TooLarge { path: String, size: u64, limit: u64 },

    #[error(
        "the root {0} is a home folder or /, which is never crawled. Name a folder as the path, or start in a project"
    )]
    TooBroad(String),

    #[error("the glob {glob:?} is not valid: {reason}")]
    BadGlob { glob: String, reason: String },

    #[error(transparent)]
    BadRule(#[from] policy::BadPattern),

    #[error("cannot list the files: {0}. Try again, or name that folder in .ignore")]
    Walk(ignore::Error),

    #[error("cannot use {path}: {source}")]
    Io { path: String, source: io::Error },
}

impl Error {
    pub fn io(path: impl Display, source: io::Error) -> Self {
        let path = path.to_string();
        match source.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::NotFound(path),
            _ => Self::Io { path, source },
        }
    }
}
