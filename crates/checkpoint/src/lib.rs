//! Keeps what a command could destroy, and takes a command back.
//!
//! A snapshot describes every file of the project and of its git directories. File events keep it
//! current, so a checkpoint costs only what changed. What differs between a job's start and its end
//! is that job's record.
//!
//! Invariants: content that the snapshot or a record names is in the blob store or among git's
//! objects, unless it is marked as not kept. A restore replaces only content that is kept, so it can
//! be undone. When a restore returns, or after [`Checkpoints::open`] follows a crash, all of it is
//! on disk or none of it is.

mod apply;
mod author;
mod blobs;
mod capture;
mod checkpoints;
mod coverage;
mod disk;
mod error;
mod frames;
mod git_files;
mod history;
mod limits;
mod loss;
mod merge;
mod node;
mod objects;
mod plan;
mod records;
mod repositories;
mod restore;
mod scanner;
mod snapshot;
mod store;

pub use checkpoints::{Checkpoints, Recording, Report};
pub use error::{Error, Result};
pub use history::LostHistory;
pub use limits::{Limits, MAX_AGE, remove_if_unused};
pub use loss::Losses;
pub use plan::{Conflict, Left};
pub use records::Source;
pub use restore::{Action, Restored, Scope};
