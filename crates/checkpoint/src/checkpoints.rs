//! The entry points: record a job, keep an edit out of it, and restore.
//!
//! Each holds a [`TruncationGuard`] while it may read git's packs, so that a truncated pack makes
//! its objects unreadable and does not end the process.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use vfs::watch::Backend;
use vfs::{RelPath, TruncationGuard, Vfs};

use crate::author::Author;
use crate::error::Result;
use crate::git_files::is_git_data;
use crate::limits::Limits;
use crate::loss::{Assessor, Losses};
use crate::node::{file_of, parents};
use crate::records::{self, Source};
use crate::restore::{self, Restored, Scope};
use crate::store::{RunningJob, Store, now_ms};

/// One root's checkpoints. Calls from many threads take turns.
pub struct Checkpoints {
    vfs: Vfs,
    folder: PathBuf,
    excluded: PathBuf,
    backend: Backend,
    limits: Limits,
    /// The store is read when it is first needed.
    store: Mutex<Option<Store>>,
}

/// What there is to say of a job that has ended.
#[derive(Debug, Default)]
pub struct Report {
    pub losses: Losses,
    /// This is false for a job that outlasted its call.
    pub is_author_known: bool,
    /// Says why a copy or the record could not be written.
    pub failure: Option<String>,
}

impl Checkpoints {
    /// Keeps its data in `folder`, and never scans `excluded`. An undo that a crash interrupted is
    /// rolled back now.
    pub fn open(
        vfs: Vfs,
        folder: PathBuf,
        excluded: PathBuf,
        backend: Backend,
        limits: Limits,
    ) -> Arc<Self> {
        let checkpoints = Self {
            vfs,
            folder,
            excluded,
            backend,
            limits,
            store: Mutex::default(),
        };
        if checkpoints
            .folder
            .join(records::FOLDER)
            .join(records::PENDING)
            .exists()
        {
            drop(checkpoints.store());
        }
        Arc::new(checkpoints)
    }

    /// Estimates the memory of the snapshot. It is 0 while a checkpoint is being taken.
    pub fn heap_bytes(&self) -> u64 {
        let store = self.store.try_lock();
        let entries = store
            .iter()
            .flat_map(|it| it.as_ref())
            .flat_map(|it| &it.scanner.snapshot.entries);
        let sizes =
            entries.map(|(path, entry)| size_of_val(path) + path.heap_bytes() + size_of_val(entry));
        sizes.sum::<usize>() as u64
    }

    fn store(&self) -> MappedMutexGuard<'_, Store> {
        let mut slot = self.store.lock();
        if slot
            .take_if(|it| it.running.is_empty() && it.scanner.snapshot.is_deleted())
            .is_some()
        {
            tracing::info!("the checkpoint store was deleted, and is made anew");
        }
        MutexGuard::map(slot, |slot| slot.get_or_insert_with(|| self.load()))
    }

    fn load(&self) -> Store {
        let _packs = TruncationGuard::enter();
        let mut store = Store::load(
            &self.vfs,
            &self.folder,
            &self.excluded,
            self.backend,
            self.limits,
        );
        if let Err(error) = restore::roll_back(&mut store, &self.vfs) {
            tracing::error!("an interrupted undo could not be rolled back: {error}");
        }
        if !store.running.is_empty() {
            tracing::info!("recording the jobs that the last daemon left running");
            store.sync(&self.vfs, |_| false);
            store.save();
            store.running.clear();
            store.save();
        }
        store
    }

    /// Takes a checkpoint for a command that is about to start. `git_dir` is the git directory
    /// outside the root that the command may write, if there is one.
    pub fn begin(self: &Arc<Self>, git_dir: Option<PathBuf>) -> Recording {
        let _packs = TruncationGuard::enter();
        let mut store = self.store();
        if let Some(dir) = git_dir {
            store.set_outer_git_dir(dir);
        }
        store.sync(&self.vfs, |_| false);
        store.scanner.check_against_indexes();
        if store.scanner.has_dirty_paths() {
            store.sync(&self.vfs, |_| false);
        }
        let job = RunningJob {
            started_ms: now_ms(),
            failure: store.save(),
            ..RunningJob::default()
        };
        let number = store.next_number();
        store.running.insert(number, job);
        Recording {
            checkpoints: self.clone(),
            number,
            started: OnceLock::new(),
        }
    }

    /// Runs an edit, and keeps the files that `written` finds in its result out of every job's record.
    pub fn exclude_edit<T>(
        &self,
        edit: impl FnOnce() -> T,
        written: impl FnOnce(&T) -> Vec<RelPath>,
    ) -> T {
        let mut slot = self.store.lock();
        let Some(store) = slot.as_mut().filter(|store| !store.running.is_empty()) else {
            return edit();
        };
        let _packs = TruncationGuard::enter();
        store.sync(&self.vfs, |_| false);
        let result = edit();
        let files = written(&result);
        let paths: HashSet<_> = files
            .iter()
            .flat_map(parents)
            .chain(files.iter().cloned())
            .collect();
        store.sync(&self.vfs, |path| paths.contains(path));
        store.save();
        result
    }

    /// Takes back what a job or an earlier restore changed. `new_transaction` gives the restore its id.
    pub fn restore(
        &self,
        source: Source,
        scope: Scope,
        new_transaction: impl FnOnce() -> io::Result<u64>,
    ) -> Result<Restored> {
        let _packs = TruncationGuard::enter();
        restore::restore(&mut self.store(), &self.vfs, source, scope, new_transaction)
    }

    /// Waits for the restore that is being written.
    pub fn wait_until_idle(&self) {
        drop(self.store.lock());
    }
}

