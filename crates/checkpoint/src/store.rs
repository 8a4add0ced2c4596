//! One project's snapshot, records and running jobs, and the limits on them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use vfs::watch::Backend;
use vfs::{RelPath, Vfs};

use crate::blobs::{Blobs, footprint};
use crate::disk::Disk;
use crate::git_files::{GitFile, OUTER_GIT_DIR};
use crate::limits::{Limits, MAX_AGE, SNAPSHOT_FILE};
use crate::node::{Change, Node, join};
use crate::objects::Objects;
use crate::records::{self, Record, Records, Source};
use crate::scanner::Scanner;
use crate::snapshot::{Observed, Snapshot};

/// What a job has changed so far.
#[derive(Default)]
pub(crate) struct RunningJob {
    /// The id is unknown until the command has started.
    pub id: Option<u64>,
    pub started_ms: u64,
    pub outlasted_its_call: bool,
    pub changes: BTreeMap<RelPath, Observed>,
    /// What each path that has changed since the job's start held then, whoever changed it.
    pub at_start: HashMap<RelPath, Option<Node>>,
    pub pruned: Vec<RelPath>,
    /// The object folders that were removed while not all of their files were kept.
    pub incomplete: Vec<RelPath>,
    pub failure: Option<String>,
    pub has_unsaved_changes: bool,
}

impl RunningJob {
    fn add(&mut self, observed: &Observed) {
        let Change {
            path,
            before,
            after,
        } = &observed.change;
        // If something else wrote the file in between, an undo goes back only to that.
        let earlier = self
            .changes
            .remove(path)
            .filter(|it| it.change.after == *before);
        let mut merged = earlier.unwrap_or_else(|| observed.clone());
        merged.change.after.clone_from(after);
        if merged.change.before != merged.change.after {
            self.changes.insert(path.clone(), merged);
        }
    }
}

pub(crate) struct Store {
    pub scanner: Scanner,
    pub objects: Objects,
    pub records: Records,
    /// The jobs are keyed by the numbers of their records.
    pub running: BTreeMap<u64, RunningJob>,
    limits: Limits,
    last_number: u64,
    /// The space that the last pruning left free.
    free_bytes: u64,
    /// The space that records and salvaged objects have taken since.
    added_bytes: u64,
    last_pruned_ms: u64,
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |it| it.as_millis() as u64)
}

impl Store {
    /// Reads the store. The jobs that a crash interrupted are left running, for the caller to end.
    pub fn load(
        vfs: &Vfs,
        folder: &Path,
        excluded: &Path,
        backend: Backend,
        limits: Limits,
    ) -> Self {
        let (blobs, records) = (
            Blobs::open(folder.join("blobs")),
            Records::open(folder.join(records::FOLDER)),
        );
        let (snapshot, interrupted, outer) = Snapshot::load(folder.join(SNAPSHOT_FILE), &blobs);
        let disk = Disk {
            root: vfs.root().to_owned(),
            outer_git_dir: outer.map(|it| OsString::from_vec(it).into()),
        };
        let objects = Objects::open(folder, limits.current_bytes);
        let running: BTreeMap<_, _> = interrupted
            .into_iter()
            .map(|(number, id)| {
                let record = records.load(number).unwrap_or_else(|| Record {
                    started_ms: now_ms(),
                    ..Record::default()
                });
                let observed = |change: Change| {
                    (
                        change.path.clone(),
                        Observed {
                            change,
                            was_ignored: false,
                            author: None,
                        },
                    )
                };
                let job = RunningJob {
                    id: Some(id),
                    started_ms: record.started_ms,
                    outlasted_its_call: true,
                    changes: record.changes.into_iter().map(observed).collect(),
                    pruned: record.pruned.iter().map(RelPath::from_bytes).collect(),
                    ..RunningJob::default()
                };
                (number, job)
            })
            .collect();
        let numbers = records
            .by_number
            .keys()
            .chain(running.keys())
            .chain(objects.salvage.iter().map(|it| &it.number));
        let last_number = numbers.max().copied().unwrap_or(0);
        let mut scanner = Scanner::new(disk, snapshot, blobs, limits, excluded.to_owned(), backend);
        scanner
            .dirty_objects
            .extend(objects.origins().map(|origin| (origin.clone(), None)));
        Self {
            scanner,
            objects,
            records,
            running,
            limits,
            last_number,
            free_bytes: 0,
            added_bytes: 0,
            last_pruned_ms: 0,
        }
    }

    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub fn outer_git_dir(&self) -> Option<Vec<u8>> {
        self.scanner
            .disk
            .outer_git_dir
            .as_ref()
            .map(|it| it.as_os_str().as_bytes().to_vec())
    }

    pub fn set_outer_git_dir(&mut self, dir: PathBuf) {
        if self.scanner.disk.outer_git_dir.as_ref() != Some(&dir) {
            self.scanner.disk.outer_git_dir = Some(dir);
            self.scanner.mark_dirty(RelPath::default());
        }
    }

