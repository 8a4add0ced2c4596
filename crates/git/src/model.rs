//! The queries and their results. Paths are relative to the root, and ids are full, in hex.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::{SignedDuration, civil};
use vfs::RelPath;

use crate::glob::Glob;

/// A larger file is listed in a diff without a patch, and cannot be read at a revision.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// One diff keeps this much patch text. Later files have only their counts.
pub const MAX_PATCH_BYTES: usize = 64 << 20;

/// A range of lines, counted from 1.
pub type Lines = RangeInclusive<u32>;

/// The implementation that serves a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    Libgit2,
    /// The `git` program serves it, because of the feature that is named.
    Program(&'static str),
}

/// Something within a query's scope that its answer does not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skipped {
    /// A repository inside the worktree that is not a submodule.
    Repository(RelPath),
    /// The files and commits inside a submodule.
    Submodule(RelPath),
    Ignored(RelPath),
    /// Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
    AssumedUnchanged(RelPath),
    /// A file that a sparse checkout leaves off the disk.
    Sparse(RelPath),
    /// The commits beyond the end of a shallow clone.
    ShallowHistory,
    /// A merge that changed a followed file, by its id.
    Merge(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The branch is `None` when HEAD is detached.
    pub branch: Option<String>,
    /// HEAD's commit is `None` before the first commit.
    pub head: Option<String>,
    pub upstream: Option<Upstream>,
    /// The operation in progress, such as `merge` or `rebase 2/5 of topic`.
    pub operation: Option<String>,
    /// Tracked paths come first, then untracked ones. Each group is sorted bytewise, as in git.
    pub entries: Vec<Entry>,
    /// The repository's own filters that did not run, because it is not trusted.
    pub skipped_filters: Vec<String>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    pub name: String,
    /// The numbers of commits ahead and behind, or `None` when the upstream branch is gone.
    pub ahead_behind: Option<(usize, usize)>,
}

/// A line of `git status --porcelain -uall`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The path of an untracked repository ends with `/`.
    pub path: RelPath,
    /// Git's two status letters, for the index and for the worktree.
    pub xy: [u8; 2],
    pub from: Option<RelPath>,
}

impl Entry {
    pub fn code(&self) -> String {
        self.xy.iter().copied().map(char::from).collect()
    }

    pub fn is_conflict(&self) -> bool {
        self.xy.contains(&b'U') || matches!(&self.xy, b"AA" | b"DD")
    }

    pub fn is_untracked(&self) -> bool {
        &self.xy == b"??"
    }
}

#[derive(Clone, Debug, Default)]
pub struct DiffQuery {
    /// `A` compares the worktree with A; `A..B` and `A...B` compare commits. The default is HEAD.
    pub rev: Option<String>,
    pub path: Option<RelPath>,
    /// If set, the index takes the place of the worktree.
    pub staged: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The files are sorted by path.
    pub files: Vec<FileDiff>,
    /// The commit on the old side, or `None` for the empty tree.
    pub base: Option<String>,
    /// The operation in progress, if the new side is the worktree or the index.
    pub operation: Option<String>,
    /// See [`Status::skipped_filters`].
    pub skipped_filters: Vec<String>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: RelPath,
    pub from: Option<RelPath>,
    /// One of git's letters: `A`, `C`, `D`, `M`, `R`, `T` or `U`.
    pub status: char,
    /// Whether the file has a conflict that is not marked as resolved.
    pub unmerged: bool,
    pub added: usize,
    pub removed: usize,
    pub binary: bool,
    /// The file's part of a unified diff, from its `diff --git` line on.
    pub patch: Result<Vec<u8>, Withheld>,
}

/// Why a file is listed without its patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    Denied,
    /// The file is over [`MAX_FILE_BYTES`], so it has no counts either.
    TooLarge,
    /// Earlier files used up [`MAX_PATCH_BYTES`].
    OverLimit,
    /// The index has no single version of a file in conflict, or the worktree has the old one.
    Unmerged,
}

