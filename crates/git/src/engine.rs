//! The engine's handle, which finds the repository for each call and runs the operation on it.

use std::path::PathBuf;
use std::sync::Arc;

use vfs::{Cancel, RelPath, Vfs, watch};

use crate::backend::{Caller, Comparison, Target};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::model::{
    Backend, Blame, BlameQuery, Commit, Diff, DiffQuery, Log, LogQuery, Skipped, Status,
};
use crate::nested::{self, Nested};
use crate::repository::RepositoryCache;
use crate::session::Session;
use crate::{blame, coverage, history, revision};

/// The repository that holds a root. It is looked for on every call, so it may come and go.
///
/// A path at or inside a nested repository is answered by that repository, whose revisions then
/// apply. A submodule's own path is the outer repository's, unless it ends in a slash.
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
        Ok(self.nested_for(path, cancel)?.map(|nested| nested.folder))
    }

    /// Returns HEAD's commit, or `None` before the first.
    pub fn head_id(&self, cancel: &Cancel) -> Result<Option<String>> {
        self.session(None, cancel, |session| session.reader.commit_id("HEAD"))
    }

    /// Returns the status of `path`, or of the whole root.
    pub fn status(&self, path: Option<&RelPath>, cancel: &Cancel) -> Result<Status> {
        self.session(path, cancel, |session| {
            let scope = session.caller.git_path(path)?;
            let mut status = session.reader.status(&scope)?;
            status.operation = session.operation_in_progress()?;
            if status.entries.is_empty() {
                status.skipped.extend(coverage::untracked(session, &scope)?);
            }
            Ok(status)
        })
    }

    /// Returns a diff. Untracked files count as added wherever the worktree is compared.
    pub fn diff(&self, query: &DiffQuery, cancel: &Cancel) -> Result<Diff> {
        let path = query.path.as_ref();
        self.session(path, cancel, |session| {
            let comparison = revision::comparison(session, query)?;
            let scope = session.caller.git_path(path)?;
            let mut diff = session.reader.diff(&comparison, &scope)?;
            if !matches!(comparison.target, Target::Commit(_)) {
                diff.operation = session.operation_in_progress()?;
                if diff.files.is_empty() {
                    let mut untracked = coverage::untracked(session, &scope)?;
                    untracked.retain(|it| !query.staged || matches!(it, Skipped::Repository(_)));
                    diff.skipped.extend(untracked);
                    diff.skipped.sort();
                    diff.skipped.dedup();
                }
            }
            diff.base = comparison.base;
            Ok(diff)
        })
    }

    /// Returns a commit, and its diff against its first parent.
    pub fn show(
        &self,
        rev: &str,
        path: Option<&RelPath>,
        cancel: &Cancel,
    ) -> Result<(Commit, Diff)> {
        self.session(path, cancel, |session| {
            let Session { caller, reader, .. } = session;
            let commit = reader.commit(&revision::one_commit(session, rev)?)?;
            let comparison = Comparison {
                base: commit.parents.first().cloned(),
                target: Target::Commit(commit.id.clone()),
            };
            let mut diff = reader.diff(&comparison, &caller.git_path(path)?)?;
            let is_cut_off = coverage::shallow_end(session, [&commit.id].into_iter());
            diff.skipped.extend(is_cut_off);
            diff.base = comparison.base;
            Ok((commit, diff))
        })
    }

    pub fn log(&self, query: &LogQuery, cancel: &Cancel) -> Result<Log> {
        self.session(query.path.as_ref(), cancel, |session| {
            history::log(session, &self.history, query)
        })
    }

    /// Blames a file. A range that runs past the end of the file stops there.
    pub fn blame(&self, path: &RelPath, query: &BlameQuery, cancel: &Cancel) -> Result<Blame> {
        self.session(Some(path), cancel, |session| {
            let hunks = blame::blame(session, &self.history, &session.readable_path(path)?, query)?;
            let commits = hunks.iter().filter_map(|it| Some(&it.commit.as_ref()?.id));
            let skipped = Vec::from_iter(coverage::shallow_end(session, commits));
            Ok(Blame { hunks, skipped })
        })
    }

    /// Returns a file's bytes as stored at a revision. A symbolic link gives its target's name.
    pub fn read_at(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<Vec<u8>> {
        self.session(Some(path), cancel, |session| {
            let commit = revision::one_commit(session, rev)?;
            session.file_at(&commit, rev, &session.readable_path(path)?)
        })
    }

    /// Runs `work` on the repository that answers for `path`.
    pub(crate) fn session<T>(
        &self,
        path: Option<&RelPath>,
        cancel: &Cancel,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let nested = path.map(|path| self.nested_for(path, cancel)).transpose()?;
        match self.session_in(nested.flatten().as_ref(), cancel, work) {
            Err(Error::NotARepository(root)) => Err(self.no_repository(root, path)),
            result => result,
        }
    }

    /// Runs `work` on a nested repository, or else on the root's own.
    fn session_in<T>(
        &self,
        nested: Option<&Nested>,
        cancel: &Cancel,
        work: impl FnOnce(Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(Nested { layout, folder }) = nested else {
            let caller = Caller {
                layout: &Layout::discover(self.vfs.root())?,
                vfs: Some(&self.vfs),
                mount: b"",
                trusted: &|| self.vfs.policy().is_trusted(),
                cancel,
                precomposes: false,
            };
            return self.repository.session(&caller, self.watch, work);
        };
        // A nested repository is never trusted, because a sandboxed command can create one.
        let caller = Caller {
            layout,
            vfs: Some(&self.vfs),
            mount: folder.as_bytes(),
            trusted: &|| false,
            cancel,
            precomposes: false,
        };
        self.nested.session(&caller, watch::Backend::None, work)
    }

    /// Finds the innermost nested repository that holds `path`, short of one that tracks it.
    fn nested_for(&self, path: &RelPath, cancel: &Cancel) -> Result<Option<Nested>> {
        let mut outer: Option<Nested> = None;
        for nested in nested::along(self.vfs.root(), path) {
            let layout = match &outer {
                Some(outer) => Some(outer.layout.clone()),
                None => Layout::discover(self.vfs.root()).ok(),
            };
            let tracks = |session: Session<'_>| {
                let git_path = session.caller.git_path(Some(path))?;
                match *path == nested.folder {
                    true => session.is_tracked(&git_path),
                    false => session.is_in_head(&git_path),
                }
            };
            if layout.is_some()
                && !path.as_bytes().ends_with(b"/")
                && self.session_in(outer.as_ref(), cancel, tracks)?
            {
                break;
            }
            if !nested.has_local_git_dir(layout.as_ref()) {
                let (path, folder) = (self.vfs.show(path), self.vfs.show(&nested.folder));
                return Err(Error::BadRequest(format!(
                    "{path} belongs to {folder}, a worktree of a repository that lies elsewhere; run `git -C {folder} …` as a command"
                )));
            }
            outer = Some(nested);
        }
        Ok(outer)
    }

    /// Makes the error for a root that is in no repository. It names those that lie inside.
    fn no_repository(&self, folder: PathBuf, path: Option<&RelPath>) -> Error {
        let below = |folder: &RelPath| nested::below(&self.vfs, folder, nested::SEARCH_DEPTH);
        let near = path.filter(|path| !path.is_outside_root()).map(below);
        let inside = near
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| below(&RelPath::default()));
        if inside.is_empty() {
            return Error::NotARepository(folder);
        }
        let inside = inside
            .iter()
            .map(|it| self.vfs.show(it).to_string())
            .collect();
        Error::OnlyNestedRepositories { folder, inside }
    }
}
