//! The interface of the two backends.
//!
//! Paths here are relative to the top of the worktree, and commits are full ids. A `scope` is the
//! file or folder that a result is limited to, and is empty for the whole worktree.

use vfs::{Cancel, RelPath, Vfs};

use crate::error::{Error, Result};
use crate::glob::Glob;
use crate::layout::Layout;
use crate::model::{Backend, BlameHunk, Commit, Date, Diff, Lines, LogFilter, Status};
use crate::paths;

/// Reads one repository for the length of one call.
pub trait Reader {
    fn backend(&self) -> Backend;
    /// Resolves a revision to a commit. Trees and blobs give `None`, because they have no path
    /// to check against the deny list.
    fn commit_id(&self, name: &str) -> Result<Option<String>>;
    /// Returns the short names of the branches and tags.
    fn ref_names(&self) -> Result<Vec<String>>;
    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>>;
    /// Returns the status with its `operation` left unset.
    fn status(&self, scope: &[u8]) -> Result<Status>;
    /// Returns whether the index has an entry at or below `path`.
    fn is_in_index(&self, path: &[u8]) -> Result<bool>;
    /// Returns the diff with its `base` and `operation` left unset. A rename counts if either of
    /// its names is in `scope`.
    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff>;
    fn log(&self, walk: &Walk) -> Result<Vec<Commit>>;
    fn commit(&self, id: &str) -> Result<Commit>;
    /// Returns hunks in line order. Without a commit, it blames the file in the worktree.
    fn blame(&self, commit: Option<&str>, path: &[u8], lines: &Lines) -> Result<Vec<BlameHunk>>;
    fn content_at(&self, commit: &str, path: &[u8]) -> Result<Content>;
    /// Lists the files, links and submodules of a commit that lie within `scope`.
    fn entries(&self, commit: &str, scope: &[u8]) -> Result<Vec<TreeEntry>>;
    fn sizes(&self, blobs: &[&str]) -> Result<Vec<u64>>;
    /// Calls `visit` for each blob in turn, with `None` for one that is too large.
    fn read_blobs(&self, blobs: &[&str], visit: &mut dyn FnMut(Option<Vec<u8>>)) -> Result<()>;
    /// Returns a worktree file as `git add` would store it, or `None` if it is too large or needs
    /// a conversion that the backend cannot do in memory.
    fn worktree_blob(&self, path: &[u8]) -> Result<Option<Vec<u8>>>;
}

/// The two sides of a diff.
pub struct Comparison {
    /// The commit on the old side, or `None` for the empty tree.
    pub base: Option<String>,
    pub target: Target,
}

#[derive(PartialEq, Eq)]
pub enum Target {
    Worktree,
    Index,
    Commit(String),
}

/// Selects the commits of a log.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Walk {
    pub tips: Vec<String>,
    /// These commits and their ancestors are left out.
    pub hidden: Vec<String>,
    /// The path is empty for the whole repository.
    pub path: Vec<u8>,
    /// A glob narrows `path`, which is then a folder.
    pub glob: Option<Glob>,
    /// A range narrows `path`, which is then a file, as in `git log -L`.
    pub lines: Option<Lines>,
    pub follow: bool,
    pub find: Option<String>,
    pub filter: LogFilter<Date>,
    /// The most commits to return, which is at least 1.
    pub count: usize,
}

pub struct TreeEntry {
    pub path: Vec<u8>,
    pub mode: u32,
    pub id: String,
}

/// What a commit holds at a path.
#[derive(PartialEq, Eq)]
pub enum Content {
    Missing,
    /// The path is a folder or a submodule.
    Folder,
    TooLarge,
    File(Vec<u8>),
}

/// The repository that one call is about, and the permissions that the call has.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub layout: &'a Layout,
    /// This is `None` for a call that shows no content, such as a submodule's check for changes.
    pub vfs: Option<&'a Vfs>,
    /// The top of a nested repository, relative to the root. It is empty for the root's own.
    pub mount: &'a [u8],
    pub trusted: &'a (dyn Fn() -> bool + Sync),
    pub cancel: &'a Cancel,
    /// Whether git composes the accents in paths. A session sets it from the configuration.
    pub precomposes: bool,
}

impl Caller<'_> {
    /// Names a file of the repository as the caller would, for an error.
    pub fn shown(&self, git_path: &[u8]) -> RelPath {
        let path = self.rel_path(git_path);
        self.vfs.map_or_else(|| path.clone(), |vfs| vfs.show(&path))
    }

    /// Converts a path from the root, or else the root itself, to git's name for it.
    pub fn git_path(&self, path: Option<&RelPath>) -> Result<Vec<u8>> {
        let Some(path) = path.filter(|path| !matches!(path.as_bytes(), b"" | b".")) else {
            return Ok(self.layout.prefix.clone());
        };
        if path.as_path().is_absolute() {
            return Err(Error::OutsideRoot(path.to_string()));
        }
        let path = paths::join(&self.layout.prefix, path.as_bytes());
        let path = path.strip_suffix(b"/").unwrap_or(&path);
        Ok(self.composed(paths::strip(path, self.mount).unwrap_or(path).to_vec()))
    }

    /// Returns git's spelling of a path that a listing gave.
    pub fn composed(&self, path: Vec<u8>) -> Vec<u8> {
        let composed = (self.precomposes).then(|| crate::spelling::precomposed(self.layout, &path));
        composed.flatten().unwrap_or(path)
    }

    /// Converts one of git's paths to a path from the root.
    pub fn rel_path(&self, path: &[u8]) -> RelPath {
        match self.mount {
            [] => RelPath::from_bytes(paths::strip(path, &self.layout.prefix).unwrap_or(path)),
            mount => RelPath::from_bytes(paths::join(mount, path)),
        }
    }

    /// Returns whether one of git's paths is on the deny list or outside the root.
    pub fn denies(&self, path: &[u8]) -> bool {
        !paths::is_within(path, &self.layout.prefix)
            || self
                .vfs
                .is_none_or(|vfs| vfs.is_denied(&self.rel_path(path)))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}
