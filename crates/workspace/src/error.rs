//! The error that callers see, and the kind that each engine's errors have.

use protocol::Kind;

pub(crate) const UNTOUCHED: &str = "Nothing was written";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// This is [`protocol::Error`] again, in a type that the engines' errors can convert to.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    pub fn bad_params(message: impl ToString) -> Self {
        Self::new(Kind::BadParams, message)
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, "the call was cancelled")
    }
}

impl From<protocol::Error> for Error {
    fn from(protocol::Error { kind, message }: protocol::Error) -> Self {
        Self { kind, message }
    }
}

impl From<Error> for protocol::Error {
    fn from(Error { kind, message }: Error) -> Self {
        Self { kind, message }
    }
}

impl From<config::Error> for Error {
    fn from(error: config::Error) -> Self {
        Self::new(Kind::BadConfig, error)
    }
}

impl From<vfs::Error> for Error {
    fn from(error: vfs::Error) -> Self {
        use vfs::Error as E;
        let kind = match &error {
            E::NotFound(_) | E::LinkLoop(_) | E::RootGone(_) => Kind::NotFound,
            E::OutsideRoot { .. } => Kind::OutsideRoot,
            E::Denied { .. } | E::Credential(_) | E::OwnState(_) | E::TooBroad(_) => Kind::Denied,
            E::NotAFile { .. } => Kind::NotText,
            E::NotAFolder(_) | E::NulInPath(_) => Kind::BadParams,
            E::TooLarge { .. } | E::GlobTooLong { .. } => Kind::TooLarge,
            E::BadGlob { .. } | E::BadRule(_) => Kind::BadPattern,
            E::Io { source, .. } if source.kind() == std::io::ErrorKind::PermissionDenied => {
                Kind::Denied
            }
            E::Io { .. } | E::Walk(_) => Kind::Io,
        };
        Self::new(kind, error)
    }
}

impl From<search::Error> for Error {
    fn from(error: search::Error) -> Self {
        use search::Error as E;
        match error {
            E::Vfs(error) => error.into(),
            E::Cancelled => Self::cancelled(),
            E::PatternTooLong(_) | E::PatternTooComplex => Self::new(Kind::TooLarge, error),
            E::BadPattern(_) | E::NeedsMultiline => Self::new(Kind::BadPattern, error),
        }
    }
}

impl From<find::Error> for Error {
    fn from(error: find::Error) -> Self {
        match error {
            find::Error::Cancelled => Self::cancelled(),
            find::Error::NoWords => Self::bad_params(format!("{error}. Ask in words, or use grep")),
            find::Error::TooLong(_) => Self::new(
                Kind::TooLarge,
                format!("{error}. Send the part that describes the problem"),
            ),
        }
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        use git::Error as E;
        let kind = match &error {
            E::NotARepository(_) | E::OnlyNestedRepositories { .. } => Kind::NotARepository,
            E::UnknownRevision { .. } | E::NotFound(_) => Kind::NotFound,
            E::Io { source, .. } if source.kind() == std::io::ErrorKind::NotFound => Kind::NotFound,
            E::BadRequest(_) => Kind::BadParams,
            E::Denied(_) => Kind::Denied,
            E::OutsideRoot(_) => Kind::OutsideRoot,
            E::TooLarge { .. } => Kind::TooLarge,
            E::Cancelled => Kind::Cancelled,
            E::NoProgram => Kind::Unavailable,
            E::Program { .. } | E::Corrupt(_) | E::Io { .. } => Kind::Io,
        };
        Self::new(kind, error)
    }
}

pub(crate) fn syntax_kind(error: syntax::Error) -> Kind {
    match error {
        syntax::Error::NoGrammar => Kind::Unsupported,
        syntax::Error::TooLarge | syntax::Error::TooManyKeys | syntax::Error::TooDeep => {
            Kind::TooLarge
        }
        syntax::Error::Stalled => Kind::Timeout,
    }
}

