//! The result of a call.

use std::ops::RangeInclusive;

use vfs::{Location, Version};

#[derive(Debug)]
pub struct Outcome {
    /// There is no transaction if the call left every file as it was.
    pub transaction: Option<u64>,
    /// An undo gives the transaction that it reversed.
    pub undid: Option<u64>,
    /// The files are ordered by path.
    pub files: Vec<EditedFile>,
}

#[derive(Debug)]
pub struct EditedFile {
    pub location: Location,
    pub action: Action,
    /// A path that is now absent, or is a link, has no version.
    pub version: Option<Version>,
    /// The texts are decoded and masked. For a moved file, `before` is the text of its source.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Lists the lines of `after` that the edits changed, in ascending and disjoint ranges.
    pub changed_lines: Vec<RangeInclusive<usize>>,
    /// Some text matched only when indentation or trailing space was ignored.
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
