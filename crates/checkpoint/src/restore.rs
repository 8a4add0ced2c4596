//! Undoes a record as one transaction.
//!
//! The steps reach the disk as the pending record, are written, and are committed by renaming that
//! record. A record that is found pending is rolled back.

use std::collections::BTreeMap;
use std::{fs, io};

use vfs::{RelPath, Vfs};

use crate::apply::Writer;
use crate::error::{Error, Result};
use crate::git_files::{GitFile, Role, is_git_data, role};
use crate::node::{Change, Node, file_of, is_folder, join, same_content};
use crate::objects::Salvage;
use crate::plan::{Left, Planner};
use crate::records::{Record, Source};
use crate::store::{Store, now_ms};

/// Selects what to restore.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Everything, or nothing if any of it has changed since.
    All,
    /// What lies at or below this path, and has not changed since. Its author need not be known.
    Path(&'a RelPath),
    /// A file's earlier content, written to a new file.
    Copy { path: &'a RelPath, to: &'a RelPath },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Recreated,
    Reverted,
    Removed,
}

#[derive(Debug, Default)]
pub struct Restored {
    /// There is no transaction if no file had to change.
    pub transaction: Option<u64>,
    pub files: Vec<(RelPath, Action)>,
    /// The names of the refs that were set or removed, and `index` and `objects` if they changed.
    pub git: Vec<String>,
    pub left: Left,
}

pub(crate) fn restore(
    store: &mut Store,
    vfs: &Vfs,
    source: Source,
    scope: Scope,
    new_transaction: impl FnOnce() -> io::Result<u64>,
) -> Result<Restored> {
    roll_back(store, vfs)?;
    if store
        .running
        .values()
        .any(|job| job.id.map(Source::Job) == Some(source))
    {
        return Err(Error::StillRunning);
    }
    let number = store.records.number_of(source).ok_or(Error::NoRecord)?;
    let record = store.load_record(number).ok_or(Error::NoRecord)?;
    store.sync(vfs, |_| false);
    let (steps, left) = plan(store, &record, scope)?;
    let is_wanted = |path: &RelPath| match scope {
        Scope::All => true,
        Scope::Path(folder) => path.is_within(folder),
        Scope::Copy { .. } => false,
    };
    let is_needed = |salvage: &Salvage| {
        let git_dir = salvage.origin.parent();
        let is_touched = record
            .pruned
            .iter()
            .any(|it| it == salvage.origin.as_bytes())
            || record.changes.iter().any(|it| it.path.is_within(&git_dir));
        salvage.number > number && is_touched && is_wanted(&salvage.origin)
    };
    let newest = store.next_number();
    let mut restored = describe(&steps, left);
    if store.objects.salvage.iter().any(is_needed) {
        restored.git.push("objects".into());
    }
    // A ref must never name an object that is missing.
    let objects = store.objects.put_back(&store.scanner.disk, is_needed);
    objects.map_err(|error| Error::Write(".git/objects".into(), error))?;
    if !steps.is_empty() {
        restored.transaction = Some(commit(store, vfs, &steps, new_transaction)?);
    }
    sync_own_changes(store, vfs, &steps);
    store
        .objects
        .drop_salvage(|it| is_needed(it) && it.number <= newest);
    remove_repositories(store, vfs, &steps);
    store.save();
    store.prune_if_due();
    Ok(restored)
}

fn plan(store: &mut Store, record: &Record, scope: Scope) -> Result<(Vec<Change>, Left)> {
    let objects = store.objects.all(&store.scanner.disk);
    let mut planner = Planner {
        scanner: &mut store.scanner,
        objects: objects.as_ref(),
        record,
        steps: BTreeMap::new(),
        left: Left::default(),
    };
    match scope {
        Scope::All if !record.is_author_known => {
            let files = record.changes.iter().filter(|it| {
                !is_git_data(&it.path) && !is_folder(&it.before) && !is_folder(&it.after)
            });
            return Err(Error::UnknownAuthor(
                files.map(|it| it.path.clone()).collect(),
            ));
        }
        Scope::All => planner.plan(|_| true)?,
        Scope::Path(path)
            if !path.is_root() && !record.changes.iter().any(|it| it.path.is_within(path)) =>
        {
            return Err(Error::NotInRecord(path.clone()));
        }
        Scope::Path(path) => planner.plan(|it| {
            it.path.is_within(path) || path.is_within(&it.path) && is_folder(&it.before)
        })?,
        Scope::Copy { path, to } => {
            let change = record
                .changes
                .iter()
                .find(|it| it.path == *path)
                .ok_or_else(|| Error::NotInRecord(path.clone()))?;
            let after = change
                .before
                .clone()
                .filter(|it| it.file().is_some() && it.is_kept());
            let after = Some(after.ok_or_else(|| Error::NoContent(path.clone()))?);
            if planner.scanner.probe(to).is_some() {
                return Err(Error::Write(
                    to.clone(),
                    io::ErrorKind::AlreadyExists.into(),
                ));
            }
            planner.steps.insert(
                to.clone(),
                Change {
                    path: to.clone(),
                    before: None,
                    after,
                },
            );
        }
    }
    let Planner { steps, left, .. } = planner;
    let is_refused = match scope {
        Scope::Path(path) => steps.is_empty() && !path.is_root(),
        _ => true,
    };
    if is_refused && !left.changed_since.is_empty() {
        return Err(Error::ChangedSince(left.changed_since));
    }
    for path in steps
        .keys()
        .filter(|path| matches!(role(path), Some(Role::Ref | Role::Index)))
    {
        let lock = RelPath::from_bytes([path.as_bytes(), b".lock"].concat());
        if store.scanner.disk.absolute(&lock).exists() {
            return Err(Error::Locked(lock));
        }
    }
    Ok((steps.into_values().collect(), left))
}

