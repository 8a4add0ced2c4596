//! Questions and answers. Paths are relative to the root; ids are full, in hex.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::{SignedDuration, civil};
use vfs::RelPath;

/// Lines, counted from 1.
pub type Lines = RangeInclusive<u32>;

/// What answers for a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    Libgit2,
    /// The `git` program, because of this feature of the repository.
    Program(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub upstream: Option<Upstream>,
    /// Such as `merge`, or `rebase 2/5 of topic`.
    pub operation: Option<String>,
    /// In git's order: tracked paths, then untracked ones, each sorted bytewise.
    pub entries: Vec<Entry>,
    /// Filters that the repository defines, and that did not run for want of trust.
    pub skipped_filters: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    pub name: String,
    /// Commits ahead and behind; `None` when the upstream branch is gone.
    pub distance: Option<(usize, usize)>,
}

/// A line of `git status --porcelain -uall`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Ends with `/` for an untracked repository.
    pub path: RelPath,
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
    /// `A` compares the worktree with A; `A..B` and `A...B` compare commits. Default: HEAD.
    pub rev: Option<String>,
    pub path: Option<RelPath>,
    /// Take the index in place of the worktree.
    pub staged: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// Sorted by path.
    pub files: Vec<FileDiff>,
    /// As in [`Status`].
    pub skipped_filters: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: RelPath,
    pub from: Option<RelPath>,
    /// One of git's letters: `A`, `D`, `M`, `R` or `T`.
    pub status: char,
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
    /// The file is over [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES), so it has no counts either.
    TooLarge,
    /// Earlier files used up [`MAX_PATCH_BYTES`](crate::MAX_PATCH_BYTES).
    NoRoom,
}

#[derive(Clone, Debug, Default)]
pub struct LogQuery {
    pub rev: Option<String>,
    /// A file is followed across renames.
    pub path: Option<RelPath>,
    /// Narrows `path`, a folder, or else the root.
    pub glob: Option<crate::Glob>,
    /// Lines of `path`: at `rev`, or in the worktree when there is none.
    pub lines: Option<Lines>,
    /// Keep the commits that change how often this string occurs in a file.
    pub find: Option<String>,
    pub skip: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub commits: Vec<Commit>,
    /// Whether older commits match too.
    pub more: bool,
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
    /// Default: the worktree.
    pub rev: Option<String>,
    pub lines: Option<Lines>,
}

/// A longest run of lines that one commit was the last to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlameHunk {
    pub lines: Lines,
    /// `None` for lines that are not committed yet. It has no parents and no body.
    pub commit: Option<Arc<Commit>>,
}

/// An instant, and the zone that its author was in. Displays as ISO 8601.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
