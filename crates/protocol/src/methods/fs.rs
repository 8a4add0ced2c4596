//! Reading and listing files, and the change feed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Empty, Strings};
use crate::{Id, Target};

methods! {
    /// Reads a text file, or some of its lines.
    FsRead: "fs.read", Reads, ReadParams => ReadReply;
    /// Lists the file set, by path.
    FsScan: "fs.scan", Reads, ScanParams => ScanReply;
    /// Marks the present, for `fs.changes`.
    FsSnapshot: "fs.snapshot", Reads, Empty => SnapshotReply;
    /// The files that changed since a cursor, by path.
    FsChanges: "fs.changes", Reads, ChangesParams => ChangesReply;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadParams {
    pub path: Target,
    /// A commit to take the files from, in place of the worktree.
    pub rev: Option<String>,
    pub start_line: Option<usize>,
    pub end_line: Option<usize>,
    /// Cut licence headers, data blobs and generated bodies, marking each cut with its lines.
    #[serde(default)]
    pub strip_noise: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadReply {
    /// Decoded, with line ends as in the file.
    pub content: String,
    /// A hash of the whole file.
    pub version: String,
    pub truncated: bool,
    pub total_lines: usize,
    /// Absent for plain UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanParams {
    /// A folder, which may be an ignored one.
    pub path: Option<Target>,
    /// As ripgrep's `--glob`; a list works too.
    pub glob: Option<Strings>,
    /// A commit to take the files from, in place of the worktree.
    pub rev: Option<String>,
    /// Default 200.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
    /// Give `folders` instead of `files`.
    #[serde(default)]
    pub compact: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScanReply {
    /// The links and the unreadable folders, whose files are not listed.
    #[serde(default, skip_serializing_if = "crate::Omissions::is_empty")]
    pub omitted: crate::Omissions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    /// The number of files directly in each folder, by path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folders: Option<Vec<FolderCount>>,
    /// All matching files.
    pub total: usize,
    pub truncated: bool,
    /// For `fs.changes`.
    pub cursor: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FolderCount {
    pub path: String,
    pub count: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotReply {
    pub cursor: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangesParams {
    /// A cursor from `fs.snapshot`, `fs.scan` or `fs.changes`.
    pub since: Id,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangesReply {
    pub cursor: String,
    /// The list may be incomplete: scan again.
    pub overflowed: bool,
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub path: String,
    /// `created`, `modified` or `removed`.
    pub kind: String,
}
