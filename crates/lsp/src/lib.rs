//! Resident language servers.
//!
//! Invariants:
//! - An answer is about the files' current bytes. Where that cannot be known in time, the
//!   result is [`Unavailable`], never an empty list.
//! - Every wait has a deadline, and nothing but a call to this crate waits for a server.
//! - No server starts in a project that is not trusted.

mod connection;
mod diagnostics;
mod error;
mod handshake;
mod hang_timer;
mod meanings;
mod messages;
mod packages;
mod position;
mod references;
mod report;
mod rust_analyzer;
mod server;
mod servers;
mod session;
mod setup;
mod slot;
mod spec;
mod state;

pub use diagnostics::Edited;
pub use error::{Reason, Unavailable};
pub use meanings::{Meaning, Mention};
pub use references::{Place, References};
pub use report::{Checked, Diagnostic, Severity};
pub use servers::Servers;
pub use setup::{Call, Setup, Timing};
pub use slot::Status;
pub use spec::{Dialect, Spec};
