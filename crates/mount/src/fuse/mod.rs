//! The mount, on Linux.

mod ancestry;
mod endpoints;
mod filesystem;
mod invocation;
mod nodes;
mod remote;
mod session;
mod slots;

pub use session::{check, serve, unmount};
