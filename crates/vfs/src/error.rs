use std::fmt::Display;
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} does not exist")]
    NotFound(String),

    #[error(
        "{path} leads outside the project root {root}. To read there, the user can run `{}`, or add its folder to read_roots in config.toml or to the agent's session (/add-dir in Claude Code)",
        policy::Grant::Read(real.clone()).command()
    )]
    OutsideRoot {
        path: String,
        root: String,
        real: std::path::PathBuf,
    },

    #[error("{0} holds credentials, which no tool reads")]
    Credential(String),

    /// `rule` cites the Claude Code rule that denies the path, if one does.
    #[error("{path} is {}", why_denied(rule.as_deref()))]
    Denied { path: String, rule: Option<String> },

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

    #[error(
        "the project's folder {0} was moved or deleted. Start the agent again where the project is now"
    )]
    RootGone(String),

    #[error(
        "the globs are too long: the limit is {each} bytes for each, and {total} in all. Use wildcards, or several calls"
    )]
    GlobTooLong { each: usize, total: usize },

    #[error("the glob {glob:?} is not valid: {reason}")]
    BadGlob { glob: String, reason: String },

    #[error(transparent)]
    BadRule(#[from] policy::BadPattern),

    #[error("cannot list the files: {0}. Try again, or name that folder in .ignore")]
    Walk(ignore::Error),

    #[error("cannot use {path}: {source}")]
    Io { path: String, source: io::Error },
}

fn why_denied(rule: Option<&str>) -> String {
    match rule {
        Some(rule) => format!("denied by {rule}. Only the user can change the rule"),
        None => "on the deny list, since it may hold secrets. The user can lift that with `allow` in config.toml".into(),
    }
}

impl Error {
    /// Renames the file that an error of reading is about.
    pub(crate) fn about(mut self, name: impl Display) -> Self {
        if let Self::NotFound(path)
        | Self::NotAFile { path, .. }
        | Self::TooLarge { path, .. }
        | Self::Io { path, .. } = &mut self
        {
            *path = name.to_string();
        }
        self
    }

    pub fn io(path: impl Display, source: io::Error) -> Self {
        let path = path.to_string();
        match source.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::NotFound(path),
            _ => Self::Io { path, source },
        }
    }
}
