//! Finds, starts and reconnects to a daemon.

mod client;
mod connection;
mod endpoint;
mod error;
mod launch;
mod process;
mod watchdog;

pub use client::Client;
pub use connection::Connection;
pub use endpoint::Endpoint;
pub use error::{ATTEMPTS, keeps_stopping, outcome_unknown};
pub use launch::ALREADY_RUNNING;
pub use process::parent_arguments;
pub use watchdog::{CHECK_INTERVAL, Hang, Watchdog};

use std::collections::BTreeMap;

/// Returns this process's environment, for `session.open`.
pub fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
