use protocol::Kind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// [`protocol::Error`], in a type that each area can convert its engine's errors to.
#[derive(Clone, Debug)]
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

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, "the call was cancelled")
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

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
            E::NotFound(_) | E::LinkLoop(_) => Kind::NotFound,
            E::OutsideRoot { .. } => Kind::OutsideRoot,
            E::Denied(_) | E::OwnState(_) | E::TooBroad(_) => Kind::Denied,
            E::NotAFile { .. } => Kind::NotText,
            E::NotAFolder(_) | E::NulInPath(_) => Kind::BadParams,
            E::TooLarge { .. } => Kind::TooLarge,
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
            E::PatternTooLong(_) => Self::new(Kind::TooLarge, error),
            E::BadPattern(_) | E::NeedsMultiline => Self::new(Kind::BadPattern, error),
        }
    }
}
