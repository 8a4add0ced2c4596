//! Resident language servers.
//!
//! Invariants:
//! - An answer is about the files' current bytes. Where that cannot be known in time, the
//!   result is [`Unavailable`], never an empty list.
//! - Every wait has a deadline, and nothing but a call to this crate waits for a server.
//! - No server starts in a project that is not trusted.

mod connection;
mod definitions;
mod diagnostics;
mod environment;
mod error;
mod handshake;
mod hang_timer;
mod importers;
mod meanings;
mod messages;
mod position;
mod published;
mod refactor;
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
mod table;

pub use definitions::{Destination, Destinations};
pub use diagnostics::Edited;
pub use environment::package_folders;
pub use error::{Reason, Unavailable};
pub use importers::Effort;
pub use meanings::{Meaning, Mention};
pub use refactor::{FileChanges, Refactoring, Refusal, Rename};
pub use references::{Place, References};
pub use report::{Checked, Diagnostic, Severity};
pub use servers::Servers;
pub use setup::{Call, Routes, Setup, Timing};
pub use slot::Status;
pub use spec::{Dialect, Spec, Toolchain};
