//! The errors of a daemon that cannot be reached, which the bridge shares.

use std::path::Path;

use protocol::{Error, Kind};

/// A call is sent at most this often, so a request that crashes the daemon does not do so forever.
pub const ATTEMPTS: usize = 3;

pub fn keeps_stopping(log: &Path) -> Error {
    unavailable(format!(
        "the daemon stopped {ATTEMPTS} times in a row. Nothing was written. See {}",
        log.display()
    ))
}

/// Makes the error for a write or a command whose connection broke. It must not be sent again unasked.
pub fn outcome_unknown() -> Error {
    Error::new(
        Kind::OutcomeUnknown,
        "the daemon stopped during the call, so its outcome is unknown, and it was not repeated. \
         Check what it changed before you send it again",
    )
}

pub(crate) fn unavailable(message: impl ToString) -> Error {
    Error::new(Kind::Unavailable, message)
}
