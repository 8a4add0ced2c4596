//! Resident language servers.
//!
//! Invariants:
//! - An answer is about the files' current bytes. Where that cannot be known in time, the
//!   result is [`Unavailable`], never an empty list.
//! - Every wait has a deadline, and nothing but a call to this crate waits for a server.
//! - No server starts in a project that is not trusted.

mod connection;
mod diagnostics;
mod documents;
mod error;
mod handshake;
mod position;
mod references;
mod server;
mod servers;
mod spec;
mod state;

pub use diagnostics::{Checked, Diagnostic, Edited, Severity};
pub use error::{Reason, Unavailable};
pub use references::{Place, References};
pub use servers::{Call, Servers, Setup, Status, Timing};
pub use spec::{Dialect, Spec};
