//! Why a restore did not happen.

use std::io;

use vfs::RelPath;

use crate::plan::Conflict;

pub type Result<T> = std::result::Result<T, Error>;

/// Nothing in the project was changed, except after [`Error::RollbackFailed`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no changes are recorded")]
    NoRecord,
    #[error("no change is recorded at {0}")]
    NotInRecord(RelPath),
    #[error("no earlier content of {0} is kept")]
    NoContent(RelPath),
    #[error("the job is still running")]
    StillRunning,
    #[error("it is not known who changed these files")]
    UnknownAuthor(Vec<RelPath>),
    #[error("files have changed again since")]
    ChangedSince(Vec<Conflict>),
    #[error("git holds a lock on {0}")]
    Locked(RelPath),
    #[error("cannot use the checkpoint store: {0}")]
    Store(#[from] io::Error),
    #[error("cannot write {0}: {1}")]
    Write(RelPath, io::Error),
    #[error("an undo stopped half way, and {0} could not be put back: {1}")]
    RollbackFailed(RelPath, io::Error),
}