#[derive(Clone, Debug, Default)]
pub struct LogQuery {
    pub rev: Option<String>,
    /// A file is followed across renames.
    pub path: Option<RelPath>,
    /// A glob narrows `path`, which is then a folder, or else the root.
    pub glob: Option<Glob>,
    /// The lines of `path` are counted at `rev`, or in the worktree if there is no `rev`.
    pub lines: Option<Lines>,
    /// Only the commits that change how often this string occurs in a file are kept.
    pub find: Option<String>,
    pub filter: LogFilter,
    pub skip: usize,
    pub limit: usize,
}

/// Keeps the commits that pass every test that is given, as `git log`'s options do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LogFilter<Time = String> {
    /// A pattern for `Name <address>`.
    pub author: Option<String>,
    /// A pattern for a line of the message.
    pub message: Option<String>,
    pub ignore_case: bool,
    /// These are inclusive bounds on the committer's date.
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl<Time> LogFilter<Time> {
    pub fn has_pattern(&self) -> bool {
        self.author.is_some() || self.message.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_pattern() && self.since.is_none() && self.until.is_none()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub commits: Vec<Commit>,
    /// Whether older commits match too.
    pub has_more: bool,
    /// The query's filter, with the instants that its dates were taken for.
    pub filter: LogFilter<Date>,
    /// The operation in progress, if the log is HEAD's.
    pub operation: Option<String>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub email: String,
    pub date: Date,
    pub subject: String,
    pub body: String,
}

#[derive(Clone, Debug, Default)]
pub struct BlameQuery {
    /// Without a revision, the file in the worktree is blamed.
    pub rev: Option<String>,
    pub lines: Option<Lines>,
}

#[derive(Clone, Debug, Default)]
pub struct Blame {
    /// The hunks are in line order.
    pub hunks: Vec<BlameHunk>,
    pub skipped: Vec<Skipped>,
}

/// A longest run of lines that one commit was the last to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlameHunk {
    pub lines: Lines,
    /// The commit, without its parents and body, or `None` if the lines are not committed yet.
    pub commit: Option<Arc<Commit>>,
}

/// An instant, and the time zone that its author was in. It displays as ISO 8601.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    pub seconds: i64,
    pub offset_minutes: i32,
}

impl Date {
    /// Parses git's raw form, such as `1700000000 +0130`. A malformed date becomes the epoch.
    pub(crate) fn parse(raw: &str) -> Self {
        let parsed = raw.trim().split_once(' ').and_then(|(seconds, zone)| {
            let zone: i32 = zone.parse().unwrap_or(0);
            Some(Self {
                seconds: seconds.parse().ok().filter(|&seconds| seconds >= 0)?,
                offset_minutes: zone / 100 * 60 + zone % 100,
            })
        });
        parsed.unwrap_or_default()
    }

    /// Returns `YYYY-MM-DD` in the author's time zone.
    pub fn day(self) -> String {
        self.format("%m-%d")
    }

    /// Returns the year, a dash, and the local time in the `strftime` format `rest`.
    fn format(self, rest: &str) -> String {
        // Git prints years past 9999, where jiff ends, but the calendar repeats every 400 years.
        const CYCLE_SECONDS: i64 = 146_097 * 86_400;
        let offset = i64::from(self.offset_minutes) * 60;
        let seconds = self.seconds.saturating_add(offset);
        let epoch = civil::date(1970, 1, 1).at(0, 0, 0, 0);
        let time = epoch + SignedDuration::from_secs(seconds % CYCLE_SECONDS);
        let year = i64::from(time.year()) + seconds / CYCLE_SECONDS * 400;
        format!("{year:04}-{}", time.strftime(rest))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self.format("%m-%dT%T");
        let sign = if self.offset_minutes < 0 { '-' } else { '+' };
        match self.offset_minutes.unsigned_abs() {
            0 => write!(f, "{time}Z"),
            offset => write!(f, "{time}{sign}{:02}:{:02}", offset / 60, offset % 60),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_shown_in_the_authors_zone() {
        for (raw, shown) in [
            ("0 +0000", "1970-01-01T00:00:00Z"),
            ("951868800 -0130", "2000-02-29T22:30:00-01:30"),
            ("1704067199 +0900", "2024-01-01T08:59:59+09:00"),
        ] {
            assert_eq!(Date::parse(raw).to_string(), shown);
        }
    }
}
