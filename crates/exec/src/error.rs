//! The reasons why a command or a job could not be run or followed.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot confine the command: {reason}. Nothing was run. To run it unconfined, \
         set `mode = \"warn\"` under [sandbox] in config.toml"
    )]
    Unavailable { reason: String },

    #[error("cannot run {program}: {source}")]
    Spawn { program: String, source: io::Error },

    #[error("cannot set up the sandbox: {0}. Nothing was run; `mcp-cli doctor` checks the sandbox")]
    Setup(String),

    #[error("lost contact with the command, so its outcome is unknown: {0}")]
    Lost(io::Error),

    #[error("the command wrote more than {limit} bytes, and was ended")]
    TooMuchOutput { limit: usize },

    #[error("cannot prepare {}: {source}. Nothing was run", path.display())]
    Prepare { path: PathBuf, source: io::Error },

    #[error("{limit} jobs are running already. Nothing was run; wait for one, or kill one")]
    TooManyJobs { limit: usize },

    #[error("there is no job {id}{hint}")]
    NoSuchJob { id: String, hint: String },

    #[error("there is no job {id} in this daemon")]
    OnlyLogLeft { id: String },

    #[error("the job {reason}. Nothing was sent; {remedy}")]
    TakesNoInput {
        reason: &'static str,
        remedy: &'static str,
    },

    #[error(
        "the job would have more than {limit} bytes of input to read. Nothing was sent; wait until it has read more"
    )]
    TooMuchInput { limit: usize },

    #[error("cannot read the job's log: {0}")]
    Log(io::Error),
}

impl Error {
    pub(crate) fn preparing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Prepare {
            path: path.into(),
            source,
        }
    }
}

/// Names the step that failed, for errors that cross from the launcher as text.
pub(crate) trait Context<T> {
    fn during(self, step: impl std::fmt::Display) -> std::result::Result<T, String>;
}

impl<T, E: std::fmt::Display> Context<T> for std::result::Result<T, E> {
    fn during(self, step: impl std::fmt::Display) -> std::result::Result<T, String> {
        self.map_err(|error| format!("{step}: {error}"))
    }
}
