//! The agents that can be registered with.
//!
//! To support another, add a row to `table` and, if nothing in `server` fits, a module.

mod agent;
mod claude_code;
mod codex;
mod gemini;
mod opencode;
mod request;
mod server;
mod table;

pub use agent::Agent;
pub(crate) use agent::ConfigFile;
pub(crate) use request::Request;
pub use request::{Mode, Options, Scope};
pub use table::AGENTS;
