use vfs::RelPath;

use crate::data::tree::{MAX_DATA_BYTES, MAX_KEYS};
use crate::parser::{LimitExceeded, MAX_PARSE_BYTES, PARSE_DEADLINE};

/// The reason why a file has no outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no grammar reads this kind of file. Use grep, or a line range")]
    NoGrammar,

    #[error("it holds over {} MiB of code to parse. Use grep, or a line range", MAX_PARSE_BYTES >> 20)]
    TooLarge,

    #[error("it holds over {} MiB or {MAX_KEYS} keys. Use grep, or a line range", MAX_DATA_BYTES >> 20)]
    TooManyKeys,

    #[error("it is nested too deeply to parse. Use grep, or a line range")]
    TooDeep,

    #[error("parsing it took over {} s. Use grep, or a line range", PARSE_DEADLINE.as_secs())]
    Stalled,
}

/// The reason why a question about the whole project has no answer.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("cannot parse {path}: {source}")]
    Parse { path: RelPath, source: Error },

    #[error(transparent)]
    Files(#[from] vfs::Error),

    #[error("{0}")]
    Search(String),

    #[error("the request was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn in_file(self, path: &RelPath) -> ProjectError {
        let path = path.clone();
        ProjectError::Parse { path, source: self }
    }
}

impl From<LimitExceeded> for Error {
    fn from(limit: LimitExceeded) -> Self {
        match limit {
            LimitExceeded::Size => Self::TooLarge,
            LimitExceeded::Depth => Self::TooDeep,
            LimitExceeded::Time => Self::Stalled,
        }
    }
}
