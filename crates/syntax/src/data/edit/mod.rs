//! Replaces, deletes and inserts the entries of a data file.
//!
//! Invariant: an entry that no edit names keeps its text and its parent. The edited text is parsed
//! to prove that, and the edits are refused if it fails.

mod block;
pub(crate) mod change;
mod entry;
pub(crate) mod flow;
pub(crate) mod plan;
mod verify;
