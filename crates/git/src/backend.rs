//! What each backend must answer. Paths here are git's, and commits are resolved ids.

use vfs::{Cancel, RelPath, Vfs};

use crate::layout::Layout;
use crate::revision::Names;
use crate::{Commit, Diff, Glob, Result, Status};

pub trait Answers: Names {
    /// All but the operation in progress.
    fn status(&self, scope: &[u8]) -> Result<Status>;
    fn diff(&self, comparison: &Comparison, scope: &[u8]) -> Result<Diff>;
    fn log(&self, walk: &Walk) -> Result<Vec<Commit>>;
    fn commit(&self, id: &str) -> Result<Commit>;
    fn stored(&self, commit: &str, path: &[u8]) -> Result<Stored>;
    /// A worktree file as git would store it; `None` if only a filter could tell.
    fn would_store(&self, path: &[u8]) -> Result<Option<Vec<u8>>>;
}

/// The new side of a diff, with the commit on the old side; `None` is the empty tree.
pub enum Comparison {
    Worktree(Option<String>),
    Index(Option<String>),
    Commits(Option<String>, String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Walk {
    pub tips: Vec<String>,
    pub hidden: Vec<String>,
    /// Empty for the whole repository.
    pub path: Vec<u8>,
    /// Narrows `path`, a folder. Only the program takes one.
    pub glob: Option<Glob>,
    pub follow: bool,
    pub find: Option<String>,
    /// At least 1.
    pub count: usize,
}

pub enum Stored {
    Nothing,
    Folder,
    TooLarge,
    File(Vec<u8>),
}

/// What comes with one call.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    /// `None` for a submodule that is only asked whether it has changed.
    pub vfs: Option<&'a Vfs>,
    /// Where a nested repository's top lies, relative to the root. Empty for the root's own.
    pub mount: &'a [u8],
    pub trusted: &'a (dyn Fn() -> bool + Sync),
    pub cancel: &'a Cancel,
}

impl Caller<'_> {
    /// The caller's name for one of git's paths.
    pub fn name(&self, layout: &Layout, path: &[u8]) -> RelPath {
        match self.mount {
            [] => layout.relative(path),
            mount => RelPath::from_bytes(crate::paths::join(mount, path)),
        }
    }

    /// What lies outside the root counts as denied.
    pub fn denies(&self, layout: &Layout, path: &[u8]) -> bool {
        !crate::paths::is_within(path, &layout.prefix)
            || self
                .vfs
                .is_none_or(|vfs| vfs.is_denied(&self.name(layout, path)))
    }
}