fn commit(
    store: &mut Store,
    vfs: &Vfs,
    steps: &[Change],
    new_transaction: impl FnOnce() -> io::Result<u64>,
) -> Result<u64> {
    let record = Record {
        started_ms: now_ms(),
        is_author_known: true,
        outer_git_dir: store.outer_git_dir(),
        pruned: Vec::new(),
        changes: steps.to_vec(),
    };
    store.records.begin(&record)?;
    let number = store.next_number();
    let result = write(store, steps)
        .map_err(|(path, error)| Error::Write(path, error))
        .and_then(|()| {
            let id = new_transaction()?;
            store.records.commit(number, Source::Transaction(id))?;
            Ok(id)
        });
    if result.is_err() {
        roll_back(store, vfs)?;
    }
    result
}

fn write(store: &Store, steps: &[Change]) -> std::result::Result<(), (RelPath, io::Error)> {
    let objects = store.objects.all(&store.scanner.disk);
    Writer {
        disk: &store.scanner.disk,
        blobs: &store.scanner.blobs,
        objects: objects.as_ref(),
    }
    .apply(steps)
}

/// Scans what a restore wrote, so that no running job is charged with it.
fn sync_own_changes(store: &mut Store, vfs: &Vfs, steps: &[Change]) {
    store.sync(vfs, |path| {
        steps.binary_search_by(|step| step.path.cmp(path)).is_ok()
    });
}

/// Takes back the part of an unfinished restore that was written. What has changed since stays.
pub(crate) fn roll_back(store: &mut Store, vfs: &Vfs) -> Result<()> {
    let Some(record) = store.records.pending() else {
        return Ok(());
    };
    tracing::warn!("rolling back an undo that did not finish");
    record
        .changes
        .iter()
        .flat_map(|it| store.scanner.disk.place(&it.path))
        .for_each(|place| place.discard_temp());
    sync_own_changes(store, vfs, &record.changes);
    let mut steps = Vec::new();
    for Change {
        path,
        before,
        after,
    } in &record.changes
    {
        let now = store.scanner.probe(path);
        let is_half_replaced = now.is_none() && is_folder(before) != is_folder(after);
        if now != *before && (same_content(&now, after) || is_half_replaced) {
            steps.push(Change {
                path: path.clone(),
                before: now,
                after: before.clone(),
            });
        }
    }
    write(store, &steps).map_err(|(path, error)| Error::RollbackFailed(path, error))?;
    sync_own_changes(store, vfs, &steps);
    Ok(fs::remove_file(store.records.pending_path())?)
}

/// Removes the objects of each repository that the job had created, and they are then salvaged.
fn remove_repositories(store: &mut Store, vfs: &Vfs, steps: &[Change]) {
    let is_removed = |path: &RelPath| {
        steps
            .iter()
            .any(|it| it.path == *path && it.after.is_none())
    };
    let mut is_any_removed = false;
    for Change { path: objects, .. } in steps
        .iter()
        .filter(|it| it.after.is_none() && role(&it.path) == Some(Role::Objects))
    {
        let (disk, git_dir) = (&store.scanner.disk, objects.parent());
        if is_removed(&join(&git_dir, "HEAD"))
            && !store.objects.lacks_files(objects)
            && disk.place(objects).is_ok()
        {
            let folder = if is_removed(&git_dir) {
                &git_dir
            } else {
                objects
            };
            is_any_removed |= fs::remove_dir_all(disk.absolute(folder)).is_ok();
        }
    }
    if is_any_removed {
        let folders = steps
            .iter()
            .rev()
            .filter(|it| it.after.is_none() && is_folder(&it.before));
        folders
            .flat_map(|it| store.scanner.disk.place(&it.path))
            .for_each(|place| drop(place.remove()));
        sync_own_changes(store, vfs, steps);
    }
}

fn describe(steps: &[Change], left: Left) -> Restored {
    let mut restored = Restored {
        left,
        ..Restored::default()
    };
    for Change {
        path,
        before,
        after,
    } in steps
    {
        let is_file = |node: &Option<Node>| node.is_some() && !is_folder(node);
        let action = match (is_file(before), is_file(after)) {
            (false, true) => Action::Recreated,
            (true, false) => Action::Removed,
            (true, true) => Action::Reverted,
            (false, false) => continue,
        };
        match GitFile::of(path) {
            None => restored.files.push((path.clone(), action)),
            Some(file) => match file.role() {
                Role::Ref if file.name.starts_with(b"refs/remotes/") => {
                    restored.git.push("refs/remotes/".into())
                }
                Role::Ref => restored
                    .git
                    .push(String::from_utf8_lossy(file.name).into_owned()),
                Role::StashLog => restored.git.push("refs/stash".into()),
                Role::Index if file_of(after).is_some() => restored.git.push("index".into()),
                _ => {}
            },
        }
    }
    restored.git.sort();
    restored.git.dedup();
    restored
}
