//! Owns one root's engines, and runs typed operations on them.
//!
//! A [`Workspace`] makes a [`Request`] for each call, with that caller's policy. Every operation is
//! a method of the request, so none can run without the policy. Operations return data: the MCP
//! tools word it, and RPC serialises it. Only errors are worded here, since both pass them on.

mod caller;
mod claude_settings;
mod engines;
mod error;
mod job;
mod known_secrets;
mod lsp_settings;
mod notebooks;
mod ops;
mod parse_ahead;
mod request;
mod rewrites;
mod secret_files;
mod settings;
mod shell;
pub mod text;

pub use caller::Caller;
pub use engines::Workspace;
pub use error::{Error, Result};
pub use job::{Job, JobContext, SideEffects};
pub use known_secrets::Variables;
pub use ops::*;
pub use protocol::Kind;
pub use request::{Meter, Request};