    /// Scans, and charges the running jobs with each change that `is_foreign` does not claim.
    pub fn sync(&mut self, vfs: &Vfs, is_foreign: impl Fn(&RelPath) -> bool) {
        self.scanner.refresh(vfs);
        let mut changes = self.scanner.snapshot.take_changes();
        self.scanner.drop_skipped_folders();
        let pruned = self.sync_objects();
        if self.running.is_empty() {
            return;
        }
        for job in self.running.values_mut() {
            for Change { path, before, .. } in changes.iter().map(|it| &it.change) {
                let at_start = job.at_start.entry(path.clone());
                at_start.or_insert_with(|| before.clone());
            }
        }
        changes.retain(|it| !is_foreign(&it.change.path) && !self.is_other_worktrees(&it.change));
        // A command that is being waited for is a likelier author than a server.
        let is_any_in_call = self.running.values().any(|job| !job.outlasted_its_call);
        for job in self
            .running
            .values_mut()
            .filter(|job| !is_any_in_call || !job.outlasted_its_call)
        {
            changes.iter().for_each(|observed| job.add(observed));
            job.has_unsaved_changes |= !changes.is_empty() || !pruned.is_empty();
            job.pruned.extend(pruned.iter().cloned());
        }
    }

    /// Returns the object folders that lost objects.
    fn sync_objects(&mut self) -> Vec<RelPath> {
        let mut pruned = Vec::new();
        for (origin, only) in std::mem::take(&mut self.scanner.dirty_objects) {
            if self.objects.lacks_files(&origin) && !self.scanner.disk.absolute(&origin).exists() {
                self.running
                    .values_mut()
                    .for_each(|job| job.incomplete.push(origin.clone()));
            }
            let (gone, linked) =
                self.objects
                    .link_new_files(&self.scanner.disk, &origin, only.as_deref());
            let is_needed = !self.running.is_empty() || !self.records.by_number.is_empty();
            let number = (is_needed && !gone.is_empty()).then(|| self.next_number());
            let released = self
                .objects
                .release(&self.scanner.disk, &origin, &gone, number);
            if let Ok(true) = released {
                self.added_bytes += self.objects.salvage.last().map_or(0, |it| it.bytes);
                pruned.push(origin.clone());
            }
            if let Err(error) = linked.and(released) {
                self.scanner.failure = Some(error);
                self.scanner.dirty_objects.insert(origin, None);
            }
        }
        pruned
    }

    /// Returns whether a change is the work of someone in another worktree of the repository.
    fn is_other_worktrees(&self, change: &Change) -> bool {
        let own = self.scanner.repository_of(&".gitignore".into());
        let (Some(file), Some(own), Some(_)) = (GitFile::of(&change.path), own, &change.after)
        else {
            return false;
        };
        if file.common_dir() != own.common_dir
            || file.git_dir == own.git_dir && file.git_dir != own.common_dir
        {
            return false;
        }
        let name = file.name.strip_prefix(b"logs/").unwrap_or(file.name);
        if !name.starts_with(b"refs/") {
            let is_private =
                name == b"index" || name.ends_with(b"HEAD") || name == b"COMMIT_EDITMSG";
            return is_private && file.git_dir != own.git_dir && change.before.is_some();
        }
        // Git refuses to move a branch that is checked out elsewhere.
        let head = Node::Ref(format!("ref: {}", String::from_utf8_lossy(name)));
        let snapshot = &self.scanner.snapshot;
        let linked = snapshot
            .nodes_below(&join(&own.common_dir, "worktrees"))
            .map(|it| it.0);
        let mut others = linked
            .chain([&own.common_dir])
            .filter(|dir| **dir != own.git_dir);
        change.before.is_some()
            && others.any(|dir| snapshot.node(&join(dir, "HEAD")) == Some(&head))
    }

    /// Writes a job's record, unless it is empty.
    pub fn save_job(&mut self, number: u64, job: &RunningJob, has_ended: bool) -> io::Result<()> {
        let Some(id) = job
            .id
            .filter(|_| !job.changes.is_empty() || !job.pruned.is_empty())
        else {
            self.records.remove(number);
            return Ok(());
        };
        let record = Record {
            started_ms: job.started_ms,
            is_author_known: has_ended && !job.outlasted_its_call,
            outer_git_dir: self.outer_git_dir(),
            pruned: job.pruned.iter().map(|it| it.as_bytes().to_vec()).collect(),
            changes: job.changes.values().map(|it| it.change.clone()).collect(),
        };
        self.records.save(number, Source::Job(id), &record)?;
        self.added_bytes += footprint(self.records.size(number));
        Ok(())
    }

