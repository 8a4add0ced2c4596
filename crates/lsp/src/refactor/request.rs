//! What a caller asks to have renamed.

use std::sync::Arc;

use syntax::Outline;
use vfs::{Location, RelPath};

pub struct Rename<'a> {
    pub file: &'a Location,
    /// The text of `file`, in which `old` is at byte `offset`.
    pub text: &'a str,
    pub offset: usize,
    pub old: &'a str,
    pub new: &'a str,
    /// The files in which `old` occurs at all, and those in which `new` does.
    pub mentions: &'a [RelPath],
    pub rivals: &'a [RelPath],
    /// The name may belong to a type.
    pub is_member: bool,
    /// The call edits other code too, so the errors of the rename alone say nothing.
    pub has_other_edits: bool,
    /// Lists the files that import any of these, directly or not, the nearest first.
    pub importers: &'a dyn Fn(&[RelPath]) -> Vec<RelPath>,
    /// Outlines a file's text. The outline is empty where that fails.
    pub outline: &'a dyn Fn(&Location, &str) -> Arc<Outline>,
}
