//! Status, diff, log and blame, with the answers that `git` gives.
//!
//! Invariants: an answer reflects every write that finished before the call; nothing is written
//! to the repository, and none of its locks is taken; nothing that the repository configures runs
//! without trust; and no answer holds a denied file's content.
//!
//! Each call goes to one of two backends. `native` reads objects through libgit2 and caches the
//! status. `program` runs `git`, for whatever `native` does not support.

mod backend;
mod blame;
mod coverage;
mod diff_builder;
mod disk;
mod engine;
mod error;
mod glob;
mod history;
mod index_file;
mod layout;
mod lines;
mod log_filter;
mod model;
mod native;
mod nested;
mod object;
mod patch;
mod paths;
mod probe;
mod program;
mod repository;
mod revision;
mod session;
mod spelling;
mod tree;

pub use engine::Git;
pub use error::{Error, Result};
pub use glob::Glob;
pub use index_file::{IndexFile, Staged};
pub use model::*;
pub use native::Ignores;
pub use repository::is_ref;
pub use tree::{Tree, TreeFile};
