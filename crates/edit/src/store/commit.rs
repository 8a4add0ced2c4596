//! Commits a transaction, or rolls back the part of it that was written.
//!
//! 1. The record, with every file's earlier content, reaches the disk as pending.
//! 2. Each new content is written beside its file. A full disk shows here.
//! 3. Each file is checked for a change from outside, and replaced by rename.
//! 4. The record is renamed as done. This is the commit.
//!
//! A record found pending is rolled back.

use std::collections::HashSet;

use policy::fold_path;
use vfs::RelPath;

use super::{Change, History, Node, Record, RootFolder, same_content};
use crate::{Error, Result};

pub(crate) fn commit(root: &RootFolder, history: &mut History, record: &Record) -> Result<()> {
    history.begin(record)?;
    let mut started = 0;
    let result = stage(root, record)
        .and_then(|()| swap(root, record, &mut started))
        .and_then(|()| history.finish(record));
    let Err(cause) = result else { return Ok(()) };
    // The errors of these steps name paths, and never quote a file.
    tracing::warn!("rolling back transaction {}: {cause}", record.id);
    match roll_back_started(root, record, started).and_then(|_| history.abandon(record.id)) {
        Ok(()) => Err(cause),
        Err(rollback) => Err(Error::RollbackFailed {
            cause: cause.into(),
            rollback: rollback.into(),
        }),
    }
}

fn temp_name(record: &Record, index: usize) -> String {
    format!(".mcp-cli-{}-{index}.tmp", record.id)
}

fn stage(root: &RootFolder, record: &Record) -> Result<()> {
    for folder in &record.new_folders {
        root.make_folder(folder)
            .map_err(Error::io("create", folder))?;
    }
    for (index, change) in record.changes.iter().enumerate() {
        let Some(node) = change.after.as_ref().filter(|_| !change.in_place) else {
            continue;
        };
        let moved_from = change.moved_from.as_ref();
        let source = moved_from.and_then(|from| record.changes.iter().find(|it| it.path == *from));
        let intact = source.is_some_and(|source| source.before == change.after && !source.in_place);
        let like = source.map_or(&change.path, |source| &source.path);
        let temp = temp_name(record, index);
        stage_one(root, &change.path, &temp, node, like, intact)
            .map_err(Error::io("write", &change.path))?;
    }
    Ok(())
}

/// Stages `node` with the attributes of `like`. With `reuse`, it tries a hard link to `like` first.
fn stage_one(
    root: &RootFolder,
    path: &RelPath,
    temp: &str,
    node: &Node,
    like: &RelPath,
    reuse: bool,
) -> std::io::Result<()> {
    let (entry, like) = (root.entry(path)?, root.entry(like)?);
    entry.discard(temp)?;
    if reuse {
        match entry.stage_link(temp, &like) {
            Ok(()) => return Ok(()),
            Err(error) => tracing::debug!("moving {path} by copy, since a link failed: {error}"),
        }
    }
    entry.stage(temp, node, &like)
}

/// Orders the changes with removals last, so that a moved file always has a name. A removal that
/// makes way for another spelling of its name comes first, since the two may be one entry.
fn in_order(record: &Record) -> Vec<(usize, &Change)> {
    let mut changes: Vec<_> = record.changes.iter().enumerate().collect();
    let folded = |change: &Change| fold_path(change.path.as_path());
    let created = record.changes.iter().filter(|it| it.before.is_none());
    let created: HashSet<_> = created.map(folded).collect();
    changes.sort_by_cached_key(|(_, change)| match change.after {
        None if created.contains(&folded(change)) => 0,
        Some(_) => 1,
        None => 2,
    });
    changes
}

/// `started` counts the changes that may have reached the disk.
fn swap(root: &RootFolder, record: &Record, started: &mut usize) -> Result<()> {
    for (index, change) in in_order(record) {
        let current = root.read(&change.path)?;
        // Another name of the same file may have been rewritten a moment ago.
        let rewritten = || {
            record.changes.iter().any(|twin| {
                twin.in_place && twin.before == change.before && same_content(&twin.after, &current)
            })
        };
        if current != change.before && !rewritten() {
            let rest = " during the edit; send it again";
            return Err(Error::conflict(
                "another program changed ",
                &change.path,
                rest,
            ));
        }
        *started += 1;
        let done = root
            .entry(&change.path)
            .and_then(|entry| match &change.after {
                None => entry.remove(),
                Some(node) if change.in_place => entry.rewrite(node),
                Some(_) => entry.replace_with(&temp_name(record, index)),
            });
        done.map_err(Error::io("write", &change.path))?;
    }
    let paths = record.changes.iter().map(|change| &change.path);
    root.sync_folders_of(paths.chain(&record.new_folders));
    Ok(())
}

