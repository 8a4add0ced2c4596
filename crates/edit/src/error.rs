//! The errors of an edit. Each message names the cause and the remedy.

use std::{fmt, io};

use vfs::{RelPath, Vfs};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message that stores its path apart from its text, so that [`Error::show_paths`] can change
/// it.
#[derive(Debug)]
pub struct Message {
    before: String,
    path: Option<RelPath>,
    after: String,
}

impl Message {
    pub(crate) fn naming(before: &str, path: &RelPath, after: &str) -> Self {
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

    #[error("{0} does not exist")]
    Missing(RelPath),

    #[error("{0} already exists; delete it first, or choose another name")]
    Exists(RelPath),

    #[error("{0} is not a regular file; name each file, or move and delete folders with a command")]
    NotAFile(RelPath),

    #[error("cannot edit {0}: {1}")]
    Protected(RelPath, String),

    #[error("cannot edit {0}: it lies outside the project")]
    OutsideRoot(RelPath),

    #[error("cannot edit {0}: {1}")]
    NotText(RelPath, String),

    #[error("{0}")]
    TooLarge(Message),

    #[error("{what} was not found in {path}{hint}")]
    NoMatch {
        path: RelPath,
        what: String,
        hint: String,
    },

    #[error("{0}")]
    Ambiguous(Message),

    #[error("{message}")]
    Symbol { message: String, ambiguous: bool },

    #[error("{0}")]
    Conflict(Message),

    #[error("{0}")]
    NotFound(String),

    #[error("cannot {action} {path}: {source}{}", io_remedy(source))]
    Io {
        action: &'static str,
        path: String,
        source: io::Error,
    },

    #[error("the daemon is stopping; send the edit again")]
    Closed,

    #[error("the edit was cancelled")]
    Cancelled,

    #[error("finding where the edits go took over {0} s; split the call, or use a command")]
    Timeout(u64),

    /// This is the only error after which something may have been written.
    #[error(
        "{cause}. Putting the files back failed too: {rollback}. Their earlier contents are safe, \
         and are put back at the next edit or restart once the cause is fixed"
    )]
    RollbackFailed {
        cause: Box<Error>,
        rollback: Box<Error>,
    },

    #[error("edit {number} of {total}: {source}")]
    InItem {
        number: usize,
        total: usize,
        source: Box<Error>,
    },

    /// Each of these is an `InItem`, in the order of the items.
    #[error("{}", Vec::from_iter(.0.iter().map(Error::to_string)).join("\n"))]
    InItems(Vec<Error>),
}

fn io_remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::FileTooLarge => {
            "; raise the file size limit (`ulimit -f`), then restart the daemon with `mcp-cli stop`"
        }
        _ => "",
    }
}

impl Error {
    /// Returns the error without its note of which item raised it.
    pub fn cause(&self) -> &Error {
        match self {
            Error::InItem { source, .. } => source.cause(),
            Error::InItems(errors) => errors.first().map_or(self, Error::cause),
            other => other,
        }
    }

    /// Returns the indexes of the items that failed, in a call that has several.
    pub fn failed_items(&self) -> Vec<usize> {
        match self {
            Error::InItem { number, .. } => vec![number - 1],
            Error::InItems(errors) => errors.iter().flat_map(Error::failed_items).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns whether an item failed to find its place, which leaves the plan fit for the others.
    pub(crate) fn is_about_text(&self) -> bool {
        use Error::*;
        matches!(
            self,
            NoMatch { .. } | Ambiguous(_) | Symbol { .. } | Conflict(_)
        )
    }

    /// Notes that the item at `index` raised this error, unless it is the only item.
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

    /// Names the error's file as the caller of `vfs` does.
    pub fn show_paths(&mut self, vfs: &Vfs) {
        let shown = |path: &RelPath| vfs.show(path);
        match self {
            Error::InItem { source, .. } => source.show_paths(vfs),
            Error::InItems(errors) => errors.iter_mut().for_each(|it| it.show_paths(vfs)),
            Error::NoMatch { path, hint, .. } => {
                *hint = hint.replacen(&format!(" {path}:"), &format!(" {}:", shown(path)), 1);
                *path = shown(path);
            }
            Error::Missing(path)
            | Error::Exists(path)
            | Error::NotAFile(path)
            | Error::Protected(path, _)
            | Error::NotText(path, _)
            | Error::OutsideRoot(path) => *path = shown(path),
            Error::Ambiguous(message)
            | Error::BadRequest(message)
            | Error::TooLarge(message)
            | Error::Conflict(message) => {
                message.path = message.path.as_ref().map(shown);
            }
            Error::Io { path, .. } => {
                *path = shown(&RelPath::parse(path)).to_string();
            }
            Error::RollbackFailed { cause, rollback } => {
                cause.show_paths(vfs);
                rollback.show_paths(vfs);
            }
            // These errors name no file, or name it as the caller did.
            Error::Vfs(_)
            | Error::BadPatch { .. }
            | Error::Symbol { .. }
            | Error::NotFound(_)
            | Error::Closed
            | Error::Cancelled
            | Error::Timeout(_) => {}
        }
    }

    pub fn nothing_was_written(&self) -> bool {
        !matches!(self, Error::RollbackFailed { .. })
    }

    /// Returns a `BadRequest` whose message is `before`, then `path`, then `after`.
    pub(crate) fn bad_request(before: &str, path: &RelPath, after: &str) -> Error {
        Error::BadRequest(Message::naming(before, path, after))
    }

    /// Returns a `Conflict` whose message is `before`, then `path`, then `after`.
    pub(crate) fn conflict(before: &str, path: &RelPath, after: &str) -> Error {
        Error::Conflict(Message::naming(before, path, after))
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

    pub(crate) fn ambiguous(path: &RelPath, what: &str, places: &Several, remedy: &str) -> Error {
        let number = |index: &usize| (index + 1).to_string();
        let mut listed: Vec<_> = places.first.iter().map(number).collect();
        if places.total > listed.len() {
            listed.push("…".into());
        }
        let before = format!("{what} fits {} places in ", places.total);
        let after = format!(", at lines {}; {remedy}", listed.join(", "));
        Error::Ambiguous(Message::naming(&before, path, &after))
    }
}

/// Counts the places that a text fits, and keeps as many as a message lists.
#[derive(Default)]
pub(crate) struct Several {
    pub total: usize,
    pub first: Vec<usize>,
}

impl Several {
    pub fn push(&mut self, place: usize) {
        const LISTED: usize = 10;
        self.total += 1;
        self.first.extend((self.total <= LISTED).then_some(place));
    }

    pub fn map(mut self, convert: impl Fn(usize) -> usize) -> Self {
        self.first.iter_mut().for_each(|it| *it = convert(*it));
        self
    }
}

impl FromIterator<usize> for Several {
    fn from_iter<T: IntoIterator<Item = usize>>(places: T) -> Self {
        let mut several = Self::default();
        places.into_iter().for_each(|place| several.push(place));
        several
    }
}
