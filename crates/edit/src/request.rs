//! What a caller asks of the editor.

use std::ops::{Range, RangeInclusive};

use vfs::{Cancel, Location, Vfs};

use crate::text::lines::LineIndex;
use crate::{Outcome, Result};

#[derive(Debug, Clone)]
pub enum Item {
    /// Replaces the one place, or `all` places, where `old` occurs within `part`.
    Replace {
        path: String,
        part: Part,
        old: String,
        new: String,
        all: bool,
    },
    /// Replaces `part`. For a whole file that does not exist, creates it and its folders.
    Write {
        path: String,
        part: Part,
        new: String,
    },
    Move {
        path: String,
        to: String,
    },
    Delete {
        path: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// Lines are counted from 1. An end of `usize::MAX` means the last line.
    Lines(RangeInclusive<usize>),
    Symbol(String),
}

/// Returns the bytes of a file's text that make up the one symbol with the given name.
type SymbolFinder<'a> = &'a dyn Fn(&Location, &str, &str) -> Result<Range<usize>>;

/// May refuse to have some lines of a file's text, indexed from 0, replaced without being quoted.
pub type ReplaceGuard<'a> = &'a dyn Fn(&Location, &LineIndex, &Part, Range<usize>) -> Result<()>;

/// Runs the step that writes, which returns `None` if the call must be planned again.
pub type WriteHook<'a> =
    &'a dyn Fn(&mut dyn FnMut() -> Result<Option<Outcome>>) -> Result<Option<Outcome>>;

/// Says who asks for an edit, and on what conditions. `find_symbol` and `guard` get the very text
/// that will be changed, and are asked again if another writer changes it first.
pub struct EditContext<'a> {
    pub vfs: &'a Vfs,
    /// The caller's name is stored with the transaction, so that it can undo its own edits.
    pub caller: &'a str,
    /// Each of these paths must still have the version that comes with it.
    pub expected: &'a [(String, String)],
    pub find_symbol: SymbolFinder<'a>,
    pub guard: Option<ReplaceGuard<'a>>,
    pub cancel: &'a Cancel,
    pub around_write: WriteHook<'a>,
}