/// Rolls back an interrupted transaction. Returns the files that it left because they changed
/// since.
pub(crate) fn roll_back(root: &RootFolder, record: &Record) -> Result<Vec<RelPath>> {
    roll_back_started(root, record, record.changes.len())
}

fn roll_back_started(root: &RootFolder, record: &Record, started: usize) -> Result<Vec<RelPath>> {
    // The staged files are removed first, which frees the space that restoring needs.
    for (index, change) in record.changes.iter().enumerate() {
        if let Ok(entry) = root.entry(&change.path) {
            let _ = entry.discard(&temp_name(record, index));
        }
    }
    let mut changed_since = Vec::new();
    for &(index, change) in in_order(record)[..started].iter().rev() {
        let current = match root.read(&change.path) {
            Ok(found) if found == change.before => continue,
            Ok(found) => Some(found),
            Err(Error::Io { source, .. }) if source.kind() == std::io::ErrorKind::NotADirectory => {
                None
            }
            Err(error @ Error::Io { .. }) => return Err(error),
            Err(_) => None,
        };
        if current.is_some_and(|current| was_written_by(change, &current)) {
            restore(root, record, index).map_err(Error::io("put back", &change.path))?;
        } else {
            changed_since.push(change.path.clone());
        }
    }
    root.remove_empty_folders(&record.new_folders);
    root.sync_folders_of(record.changes.iter().map(|change| &change.path));
    Ok(changed_since)
}

/// Returns whether `current` is what `change` wrote, or a partly written mix of its two sides.
fn was_written_by(change: &Change, current: &Option<Node>) -> bool {
    let (Some(before), Some(after), Some(current), true) =
        (&change.before, &change.after, current, change.in_place)
    else {
        return same_content(current, &change.after);
    };
    let (before, after, current) = (before.bytes(), after.bytes(), current.bytes());
    current.len() >= before.len().min(after.len())
        && current
            .iter()
            .enumerate()
            .all(|(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte))
}

fn restore(root: &RootFolder, record: &Record, index: usize) -> std::io::Result<()> {
    let change = &record.changes[index];
    let Some(before) = &change.before else {
        return root.entry(&change.path)?.remove();
    };
    if change.in_place {
        return root.entry(&change.path)?.rewrite(before);
    }
    root.missing_folders(&change.path)
        .iter()
        .try_for_each(|folder| root.make_folder(folder))?;
    let is_intact = |it: &&Change| root.read(&it.path).is_ok_and(|now| now == change.before);
    let moved = record.moves_from(change).find(is_intact);
    let like = moved.map_or(&change.path, |moved| &moved.path);
    let temp = temp_name(record, index);
    stage_one(root, &change.path, &temp, before, like, moved.is_some())?;
    root.entry(&change.path)?.replace_with(&temp)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn record_of(changes: Vec<Change>) -> Record {
        Record {
            id: 1,
            changes,
            ..Record::default()
        }
    }

    fn rewritten_in_place(root: &std::path::Path, left_by_crash: &str) -> (Vec<RelPath>, String) {
        fs::write(root.join("a"), left_by_crash).unwrap();
        let file = |text: &str| Some(Node::file(text, Some(0o644)));
        let change = Change {
            path: "a".into(),
            before: file("old old"),
            after: file("new new new"),
            moved_from: None,
            in_place: true,
        };
        let record = record_of(vec![change]);
        (
            roll_back(&RootFolder::new(root), &record).unwrap(),
            fs::read_to_string(root.join("a")).unwrap(),
        )
    }

    #[test]
    fn a_torn_rewrite_is_rolled_back_but_a_later_change_is_left() {
        let root = tempfile::tempdir().unwrap();
        for torn in ["new old", "new new n", "new new new"] {
            assert_eq!(
                rewritten_in_place(root.path(), torn),
                (vec![], "old old".into())
            );
        }
        assert_eq!(
            rewritten_in_place(root.path(), "my own work"),
            (vec!["a".into()], "my own work".into())
        );
    }

    #[test]
    fn a_change_from_outside_during_the_commit_rolls_the_rest_back() {
        let (root, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let tree = RootFolder::new(root.path());
        let planned = |name: &str| {
            fs::write(root.path().join(name), "old").unwrap();
            let before = tree.read(&name.into()).unwrap();
            Change {
                path: name.into(),
                before,
                after: Some(Node::file("new", None)),
                moved_from: None,
                in_place: false,
            }
        };
        let record = record_of(vec![planned("a"), planned("b")]);
        fs::write(root.path().join("b"), "theirs").unwrap();
        let result = commit(&tree, &mut History::open(store.path()).unwrap(), &record);
        assert!(matches!(result, Err(Error::Conflict(_))), "{result:?}");
        assert_eq!(
            ["a", "b"].map(|name| fs::read_to_string(root.path().join(name)).unwrap()),
            ["old", "theirs"]
        );
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
    }
}
