//! Transactions, patches and undo.
//!
//! A call is planned in memory, journalled, and only then written.
//!
//! Invariant: when a call returns, or after [`Editor::open`] follows a crash,
//! all of the call is on disk or none of it is. Every byte outside an edit
//! stays as it was.
//!
//! What a symbol is, and what an agent has been shown, is the caller's
//! knowledge: see [`Context`].

mod draft;
mod editor;
mod error;
mod items;
mod outcome;
mod patch;
mod plan;
mod store;
mod text;

pub use editor::{Call, Editor};
pub use error::{Error, Message, Result};
pub use items::{Context, Item, Part, Unchecked};
pub use outcome::{Action, EditedFile, Outcome};
pub use text::lines::{Lines, excerpt_of_changes};

/// The largest file that a call may read or write.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The most that the files of one call may hold, before it and after it.
pub const MAX_CALL_BYTES: u64 = 128 << 20;
/// The most files that one call may touch.
pub const MAX_FILES: usize = 2000;
/// How many transactions stay undoable.
pub const MAX_HISTORY: usize = 1000;
/// How much disk the undoable transactions may take.
pub const MAX_HISTORY_BYTES: u64 = 256 << 20;
