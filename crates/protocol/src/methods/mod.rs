//! The RPC methods. Each area declares its own with `methods!`.
//!
//! Doc comments on parameters and results are published: in the reference page,
//! and in the schemas of `--tools rpc`. Parameter types deny unknown fields.

#[macro_use]
mod declare;

pub mod code;
pub mod daemon;
pub mod edit;
pub mod fs;
pub mod git;
pub mod lsp;
pub mod mcp;
pub mod neighbours;
pub mod registry;
pub mod run;
pub mod search;

pub use crate::values::{Empty, Strings};
pub use declare::{Declaration, Effect, Method};

pub fn all() -> impl Iterator<Item = &'static Declaration> {
    [
        daemon::DECLARATIONS,
        fs::DECLARATIONS,
        search::DECLARATIONS,
        git::DECLARATIONS,
        code::DECLARATIONS,
        neighbours::DECLARATIONS,
        lsp::DECLARATIONS,
        edit::DECLARATIONS,
        run::DECLARATIONS,
        registry::DECLARATIONS,
        mcp::DECLARATIONS,
    ]
    .into_iter()
    .flatten()
}