    /// Writes what a later daemon needs if this one is killed now. Returns why anything is not kept.
    pub fn save(&mut self) -> Option<String> {
        let mut running = std::mem::take(&mut self.running);
        let mut unsaved = running
            .iter_mut()
            .filter(|(_, job)| job.has_unsaved_changes && job.id.is_some());
        let saved = unsaved.try_for_each(|(number, job)| {
            self.save_job(*number, job, false)
                .map(|()| job.has_unsaved_changes = false)
        });
        let ids = running
            .iter()
            .filter_map(|(number, job)| Some((*number, job.id?)))
            .collect();
        self.running = running;
        let saved = saved.and(self.scanner.snapshot.save(ids, self.outer_git_dir()));
        let failure = self
            .scanner
            .failure
            .as_ref()
            .or(saved.as_ref().err())
            .map(io::Error::to_string);
        failure.inspect(|reason| tracing::warn!("a checkpoint is incomplete: {reason}"))
    }

    /// Loads a record, less what concerns a git directory that is no longer this project's.
    pub fn load_record(&self, number: u64) -> Option<Record> {
        let mut record = self.records.load(number)?;
        if record.outer_git_dir != self.outer_git_dir() {
            record
                .changes
                .retain(|it| !it.path.is_within(&OUTER_GIT_DIR.into()));
        }
        Some(record)
    }

    /// Drops the oldest records when a limit may have been passed, and the content that none needs.
    pub fn prune_if_due(&mut self) {
        const HOUR_MS: u64 = 3_600_000;
        let added = self.added_bytes + self.scanner.blobs.added_bytes;
        if added <= self.free_bytes
            && self.records.by_number.len() <= self.limits.records
            && now_ms() < self.last_pruned_ms + HOUR_MS
        {
            return;
        }
        let mut wanted = HashSet::new();
        let space_for = |nodes: &mut dyn Iterator<Item = &Node>, wanted: &mut HashSet<_>| -> u64 {
            nodes
                .filter_map(Node::stored)
                .filter(|file| wanted.insert(file.id))
                .map(|file| footprint(file.size))
                .sum()
        };
        let in_jobs = self
            .running
            .values()
            .flat_map(|job| job.changes.values())
            .flat_map(|it| [&it.change.before, &it.change.after]);
        let current = self.scanner.snapshot.entries.values().map(|it| &it.node);
        let mut used = space_for(&mut current.chain(in_jobs.flatten()), &mut wanted);
        let mut kept = wanted.clone();
        // One removed repository may pass the limit by itself, and took its space before too.
        let largest = self
            .objects
            .salvage
            .iter()
            .map(|it| it.bytes)
            .max()
            .unwrap_or(0);
        let salvaged = |number| {
            self.objects
                .salvage
                .iter()
                .filter(|it| it.number > number)
                .map(|it| it.bytes)
                .sum::<u64>()
                .saturating_sub(largest)
        };
        // Pruning a tenth more than it must makes the next pruning rare.
        let (max_bytes, max_records) = (
            self.limits.total_bytes / 10 * 9,
            self.limits.records - self.limits.records / 10,
        );
        let oldest_ms = now_ms().saturating_sub(MAX_AGE.as_millis() as u64);
        let (mut expired, mut total) = (Vec::new(), used);
        for (count, &number) in self.records.by_number.keys().rev().enumerate() {
            if self.running.contains_key(&number) {
                continue;
            }
            let record = expired.is_empty().then(|| {
                self.records.load(number).unwrap_or_else(|| Record {
                    started_ms: oldest_ms,
                    ..Record::default()
                })
            });
            let is_kept = record.is_some_and(|record| {
                let nodes = || {
                    record
                        .changes
                        .iter()
                        .flat_map(|it| [&it.before, &it.after])
                        .flatten()
                };
                used += space_for(&mut nodes(), &mut wanted) + footprint(self.records.size(number));
                let fits =
                    count == 0 || count < max_records && used + salvaged(number) <= max_bytes;
                let is_kept = fits && record.started_ms >= oldest_ms;
                if is_kept {
                    kept.extend(nodes().filter_map(Node::stored).map(|it| it.id));
                    total = used + salvaged(number);
                }
                is_kept
            });
            expired.extend((!is_kept).then_some(number));
        }
        expired
            .into_iter()
            .for_each(|number| self.records.remove(number));
        self.scanner.blobs.retain(&kept);
        let oldest = self
            .records
            .by_number
            .keys()
            .chain(self.running.keys())
            .min()
            .copied();
        self.objects
            .drop_salvage(|it| oldest.is_none_or(|oldest| it.number < oldest));
        // Content that nothing needs is also collected long before the limit is reached.
        self.free_bytes = self
            .limits
            .total_bytes
            .saturating_sub(total)
            .min(self.limits.total_bytes / 16);
        (self.added_bytes, self.last_pruned_ms) = (0, now_ms());
    }
}
