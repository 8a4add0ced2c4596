//! What a caller asks of the editor.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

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
    /// Adds whole lines beside `part`. For a whole file, that is at its start or its end.
    Insert {
        path: String,
        part: Part,
        side: Side,
        new: String,
    },
    /// Deletes `part`. In plain text, that is the same as writing nothing there.
    Remove {
        path: String,
        part: Part,
    },
    Move {
        path: String,
        to: String,
    },
    Delete {
        path: String,
    },
    Rewrite(Rewrite),
}

/// Changes to several files that were worked out beforehand, as for a rename.
#[derive(Debug, Clone, Default)]
pub struct Rewrite {
    pub files: Vec<FileRewrite>,
    /// Each file moves to the second path.
    pub moves: Vec<(String, String)>,
    /// The name that the changes replace, if they do.
    pub name: Option<String>,
    /// The texts are changed after all other items, and not at this item's turn.
    pub is_last: bool,
}

#[derive(Debug, Clone)]
pub struct FileRewrite {
    pub path: String,
    /// The file must have had this decoded and masked text before the call.
    pub text: Arc<str>,
    /// The ranges of `text` are in order, and do not overlap.
    pub changes: Vec<(Range<usize>, String)>,
}

impl Item {
    /// Returns the part of a file's text that the item is about.
    pub fn part(&self) -> Option<&Part> {
        match self {
            Self::Replace { part, .. }
            | Self::Write { part, .. }
            | Self::Insert { part, .. }
            | Self::Remove { part, .. } => Some(part),
            Self::Move { .. } | Self::Delete { .. } | Self::Rewrite(_) => None,
        }
    }
}

/// Where two insertions meet, the one after the earlier text comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    After,
    Before,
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

/// Returns the first line, counted from 1, of the comments and annotations above a line of a
/// file's text.
type CommentFinder = fn(&Location, &str, usize) -> Option<usize>;

/// Returns the bytes of the strings and comments in some text that is meant for a file, in order.
type LiteralFinder = fn(&Location, &str) -> Vec<Range<usize>>;

/// May refuse an item that names some lines of a file's text, indexed from 0, without quoting them.
/// The side is given if the item inserts beside those lines, and does not replace them.
pub type ReplaceGuard<'a> =
    &'a dyn Fn(&Location, &LineIndex, &Part, Range<usize>, Option<Side>) -> Result<()>;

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
    pub find_comment: CommentFinder,
    /// This finds the annotations alone, which are deleted with their symbol.
    pub find_annotations: CommentFinder,
    pub find_literals: LiteralFinder,
    pub guard: Option<ReplaceGuard<'a>>,
    pub cancel: &'a Cancel,
    pub around_write: WriteHook<'a>,
}
