//! Questions about a whole project: definitions, references, calls and imports.
//!
//! Each question picks its files with a fresh text search, and takes their analyses from the cache
//! by their current content. Only the import table spans the project, and it follows the change log.

pub mod bindings;
pub mod callees;
pub mod calls;
mod candidates;
pub mod context;
mod cycles;
pub mod definitions;
pub mod dependencies;
pub mod exports;
mod fields;
mod importers;
mod imports;
pub mod lookup;
mod mentions;
pub mod references;
pub mod rename;
mod targets;
pub mod users;
pub mod words;
