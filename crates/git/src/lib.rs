//! Status, diff, log and blame, with the answers that `git` gives.
//!
//! Invariants: an answer reflects every write that finished before the call; nothing is written
//! to the repository, and none of its locks is taken; nothing that the repository configures runs
//! without trust; and no answer holds a denied file's content.
//!
//! Each call goes to one of two backends. `native` reads objects through libgit2 and caches the
//! status. `program` runs `git`, for whatever `native` does not support.

mod backend;
mod blame;
mod diff_builder;
mod disk;
mod error;
mod glob;
mod history;
mod index_file;
mod layout;
mod lines;
mod model;
mod native;
mod nested;
mod object;
mod patch;
mod paths;
mod probe;
mod program;
mod repository;
mod revision;
mod session;

use std::sync::Arc;

use vfs::{Cancel, RelPath, Vfs, watch};

pub use error::{Error, Result};
pub use glob::Glob;
pub use index_file::{IndexFile, Staged};
pub use model::*;
pub use native::Ignores;
pub use repository::is_ref;

use backend::{Caller, Comparison, Target};
use layout::Layout;
use repository::RepositoryCache;
use session::Session;

/// The repository that holds a root. It is looked for on every call, so it may come and go.
///
/// A path inside a submodule is answered by that submodule, whose revisions then apply. A
/// submodule's own path is the outer repository's, unless it ends in a slash.
#[derive(Clone)]
pub struct Git {
    vfs: Vfs,
    watch: watch::Backend,
    repository: Arc<RepositoryCache>,
    /// The nested repository that was last asked about.
    nested: Arc<RepositoryCache>,
    history: Arc<history::HistoryCache>,
}

impl Git {
    /// Creates the engine without reading anything.
    pub fn new(vfs: Vfs, watch: watch::Backend) -> Self {
        Self {
            vfs,
            watch,
            repository: Arc::default(),
            nested: Arc::default(),
            history: Arc::default(),
        }
    }

    /// Returns the same engine for a caller whose files and policy are those of `vfs`.
    pub fn with_vfs(&self, vfs: Vfs) -> Self {
        Self {
            vfs,
            ..self.clone()
        }
    }

    /// Returns the backend that would serve a call now. It starts no process.
    pub fn backend(&self) -> Result<Backend> {
        self.session(None, &Cancel::new(), |session| Ok(session.reader.backend()))
    }

    /// Returns the folder of the nested repository that answers for `path`, if one does.
    pub fn nested_at(&self, path: &RelPath, cancel: &Cancel) -> Result<Option<RelPath>> {
        if nested::find(self.vfs.root(), path).is_none() {
            return Ok(None);
        }
        self.session(Some(path), cancel, |session| {
            Ok(Some(RelPath::from_bytes(session.caller.mount)).filter(|folder| !folder.is_root()))
        })
    }

    /// Returns HEAD's commit, or `None` before the first.
    pub fn head_id(&self, cancel: &Cancel) -> Result<Option<String>> {
        self.session(None, cancel, |session| session.reader.commit_id("HEAD"))
    }

    /// Returns the status of `path`, or of the whole root.
    pub fn status(&self, path: Option<&RelPath>, cancel: &Cancel) -> Result<Status> {
        self.session(path, cancel, |Session { caller, reader, .. }| {
            let mut status = reader.status(&caller.git_path(path)?)?;
            status.operation = caller.layout.operation_in_progress();
            Ok(status)
        })
    }

    /// Returns a diff. Untracked files count as added wherever the worktree is compared.
    pub fn diff(&self, query: &DiffQuery, cancel: &Cancel) -> Result<Diff> {
        let path = query.path.as_ref();
        self.session(path, cancel, |Session { caller, reader, .. }| {
            let comparison = revision::comparison(reader, query)?;
            reader.diff(&comparison, &caller.git_path(path)?)
        })
    }

    /// Returns a commit, and its diff against its first parent.
    pub fn show(
        &self,
        rev: &str,
        path: Option<&RelPath>,
        cancel: &Cancel,
    ) -> Result<(Commit, Diff)> {
        self.session(path, cancel, |Session { caller, reader, .. }| {
            let commit = reader.commit(&revision::one_commit(reader, rev)?)?;
            let comparison = Comparison {
                base: commit.parents.first().cloned(),
                target: Target::Commit(commit.id.clone()),
            };
            Ok((commit, reader.diff(&comparison, &caller.git_path(path)?)?))
        })
    }

    pub fn log(&self, query: &LogQuery, cancel: &Cancel) -> Result<Log> {
        self.session(query.path.as_ref(), cancel, |session| {
            history::log(session, &self.history, query)
        })
    }

    /// Returns hunks in line order. A range that runs past the end of the file stops there.
    pub fn blame(
        &self,
        path: &RelPath,
        query: &BlameQuery,
        cancel: &Cancel,
    ) -> Result<Vec<BlameHunk>> {
        self.session(Some(path), cancel, |session| {
            blame::blame(session, &self.history, &session.readable_path(path)?, query)
        })
    }

    /// Returns a file's bytes as stored at a revision. A symbolic link gives its target's name.
    pub fn read_at(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<Vec<u8>> {
        self.session(Some(path), cancel, |session| {
            let commit = revision::one_commit(session.reader, rev)?;
            session.file_at(&commit, rev, &session.readable_path(path)?)
        })
    }

    /// Runs `work` on the repository that answers for `path`.
    fn session<T>(
        &self,
        path: Option<&RelPath>,
        cancel: &Cancel,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let (repository, watch) = (&self.repository, self.watch);
        let caller = Caller {
            layout: &Layout::discover(self.vfs.root())?,
            vfs: Some(&self.vfs),
            mount: b"",
            trusted: &|| self.vfs.policy().is_trusted(),
            cancel,
        };
        if let Some(path) = path
            && let Some(nested) = nested::find(self.vfs.root(), path)
            && repository.session(&caller, watch, |outer| nested.answers_for(outer, path))?
        {
            // A nested repository is never trusted, because a sandboxed command can create one.
            let caller = Caller {
                layout: &nested.layout,
                mount: nested.folder.as_bytes(),
                trusted: &|| false,
                ..caller
            };
            return self.nested.session(&caller, watch::Backend::None, work);
        }
        repository.session(&caller, watch, work)
    }
}
