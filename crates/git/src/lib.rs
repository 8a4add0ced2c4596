//! Status, diff, log and blame, with the answers that `git` gives.
//!
//! Invariants: an answer reflects every write that finished before the call; nothing is written
//! to the repository, and none of its locks is taken; nothing that the repository configures runs
//! without trust; and no answer holds a denied file's content.
//!
//! Each call goes to one of two backends: `native`, which reads objects through libgit2 and keeps
//! the status warm, or `program`, for a repository with a feature that `native` lacks.

mod backend;
mod blame;
mod error;
mod files;
mod glob;
mod history;
mod layout;
mod lines;
mod model;
mod native;
mod nested;
mod paths;
mod probe;
mod program;
mod repository;
mod revision;

use std::sync::Arc;

use vfs::{Cancel, RelPath, Vfs, watch};

pub use error::{Error, Result};
pub use glob::Glob;
pub use model::*;
pub use revision::is_ref;

use backend::{Answers, Caller, Comparison, Stored};
use layout::Layout;
use repository::{Session, Slot};
use revision::Range;

/// A larger file is listed in a diff without a patch, and cannot be read at a revision.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// One diff keeps this much patch text. Later files have only their counts.
pub const MAX_PATCH_BYTES: usize = 64 << 20;

/// The repository that holds a root. It is looked for on every call, so it may come and go.
///
/// A path inside a submodule is answered by that submodule, whose revisions then apply. A
/// submodule's own path is the outer repository's, unless it ends in a slash.
#[derive(Clone)]
pub struct Git {
    vfs: Vfs,
    watch: watch::Backend,
    repository: Arc<Slot>,
    /// The nested repository that was last asked about.
    nested: Arc<Slot>,
    memory: Arc<history::Memory>,
}

impl Git {
    /// Reads nothing yet.
    pub fn new(vfs: Vfs, watch: watch::Backend) -> Self {
        Self {
            vfs,
            watch,
            repository: Arc::default(),
            nested: Arc::default(),
            memory: Arc::default(),
        }
    }

    /// Returns the same engine for a caller whose files and policy are those of `vfs`.
    pub fn with_vfs(&self, vfs: Vfs) -> Self {
        Self {
            vfs,
            ..self.clone()
        }
    }

    /// Probes the repository, and runs nothing.
    pub fn backend(&self) -> Result<Backend> {
        self.session(None, &Cancel::new(), |session| Ok(session.backend.clone()))
    }

    /// The folder of the nested repository that answers for `path`, if one does.
    pub fn nested_at(&self, path: &RelPath, cancel: &Cancel) -> Result<Option<RelPath>> {
        if nested::around(self.vfs.root(), path).is_none() {
            return Ok(None);
        }
        self.session(Some(path), cancel, |session| {
            Ok(Some(RelPath::from_bytes(session.caller.mount)).filter(|folder| !folder.is_root()))
        })
    }

    /// The status of `path`, or of the whole root.
    pub fn status(&self, path: Option<&RelPath>, cancel: &Cancel) -> Result<Status> {
        self.session(path, cancel, |session| {
            let mut status = session.answers.status(&session.scope(path)?)?;
            status.operation = session.layout.operation();
            Ok(status)
        })
    }

    /// Untracked files count as added wherever the worktree is compared.
    pub fn diff(&self, query: &DiffQuery, cancel: &Cancel) -> Result<Diff> {
        self.session(query.path.as_ref(), cancel, |session| {
            let answers = session.answers;
            let range = query
                .rev
                .as_deref()
                .map(|rev| Range::parse(answers, rev))
                .transpose()?;
            let against = |base| {
                if query.staged {
                    Comparison::Index(base)
                } else {
                    Comparison::Worktree(base)
                }
            };
            let comparison = match range {
                None => against(answers.commit_id("HEAD")?),
                Some(Range::One(base)) => against(Some(base)),
                Some(_) if query.staged => {
                    return Err(Error::BadRequest(
                        "a range compares two commits, so drop `staged`".to_owned(),
                    ));
                }
                Some(Range::Between(old, new)) => Comparison::Commits(Some(old), new),
                Some(Range::Diverged(_, new, bases)) => {
                    let none = || {
                        Error::NotFound(
                            "the two commits have no common ancestor; compare them with A..B"
                                .to_owned(),
                        )
                    };
                    Comparison::Commits(Some(bases.into_iter().next().ok_or_else(none)?), new)
                }
            };
            answers.diff(&comparison, &session.scope(query.path.as_ref())?)
        })
    }