/// Collects one job's changes. Dropping it before [`Recording::finish`] discards them.
pub struct Recording {
    checkpoints: Arc<Checkpoints>,
    number: u64,
    started: OnceLock<()>,
}

impl Recording {
    /// Names the job. [`Recording::finish`] waits for this, since a quick command may end first.
    pub fn set_job(&self, id: u64) {
        let mut store = self.checkpoints.store();
        // Ids start again when the logs are deleted.
        if let Some(stale) = store.records.number_of(Source::Job(id)) {
            store.records.remove(stale);
        }
        store
            .running
            .entry(self.number)
            .and_modify(|job| job.id = Some(id));
        store.save();
        let _ = self.started.set(());
    }

    /// Notes that the call has returned while the job goes on.
    pub fn outlast_call(&self) {
        self.checkpoints
            .store()
            .running
            .entry(self.number)
            .and_modify(|job| job.outlasted_its_call = true);
    }

    /// Whether the call that started the job is still waiting, so that every change counts as the job's.
    pub fn is_within_call(&self) -> bool {
        let store = self.checkpoints.store();
        store
            .running
            .get(&self.number)
            .is_none_or(|job| !job.outlasted_its_call)
    }

    /// Returns those of `written` that have the content and the mode that they had at the job's start.
    pub fn unchanged(&self, written: &[RelPath]) -> HashSet<RelPath> {
        if written.is_empty() {
            return HashSet::new();
        }
        let mut store = self.checkpoints.store();
        store.sync(&self.checkpoints.vfs, |_| false);
        let is_unchanged = |path: &&RelPath| {
            let now = store.scanner.snapshot.node(path);
            let job = store.running.get(&self.number).filter(|_| now.is_some());
            job.is_some_and(|it| it.at_start.get(*path).is_none_or(|it| it.as_ref() == now))
        };
        written.iter().filter(is_unchanged).cloned().collect()
    }

    pub fn finish(&self, command: &str, is_denied: &dyn Fn(&RelPath) -> bool) -> Report {
        self.started.wait();
        let _packs = TruncationGuard::enter();
        let store = &mut *self.checkpoints.store();
        store.sync(&self.checkpoints.vfs, |_| false);
        let job = store.running.remove(&self.number).unwrap_or_default();
        let mut indexes = std::mem::take(&mut store.scanner.repositories);
        let mut losses = Assessor::new(&store.scanner, &mut indexes, &job.changes, command)
            .losses(&job.pruned, is_denied);
        indexes.end_scan();
        store.scanner.repositories = indexes;
        losses
            .not_kept
            .extend(job.incomplete.iter().map(RelPath::with_slash));
        note_author(store, &job, Author::of(command));
        let saved = store.save_job(self.number, &job, true);
        if saved.is_err() {
            losses.not_kept.append(&mut losses.work);
            losses.history.clear();
        }
        let failure = store
            .save()
            .or(job.failure)
            .or(saved.err().map(|it| it.to_string()));
        store.prune_if_due();
        Report {
            losses,
            is_author_known: !job.outlasted_its_call,
            failure,
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.started.get().is_none() {
            self.checkpoints.store().running.remove(&self.number);
        }
    }
}

fn note_author(store: &mut Store, job: &RunningJob, author: Author) {
    for (path, observed) in job.changes.iter().filter(|(path, _)| !is_git_data(path)) {
        let Some(file) = file_of(&observed.change.after) else {
            continue;
        };
        let is_rewritten = file_of(&observed.change.before).is_none_or(|old| old.id != file.id);
        if is_rewritten && store.scanner.snapshot.node(path) == observed.change.after.as_ref() {
            let is_creator = observed.change.before.is_none()
                || observed.author.is_some_and(|it| it.is_same_program(author));
            let author = if is_creator && !job.outlasted_its_call {
                author
            } else {
                author.as_editor()
            };
            store.scanner.snapshot.set_author(path, author);
        }
    }
}
