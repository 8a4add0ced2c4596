//! Finds, starts and reconnects to a daemon.

mod caller;
mod connection;
mod endpoint;
mod launch;

pub use caller::Caller;
pub use connection::Connection;
pub use endpoint::Endpoint;
pub use launch::ALREADY_RUNNING;

use std::collections::BTreeMap;

use protocol::{Error, Kind};

/// This process's environment, for `session.open`.
pub fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// The error for a write or a command whose connection broke. It must not be sent again unasked.
pub fn outcome_unknown() -> Error {
    Error::new(
        Kind::OutcomeUnknown,
        "the daemon stopped during the call, so its outcome is unknown, and it was not repeated. \
         Check what it changed before you send it again",
    )
}

fn unavailable(message: impl ToString) -> Error {
    Error::new(Kind::Unavailable, message)
}
