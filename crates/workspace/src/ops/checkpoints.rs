//! Takes a checkpoint before each command, and takes a command back.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Component, PathBuf};
use std::sync::Arc;

use checkpoint::{Conflict, MAX_AGE, Recording, Report, Restored, Scope, Source};
use edit::{Editor, LineIndex};
use vfs::RelPath;
use vfs::text::decode;

use crate::error::UNTOUCHED;
use crate::text::abridged_list;
use crate::{Error, Kind, Request, Result};

const MAX_NAMED: usize = 20;
const MAX_DESCRIBED: usize = 3;

/// An undo of a job, or of such an undo.
pub struct JobUndo {
    pub source: Source,
    pub restored: Restored,
}

impl Request<'_> {
    /// Returns the recording of a command's changes, and the function that ends it.
    pub(crate) fn checkpoint(
        &self,
        command: String,
    ) -> (Arc<Recording>, impl FnOnce() -> Report + Send + use<>) {
        let is_outside = |dir: &PathBuf| {
            !dir.starts_with(self.root()) && !dir.parent().is_some_and(worktree::is_too_broad)
        };
        let git_dir = (!self.root().join(".git").is_dir())
            .then(|| self.policy().git_dir())
            .flatten();
        let recording = Arc::new(self.workspace.checkpoints.begin(git_dir.filter(is_outside)));
        let (ending, vfs) = (recording.clone(), self.vfs.clone());
        let finish = move || {
            // A panic here would leave the job running for ever.
            let finish = AssertUnwindSafe(|| ending.finish(&command, &|path| vfs.is_denied(path)));
            catch_unwind(finish).unwrap_or_else(|_| Report {
                failure: Some("an internal error, which `mcp-cli logs` shows".into()),
                ..Report::default()
            })
        };
        (recording, finish)
    }

    /// Takes back what a job changed, or only what it changed at or below `path`. With `to`, it
    /// writes the earlier content of `path` to that new file instead.
    pub fn undo_job(&self, job: &str, path: Option<&str>, to: Option<&str>) -> Result<JobUndo> {
        let no_such_job = |_| {
            Error::new(
                Kind::NotFound,
                format!("there is no job {job:?}. {UNTOUCHED}"),
            )
        };
        let id = job
            .trim_start_matches("log:")
            .parse()
            .map_err(no_such_job)?;
        let copy = path
            .zip(to)
            .map(|(path, to)| self.check_copy(path, to))
            .transpose()?;
        let path = path.map(|path| self.path_by_name(path)).transpose()?;
        let scope = match (&path, &copy) {
            (Some(path), Some(to)) => Scope::Copy { path, to },
            (Some(path), None) => Scope::Path(path),
            (None, _) if to.is_some() => {
                return Err(Error::bad_params(format!("give path with to. {UNTOUCHED}")));
            }
            (None, _) => Scope::All,
        };
        self.restore(Source::Job(id), scope)
    }

    pub(crate) fn restore(&self, source: Source, scope: Scope) -> Result<JobUndo> {
        let editor = self.editor()?;
        let undoes = match source {
            Source::Transaction(id) => Some(id),
            Source::Job(_) => None,
        };
        let new_transaction = || {
            editor
                .add_external(&self.caller.id, undoes)
                .map_err(io::Error::other)
        };
        match self
            .workspace
            .checkpoints
            .restore(source, scope, new_transaction)
        {
            Ok(restored) => Ok(JobUndo { source, restored }),
            Err(error) => Err(self.explain_restore(source, error)),
        }
    }

    pub(crate) fn editor(&self) -> Result<&Editor> {
        self.workspace.editor.as_ref().map_err(Clone::clone)
    }

    /// Makes a caller's path start at the root. It may be denied, and no link in it is followed.
    fn path_by_name(&self, named: &str) -> Result<RelPath> {
        let mut path = PathBuf::new();
        for part in self
            .root()
            .join(self.folder().as_path())
            .join(RelPath::parse(named).as_path())
            .components()
        {
            match part {
                Component::ParentDir => drop(path.pop()),
                other => path.push(other),
            }
        }
        let outside = |_| {
            Error::new(
                Kind::OutsideRoot,
                format!("{named} is outside the project. {UNTOUCHED}"),
            )
        };
        path.strip_prefix(self.root())
            .map(RelPath::from_path)
            .map_err(outside)
    }

    /// A copy must not reveal a denied file, nor create one that an edit could not. Returns its path.
    fn check_copy(&self, path: &str, to: &str) -> Result<RelPath> {
        self.resolve(path)?;
        self.resolve(to)?;
        let (to, protection) = (self.path_by_name(to)?, self.policy().edit_protection());
        match protection
            .reason(to.as_path())
            .or_else(|| protection.reason_for_content(to.as_path(), b"\0"))
        {
            Some(reason) => Err(Error::new(
                Kind::Denied,
                format!("{} is protected: {reason}. {UNTOUCHED}", self.show(&to)),
            )),
            None => Ok(to),
        }
    }

    fn explain_restore(&self, source: Source, error: checkpoint::Error) -> Error {
        use checkpoint::Error as E;
        let what = match source {
            Source::Job(id) => format!("job {}", self.show_id(id)),
            Source::Transaction(id) => format!("transaction {}", self.show_id(id)),
        };
        let (root, days) = (self.show(&RelPath::default()), MAX_AGE.as_secs() / 86_400);
        let by_path = |all: &str| match source {
            Source::Job(_) => format!(
                ". Add path=FILE to=NEW_FILE to copy out a file's earlier content, or path={root} to restore {all}"
            ),
            Source::Transaction(_) => String::new(),
        };
        let (kind, cause, remedy) = match error {
            E::NoRecord => {
                let cause = format!(
                    "it changed nothing that checkpoints cover, or its checkpoint is gone. They last {days} days, while there is space"
                );
                (Kind::NotFound, cause, String::new())
            }
            E::NotInRecord(path) => (
                Kind::NotFound,
                format!("it did not change {}", self.show(&path)),
                String::new(),
            ),
            E::NoContent(path) => (
                Kind::NotFound,
                format!("no earlier content of {} is kept", self.show(&path)),
                String::new(),
            ),
            E::StillRunning => (
                Kind::Conflict,
                error.to_string(),
                ". Wait for it, or kill it".into(),
            ),
            E::UnknownAuthor(paths) => {
                let names = match paths.is_empty() {
                    true => "git's data or a folder".into(),
                    false => abridged_list(paths.iter().map(|it| self.show(it)), MAX_NAMED),
                };
                let cause =
                    format!("it outlasted its call, so someone else may have changed {names}");
                (Kind::Conflict, cause, by_path("all, or path=FILE for one"))
            }
            E::ChangedSince(conflicts) => {
                let (cause, details) = self.describe_conflicts(&conflicts);
                (Kind::Conflict, cause, by_path("the rest") + &details)
            }
            E::Locked(path) => (
                Kind::Conflict,
                format!("git holds {}", self.show(&path)),
                ". Try again when git has finished".into(),
            ),
            E::Write(path, cause) => (
                Kind::Io,
                format!("cannot write {}: {cause}", self.show(&path)),
                String::new(),
            ),
            E::Store(_) => (Kind::Io, error.to_string(), String::new()),
            E::RollbackFailed(..) => {
                return Error::new(
                    Kind::Io,
                    format!("cannot undo {what}: {error}. Remove the cause, and undo again"),
                );
            }
        };
        Error::new(
            kind,
            format!("cannot undo {what}: {cause}. {UNTOUCHED}{remedy}"),
        )
    }

    /// Returns a clause that names what has changed again, and lines that show how.
    pub fn describe_conflicts(&self, conflicts: &[Conflict]) -> (String, String) {
        let name = |conflict: &Conflict| match conflict {
            Conflict::File {
                path, exists: true, ..
            } => self.show(path),
            Conflict::File { path, .. } => format!("{} (deleted)", self.show(path)),
            Conflict::Ref {
                name,
                earlier: Some(value),
            } => format!("{name} (was {value})"),
            Conflict::Ref { name, .. } => name.clone(),
            Conflict::Index(paths) if paths.is_empty() => "git's index".into(),
            Conflict::Index(paths) => format!(
                "what is staged for {}",
                abridged_list(paths.iter().map(RelPath::to_string), MAX_DESCRIBED)
            ),
        };
        let how = |conflict: &Conflict| {
            let Conflict::File {
                path,
                versions: Some(versions),
                ..
            } = conflict
            else {
                return None;
            };
            let is_text = versions
                .iter()
                .all(|bytes| !decode(bytes).text.contains('\0'));
            let [then, now] = (is_text && !self.vfs.is_denied(path))
                .then(|| versions.each_ref().map(|it| decode(it).text))?;
            let [then, now] = [&then, &now].map(|text| LineIndex::new(text));
            Some(format!(
                "\n{}:{}",
                self.show(path),
                then.excerpt_of_changes(&now)
            ))
        };
        let verb = if conflicts.len() == 1 { "has" } else { "have" };
        let clause = format!(
            "{} {verb} changed since",
            abridged_list(conflicts.iter().map(name), MAX_NAMED)
        );
        (
            clause,
            conflicts
                .iter()
                .filter_map(how)
                .take(MAX_DESCRIBED)
                .collect(),
        )
    }
}
