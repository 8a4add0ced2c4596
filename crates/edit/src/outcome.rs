//! What a call did.

use std::ops::RangeInclusive;

use vfs::{Location, Version};

#[derive(Debug)]
pub struct Outcome {
    /// `None` when the call left every file as it was.
    pub transaction: Option<u64>,
    /// For an undo, the transaction that it reversed.
    pub undid: Option<u64>,
    /// By path.
    pub files: Vec<EditedFile>,
}

#[derive(Debug)]
pub struct EditedFile {
    pub location: Location,
    pub action: Action,
    /// `None` when the path is now absent, or a link.
    pub version: Option<Version>,
    /// The decoded text on each side; for a moved file, `before` is that of its source.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The lines of `after` where the edits landed, ascending and disjoint.
    pub landed: Vec<RangeInclusive<usize>>,
    /// Whether some text was placed by ignoring indentation or trailing space.
    pub inexact: bool,
}

#[derive(Debug, Clone)]
pub enum Action {
    Created,
    Modified,
    Unchanged,
    Deleted,
    /// The source is listed too, as `Deleted`, unless the call filled its place.
    MovedFrom(Location),
}