impl From<syntax::ProjectError> for Error {
    fn from(error: syntax::ProjectError) -> Self {
        use syntax::ProjectError as E;
        match error {
            E::Parse { source, .. } => Self::new(syntax_kind(source), error),
            E::Files(error) => error.into(),
            E::Search(message) => Self::new(Kind::BadPattern, message),
            E::Cancelled => Self::cancelled(),
        }
    }
}

impl From<edit::Error> for Error {
    fn from(error: edit::Error) -> Self {
        let mut message = error.to_string();
        if error.nothing_was_written() {
            // Any lines after the first quote the file, and must end the message as they are.
            let first_line = message.find('\n').unwrap_or(message.len());
            match message[..first_line].ends_with(':') {
                true => message.insert_str(first_line - 1, " (nothing was written)"),
                false => message.insert_str(first_line, &format!(". {UNTOUCHED}")),
            }
        }
        Error::new(edit_kind(error), message)
    }
}

fn edit_kind(error: edit::Error) -> Kind {
    use edit::Error as E;
    match error {
        E::InItem { source, .. } => edit_kind(*source),
        E::InItems(errors) => errors.into_iter().next().map_or(Kind::Internal, edit_kind),
        E::Vfs(error) => Error::from(error).kind,
        E::BadRequest(_) => Kind::BadParams,
        E::BadPatch { .. } => Kind::BadPatch,
        E::Missing(_) | E::NotFound(_) => Kind::NotFound,
        E::Exists(_) | E::Conflict(_) => Kind::Conflict,
        E::NotAFile(_) | E::NotText(..) => Kind::NotText,
        E::Protected(..) => Kind::Denied,
        E::OutsideRoot { .. } => Kind::OutsideRoot,
        E::TooLarge(_) => Kind::TooLarge,
        E::NoMatch { .. } => Kind::NoMatch,
        E::Ambiguous { .. }
        | E::Symbol {
            ambiguous: true, ..
        } => Kind::Ambiguous,
        E::Symbol { .. } => Kind::NotFound,
        E::Closed | E::Cancelled => Kind::Cancelled,
        E::Timeout(_) => Kind::Timeout,
        E::Io { source, .. } if source.kind() == std::io::ErrorKind::PermissionDenied => {
            Kind::Denied
        }
        E::Io { .. } | E::RollbackFailed { .. } => Kind::Io,
    }
}

impl From<exec::Error> for Error {
    fn from(error: exec::Error) -> Self {
        use exec::Error as E;
        use std::io::ErrorKind as Io;
        let kind = match &error {
            E::Unavailable { .. } => Kind::Unsupported,
            E::Spawn { source, .. } => match source.kind() {
                Io::NotFound => Kind::NotFound,
                Io::PermissionDenied => Kind::Denied,
                Io::ArgumentListTooLong => Kind::TooLarge,
                Io::InvalidInput => Kind::BadParams,
                _ => Kind::Io,
            },
            E::Lost(_) => Kind::OutcomeUnknown,
            E::TooMuchOutput { .. } | E::TooMuchInput { .. } | E::TooManyJobs { .. } => {
                Kind::TooLarge
            }
            E::TakesNoInput { .. } => Kind::Conflict,
            E::NoSuchJob { .. } | E::OnlyLogLeft { .. } => Kind::NotFound,
            E::Setup(_) | E::Prepare { .. } | E::Log(_) => Kind::Io,
        };
        Self::new(kind, error)
    }
}

impl From<registry::Error> for Error {
    fn from(error: registry::Error) -> Self {
        use registry::Error as E;
        let kind = match error {
            E::NotFound(_) => Kind::NotFound,
            E::Denied(_) => Kind::Denied,
            E::Invalid(_) => Kind::BadParams,
            E::TooLarge(_) => Kind::TooLarge,
            E::Manifest(_) => Kind::BadConfig,
            E::Server(_) => Kind::Unavailable,
            E::Cancelled => Kind::Cancelled,
            E::Fetch { .. } | E::Io { .. } => Kind::Io,
        };
        Self::new(kind, error)
    }
}
