//! Registers the bridge in coding agents' configuration files.
//!
//! An [`Agent`] is a row in a table: where its files are, and which settings
//! they should hold. A [`Plan`] is the edit that brings the files there.
//!
//! Invariants:
//! - Only the settings in that table change. Comments, layout, line ends, links
//!   and modes stay, and a file that does not parse is never written.
//! - Every change is recorded with the value that it replaced, so it can be
//!   taken back, unless the user has since changed that setting again.
//! - An agent starts the native bridge, at a path that outlasts an upgrade and a cleared cache.
//! - No setting lifts a denial that the user wrote.

mod agents;
mod change;
mod cleanup;
mod copy;
mod document;
mod error;
mod file;
mod hook;
mod installed;
mod location;
mod machine;
mod plan;
mod receipt;
mod registration;
mod setting;
mod store;
mod tool_rules;

pub use agents::{AGENTS, Agent, Mode, Options, Scope};
pub use change::Change;
pub use cleanup::{Cleanup, remove_unused_copy};
pub use error::Error;
pub use machine::Machine;
pub use plan::{FileEdit, Plan};
pub use registration::{Registration, State, registrations};

/// The name that agents know the server by.
pub const SERVER: &str = "mcp-cli";

/// The program that agents start.
pub const BRIDGE: &str = "mcp-cli-bridge";
