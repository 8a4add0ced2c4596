//! Why a call failed. Each message names the cause and the remedy.

use std::{fmt, io};

use vfs::RelPath;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that keeps the file it names apart, so that [`Error::show_in_full`] reaches it.
#[derive(Debug)]
pub struct Message {
    before: String,
    path: Option<RelPath>,
    after: String,
}

impl Message {
    pub(crate) fn naming(
        before: impl Into<String>,
        path: &RelPath,
        after: impl Into<String>,
    ) -> Self {
        Self {
            before: before.into(),
            path: Some(path.clone()),
            after: after.into(),
        }
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self {
            before: text.into(),
            path: None,
            after: String::new(),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.before)?;
        self.path.iter().try_for_each(|path| write!(f, "{path}"))?;
        f.write_str(&self.after)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Vfs(#[from] vfs::Error),

    #[error("{0}")]
    BadRequest(Message),

    #[error("cannot read the patch at its line {line}: {problem}")]
    BadPatch { line: usize, problem: String },

    #[error("{path} does not exist")]
    Missing { path: RelPath },

    #[error("{path} already exists; delete it first, or choose another name")]
    Exists { path: RelPath },

    #[error(
        "{path} is not a regular file; name each file, or move and delete folders with a command"
    )]
    NotAFile { path: RelPath },

    #[error("cannot edit {path}: {reason}")]
    Protected { path: RelPath, reason: &'static str },

    #[error("cannot edit {path}: it lies outside the project")]
    OutsideRoot { path: RelPath },

    #[error("cannot edit {path}: {problem}")]
    NotText { path: RelPath, problem: String },

    #[error("{0}")]
    TooLarge(Message),

    #[error("{what} was not found in {path}{hint}")]
    NoMatch {
        path: RelPath,
        what: String,
        hint: String,
    },

    #[error("{what} fits {count} places in {path}, at lines {lines}; {remedy}")]
    Ambiguous {
        path: RelPath,
        what: String,
        count: usize,
        lines: String,
        remedy: &'static str,
    },

    #[error("{message}")]
    Symbol { message: String, ambiguous: bool },

    #[error("{0}")]
    Conflict(Message),

    #[error("{0}")]
    NotFound(String),

    #[error("cannot {action} {path}: {source}")]
    Io {
        action: &'static str,
        path: String,
        source: io::Error,
    },

    #[error("the daemon is stopping; send the edit again")]
    Closed,

    /// The one failure after which something may have been written.
    #[error(
        "{cause}. Putting the files back failed too: {rollback}. Their earlier contents are safe, \
         and are put back at the next edit or restart once the cause is fixed"
    )]
    Stranded {
        cause: Box<Error>,
        rollback: Box<Error>,
    },

    #[error("edit {number} of {total}: {source}")]
    InItem {
        number: usize,
        total: usize,
        source: Box<Error>,
    },
}

impl Error {
    /// The error without the note of which item raised it.
    pub fn cause(&self) -> &Error {
        match self {
            Error::InItem { source, .. } => source.cause(),
            other => other,
        }
    }

    /// Says which item raised it, counted from 0, where there are several.
    pub fn in_item(self, index: usize, total: usize) -> Error {
        match total {
            1 => self,
            _ => Error::InItem {
                number: index + 1,
                total,
                source: Box::new(self),
            },
        }
    }

    /// Names its file in full, for a caller whose own folder is not `root`.
    pub fn show_in_full(&mut self, root: &std::path::Path) {
        let full = |path: &RelPath| RelPath::from_path(&root.join(path.as_path()));
        match self {
            Error::InItem { source, .. } => source.show_in_full(root),
            Error::NoMatch { path, hint, .. } => {
                *hint = hint.replacen(&format!(" {path}:"), &format!(" {}:", full(path)), 1);
                *path = full(path);
            }
            Error::Missing { path }
            | Error::Exists { path }
            | Error::NotAFile { path }
            | Error::Protected { path, .. }
            | Error::NotText { path, .. }
            | Error::OutsideRoot { path }
            | Error::Ambiguous { path, .. } => *path = full(path),
            Error::BadRequest(message) | Error::TooLarge(message) | Error::Conflict(message) => {
                message.path = message.path.as_ref().map(full);
            }
            Error::Io { path, .. } | Error::Vfs(vfs::Error::Denied(path)) => {
                *path = full(&RelPath::parse(path)).to_string();
            }
            Error::Stranded { cause, rollback } => {
                cause.show_in_full(root);
                rollback.show_in_full(root);
            }
            // These name no file, or name it as the caller or its `Context` did.
            Error::Vfs(_)
            | Error::BadPatch { .. }
            | Error::Symbol { .. }
            | Error::NotFound(_)
            | Error::Closed => {}
        }
    }

    pub fn nothing_was_written(&self) -> bool {
        !matches!(self, Error::Stranded { .. })
    }

    pub(crate) fn io<E: Into<io::Error>>(
        action: &'static str,
        path: impl std::fmt::Display,
    ) -> impl FnOnce(E) -> Error {
        move |source| Error::Io {
            action,
            path: path.to_string(),
            source: source.into(),
        }
    }

    /// `lines` are where each candidate starts, counted from 1.
    pub(crate) fn ambiguous(
        path: &RelPath,
        what: &str,
        lines: &[usize],
        remedy: &'static str,
    ) -> Error {
        const LISTED: usize = 10;
        let mut listed: Vec<_> = lines.iter().take(LISTED).map(usize::to_string).collect();
        if lines.len() > LISTED {
            listed.push("…".into());
        }
        Error::Ambiguous {
            path: path.clone(),
            what: what.into(),
            count: lines.len(),
            lines: listed.join(", "),
            remedy,
        }
    }
}
