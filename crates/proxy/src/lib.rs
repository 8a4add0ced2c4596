//! Carries connections into and out of a sandbox, as far as the user's grants allow.
//!
//! Invariants:
//! - The grants are read anew for each connection, so a revoked one opens nothing more.
//! - A connection leads to one address, which was checked after its name was resolved.
//! - Nothing is decrypted.

mod address;
mod gateway;
mod http_head;
mod http_server;
mod listener;
mod relay;
mod route;
mod socks;
mod upstream;

pub use gateway::{Gateway, InnerSockets};
pub use listener::Listener;
pub use route::Reach;
