//! The agents that can be registered with.
//!
//! To support another, add a row to `table` and, if none fits, a function to `settings`.

mod agent;
mod request;
mod settings;
mod table;

pub use agent::Agent;
pub(crate) use agent::ConfigFile;
pub(crate) use request::Request;
pub use request::{Options, Scope};
pub use table::AGENTS;
