//! Status, diff and history.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Omissions, Target};

methods! {
    /// What `git status --porcelain -uall` lists, in its order: tracked paths, then untracked ones.
    GitStatus: "git.status", Reads, StatusParams => StatusReply;
    /// A unified diff, by path. Without `rev`: the worktree against HEAD, untracked files included.
    GitDiff: "git.diff", Reads, DiffParams => DiffReply;
    /// Commits, in `git log`'s order.
    GitLog: "git.log", Reads, LogParams => LogReply;
    /// A commit, and its patch against its first parent.
    GitShow: "git.show", Reads, ShowParams => ShowReply;
    /// The commit that last changed each run of lines, in line order.
    GitBlame: "git.blame", Reads, BlameParams => BlameReply;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusParams {
    /// A file or folder.
    pub path: Option<Target>,
    /// Put conflicts first and, past 40 entries, count crowded folders in `folders`.
    #[serde(default)]
    pub compact: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusReply {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    /// Null before the first commit.
    pub head: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// Absent without an upstream, or when it is gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ahead: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behind: Option<usize>,
    /// One in progress, such as `merge` or `rebase 2/5 of topic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub entries: Vec<StatusEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<StatusFolder>,
    /// All entries, listed or not.
    pub total: usize,
    pub truncated: bool,
    /// Filters that the repository defines, which wait for `mcp-cli trust`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_filters: Vec<String>,
    /// What the answer does not cover.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusEntry {
    pub path: String,
    /// Git's two letters: for the index, then for the worktree.
    pub xy: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusFolder {
    pub path: String,
    pub xy: String,
    pub count: usize,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffParams {
    /// A commit to compare the worktree with, or `a..b`, or `a...b`.
    pub rev: Option<String>,
    /// A file or folder.
    pub path: Option<Target>,
    /// Take the index in place of the worktree.
    #[serde(default)]
    pub staged: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiffReply {
    pub patch: String,
    pub files: Vec<DiffFile>,
    /// A patch was left out for its size, or not all files are listed.
    pub truncated: bool,
    /// Filters that the repository defines, which wait for `mcp-cli trust`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_filters: Vec<String>,
    /// One in progress, whose changes the worktree and the index hold too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// What the answer does not cover.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiffFile {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// `A`, `D`, `M`, `R`, `C` or `T`; `U` for a file in conflict that has no patch.
    pub status: String,
    /// It has a conflict that is not marked as resolved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unmerged: bool,
    pub added: usize,
    pub removed: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub binary: bool,
    /// Its patch was not UTF-8, and was decoded: it reads well, but will not apply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recoded: bool,
    /// Why `patch` lacks this file: `denied`, `too_large` or `unmerged`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogParams {
    /// A commit, `a..b` or `a...b`. Default HEAD.
    pub rev: Option<String>,
    /// A folder, or a file, which is followed across renames.
    pub path: Option<Target>,
    /// Only the commits that changed these lines of `path`.
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
    /// Only the commits that add or remove this text, as `git log -S`.
    pub find: Option<String>,
    /// A pattern for `Name <address>`, as `git log --author`.
    pub author: Option<String>,
    /// A pattern for the message, as `git log --grep`.
    pub message: Option<String>,
    /// For `author` and `message`.
    #[serde(default)]
    pub ignore_case: bool,
    /// The earliest commit date, such as `2024-03-01` or `2 weeks ago`.
    pub since: Option<String>,
    /// The latest commit date.
    pub until: Option<String>,
    /// Default 20.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LogReply {
    pub commits: Vec<Commit>,
    /// Older commits match too.
    pub truncated: bool,
    /// One in progress, whose commits HEAD may not have yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// What the answer does not cover.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub email: String,
    /// The author's date, in ISO 8601.
    pub date: String,
    pub subject: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowParams {
    pub rev: String,
    /// A file or folder.
    pub path: Option<Target>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShowReply {
    #[serde(flatten)]
    pub commit: Commit,
    pub parents: Vec<String>,
    /// The message after its subject.
    pub body: String,
    #[serde(flatten)]
    pub diff: DiffReply,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlameParams {
    pub path: Target,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
    /// Default: the worktree.
    pub rev: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlameReply {
    pub hunks: Vec<BlameHunk>,
    pub truncated: bool,
    /// What the answer does not cover.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlameHunk {
    /// All zeros for lines that are not committed yet; those have no other facts.
    pub id: String,
    pub start_line: u32,
    pub end_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}