    /// A commit, and what it changed in its first parent.
    pub fn show(
        &self,
        rev: &str,
        path: Option<&RelPath>,
        cancel: &Cancel,
    ) -> Result<(Commit, Diff)> {
        self.session(path, cancel, |session| {
            let commit = session.answers.commit(&single(session.answers, rev)?)?;
            let comparison =
                Comparison::Commits(commit.parents.first().cloned(), commit.id.clone());
            Ok((
                commit,
                session.answers.diff(&comparison, &session.scope(path)?)?,
            ))
        })
    }

    pub fn log(&self, query: &LogQuery, cancel: &Cancel) -> Result<Log> {
        self.session(query.path.as_ref(), cancel, |session| {
            history::log(session, &self.memory, query)
        })
    }

    /// Hunks in line order. A range that runs past the end of the file stops there.
    pub fn blame(
        &self,
        path: &RelPath,
        query: &BlameQuery,
        cancel: &Cancel,
    ) -> Result<Vec<BlameHunk>> {
        self.session(Some(path), cancel, |session| {
            blame::blame(session, &self.memory, &session.readable(path)?, query)
        })
    }

    /// A file's bytes as stored at a revision. For a symbolic link that is its target's name.
    pub fn read_at(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<Vec<u8>> {
        self.session(Some(path), cancel, |session| {
            session.file_at(
                &single(session.answers, rev)?,
                rev,
                &session.readable(path)?,
            )
        })
    }

    /// Opens the repository that answers for `path`.
    fn session<T>(
        &self,
        path: Option<&RelPath>,
        cancel: &Cancel,
        work: impl FnOnce(&Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let repository = self
            .repository
            .current(Layout::discover(self.vfs.root())?, self.watch);
        let caller = Caller {
            vfs: Some(&self.vfs),
            mount: b"",
            trusted: &|| self.vfs.policy().is_trusted(),
            cancel,
        };
        if let Some(path) = path
            && let Some(nested) = nested::around(self.vfs.root(), path)
            && repository.session(&caller, |outer| nested.answers_for(outer, path))?
        {
            // Trust never covers it: a sandboxed command can make one, with any configuration.
            let caller = Caller {
                mount: nested.folder.as_bytes(),
                trusted: &|| false,
                ..caller
            };
            let repository = self.nested.current(nested.layout, watch::Backend::None);
            return repository.session(&caller, work);
        }
        repository.session(&caller, work)
    }
}

impl Session<'_> {
    /// Git's name for a path.
    fn scope(&self, path: Option<&RelPath>) -> Result<Vec<u8>> {
        let scope = self.layout.scope(path)?;
        let scope = scope.strip_suffix(b"/").unwrap_or(&scope);
        Ok(paths::strip(scope, self.caller.mount)
            .unwrap_or(scope)
            .to_vec())
    }

    /// Git's name for a path whose content may be shown.
    fn readable(&self, path: &RelPath) -> Result<Vec<u8>> {
        let scope = self.scope(Some(path))?;
        if self.caller.denies(self.layout, &scope) {
            Err(Error::Denied(path.to_string()))
        } else {
            Ok(scope)
        }
    }

    /// `rev` is the caller's name for `commit`.
    fn file_at(&self, commit: &str, rev: &str, path: &[u8]) -> Result<Vec<u8>> {
        let name = self.caller.name(self.layout, path);
        match self.answers.stored(commit, path)? {
            Stored::File(bytes) => Ok(bytes),
            Stored::Folder => Err(Error::BadRequest(format!(
                "{name} is a folder or a submodule at {rev}; name a file"
            ))),
            Stored::Nothing => Err(Error::NotFound(format!(
                "{name} does not exist at {rev}; its log shows when it did"
            ))),
            Stored::TooLarge => Err(Error::TooLarge {
                what: format!("{name} at {rev}"),
                limit: MAX_FILE_BYTES,
                remedy: "use `git show` in a command",
            }),
        }
    }
}

/// The commit that `rev` names, where a range makes no sense.
fn single(answers: &dyn Answers, rev: &str) -> Result<String> {
    match Range::parse(answers, rev)? {
        Range::One(id) => Ok(id),
        _ => Err(Error::BadRequest(format!(
            "`{rev}` is a range, which only diff and log take; give one commit"
        ))),
    }
}
