//! Questions about a whole project: definitions, references, callees and imports.
//!
//! There is no project-wide table that could go stale. Each question picks its files with a fresh
//! text search, and takes their analyses from the cache by their current content.

mod bindings;
pub mod callees;
mod candidates;
pub mod context;
mod cycles;
pub mod definitions;
pub mod dependencies;
mod foreign;
mod importers;
mod mentions;
pub mod references;
pub mod users;
