//! Transactions, patches and undo.
//!
//! A call is planned in memory, journalled, and only then written. Planning holds no lock.
//!
//! Invariant: when a call returns, or after [`Editor::open`] follows a crash,
//! all of the call is on disk or none of it is. Every byte outside an edit
//! stays as it was.
//!
//! The editor does not know what a symbol is, or what an agent has been shown. The caller supplies
//! both through [`EditContext`].

mod deadline;
mod draft;
mod editor;
mod error;
mod items;
mod limits;
mod outcome;
mod patch;
mod plan;
mod replace;
mod request;
mod rewrite;
mod store;
mod structure;
mod text;

pub use editor::Editor;
pub use error::{Error, Message, Result};
pub use limits::{MAX_CALL_BYTES, MAX_EDITS, MAX_FILE_BYTES, MAX_FILES, check_count};
pub use outcome::{Action, EditedFile, Outcome};
#[doc(hidden)]
pub use patch::exercise_patch;
pub use request::{EditContext, FileRewrite, Item, Part, ReplaceGuard, Rewrite, Side, WriteHook};
pub use structure::{Haystack, Matches, Structure, StructuredFile, StructuredPlan};
pub use text::lines::{LineIndex, excerpt_of_changes};
