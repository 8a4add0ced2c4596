//! Asks a server for the edits of a rename or of a move. Nothing here writes a file.
//!
//! Invariant: each change comes with the very text that the server computed it from.

mod changes;
mod collision;
mod moves;
mod overrides;
mod python;
mod rename;
mod request;
mod structural;
mod trial;

pub use self::changes::{FileChanges, Refactoring, Refusal};
pub use self::request::Rename;
