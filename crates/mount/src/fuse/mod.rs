//! The mount, on Linux.

mod call;
mod endpoints;
mod filesystem;
mod lineage;
mod nodes;
mod remote;
mod session;
mod slots;

pub use session::{check, serve, unmount};
