//! Carries out a transaction, or takes back what was done of one.
//!
//! 1. The record, with every file's earlier content, reaches the disk as pending.
//! 2. Each new content is written beside its file. A full disk shows here.
//! 3. Each file is checked for a change from outside, and replaced by rename.
//! 4. The record is renamed as done. This is the commit.
//!
//! A record found pending is rolled back.

use vfs::RelPath;

use super::{Change, History, Node, Record, Tree, same_content};
use crate::error::Message;
use crate::{Error, Result};

pub(crate) fn commit(tree: &Tree, history: &mut History, record: &Record) -> Result<()> {
    history.begin(record)?;
    let mut started = 0;
    let result = stage(tree, record)
        .and_then(|()| swap(tree, record, &mut started))
        .and_then(|()| history.finish(record));
    let Err(cause) = result else { return Ok(()) };
    match take_back(tree, record, started).and_then(|_| history.abandon(record.id)) {
        Ok(()) => Err(cause),
        Err(rollback) => Err(Error::Stranded {
            cause: cause.into(),
            rollback: rollback.into(),
        }),
    }
}

fn temp_name(record: &Record, index: usize) -> String {
    format!(".mcp-cli-{}-{index}.tmp", record.id)
}

fn stage(tree: &Tree, record: &Record) -> Result<()> {
    for folder in &record.new_folders {
        tree.make_folder(folder)
            .map_err(Error::io("create", folder))?;
    }
    for (index, change) in record.changes.iter().enumerate() {
        let Some(node) = change.after.as_ref().filter(|_| !change.in_place) else {
            continue;
        };
        let source = change
            .moved_from
            .as_ref()
            .and_then(|from| record.changes.iter().find(|source| source.path == *from));
        let intact = source.is_some_and(|source| source.before == change.after && !source.in_place);
        let like = source.map_or(&change.path, |source| &source.path);
        stage_one(
            tree,
            &change.path,
            &temp_name(record, index),
            node,
            like,
            intact,
        )
        .map_err(Error::io("write", &change.path))?;
    }
    Ok(())
}

/// `like` lends its attributes, or with `reuse` its very inode where the filesystem allows.
fn stage_one(
    tree: &Tree,
    path: &RelPath,
    temp: &str,
    node: &Node,
    like: &RelPath,
    reuse: bool,
) -> std::io::Result<()> {
    let (entry, like) = (tree.entry(path)?, tree.entry(like)?);
    entry.discard(temp)?;
    if reuse && entry.stage_link(temp, &like).is_ok() {
        return Ok(());
    }
    entry.stage(temp, node, &like)
}

/// The changes in the order they are made: removals last, so that a moved file always has a name.
fn in_order(record: &Record) -> Vec<(usize, &Change)> {
    let mut changes: Vec<_> = record.changes.iter().enumerate().collect();
    changes.sort_by_key(|(_, change)| change.after.is_none());
    changes
}

/// `started` counts the changes that may have reached the disk.
fn swap(tree: &Tree, record: &Record, started: &mut usize) -> Result<()> {
    for (index, change) in in_order(record) {
        let current = tree.read(&change.path)?.node;
        // Another name of the same file may have been rewritten a moment ago.
        let rewritten = || {
            record.changes.iter().any(|twin| {
                twin.in_place && twin.before == change.before && same_content(&twin.after, &current)
            })
        };
        if current != change.before && !rewritten() {
            return Err(Error::Conflict(Message::naming(
                "another program changed ",
                &change.path,
                " during the edit; send it again",
            )));
        }
        *started += 1;
        let done = tree
            .entry(&change.path)
            .and_then(|entry| match &change.after {
                None => entry.remove(),
                Some(node) if change.in_place => entry.rewrite(node),
                Some(_) => entry.replace_with(&temp_name(record, index)),
            });
        done.map_err(Error::io("write", &change.path))?;
    }
    tree.sync_folders_of(
        record
            .changes
            .iter()
            .map(|change| &change.path)
            .chain(&record.new_folders),
    );
    Ok(())
}

/// Takes back a transaction that a crash interrupted. Files that someone has
/// changed since are left alone, and returned.
pub(crate) fn roll_back(tree: &Tree, record: &Record) -> Result<Vec<RelPath>> {
    take_back(tree, record, record.changes.len())
}

fn take_back(tree: &Tree, record: &Record, started: usize) -> Result<Vec<RelPath>> {
    // First the staged files go, which frees the space to write in.
    for (index, change) in record.changes.iter().enumerate() {
        if let Ok(entry) = tree.entry(&change.path) {
            let _ = entry.discard(&temp_name(record, index));
        }
    }
    let mut changed_since = Vec::new();
    for &(index, change) in in_order(record)[..started].iter().rev() {
        let current = match tree.read(&change.path) {
            Ok(found) if found.node == change.before => continue,
            Ok(found) => Some(found.node),
            Err(Error::Io { source, .. }) if source.kind() == std::io::ErrorKind::NotADirectory => {
                None
            }
            Err(error @ Error::Io { .. }) => return Err(error),
            Err(_) => None,
        };
        if current.is_some_and(|current| is_our_work(change, &current)) {
            restore(tree, record, index).map_err(Error::io("put back", &change.path))?;
        } else {
            changed_since.push(change.path.clone());
        }
    }
    tree.remove_empty_folders(&record.new_folders);
    tree.sync_folders_of(record.changes.iter().map(|change| &change.path));
    Ok(changed_since)
}

/// Whether `current` is what the change wrote, or an interrupted rewrite between its two sides.
fn is_our_work(change: &Change, current: &Option<Node>) -> bool {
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

fn restore(tree: &Tree, record: &Record, index: usize) -> std::io::Result<()> {
    let change = &record.changes[index];
    let Some(before) = &change.before else {
        return tree.entry(&change.path)?.remove();
    };
    if change.in_place {
        return tree.entry(&change.path)?.rewrite(before);
    }
    tree.missing_folders(&change.path)
        .iter()
        .try_for_each(|folder| tree.make_folder(folder))?;
    let holds_it = |moved: &&Change| {
        moved.moved_from.as_ref() == Some(&change.path)
            && tree
                .read(&moved.path)
                .is_ok_and(|found| found.node == change.before)
    };
    let moved = record.changes.iter().find(holds_it);
    let temp = temp_name(record, index);
    stage_one(
        tree,
        &change.path,
        &temp,
        before,
        moved.map_or(&change.path, |moved| &moved.path),
        moved.is_some(),
    )?;
    tree.entry(&change.path)?.replace_with(&temp)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn rewritten_in_place(root: &std::path::Path, left_by_crash: &str) -> (Vec<RelPath>, String) {
        fs::write(root.join("a"), left_by_crash).unwrap();
        let file = |text: &str| {
            Some(Node::File {
                bytes: text.into(),
                mode: Some(0o644),
            })
        };
        let change = Change {
            path: "a".into(),
            before: file("old old"),
            after: file("new new new"),
            moved_from: None,
            in_place: true,
        };
        let record = Record {
            id: 1,
            caller: String::new(),
            undoes: None,
            changes: vec![change],
            new_folders: vec![],
        };
        (
            roll_back(&Tree::new(root), &record).unwrap(),
            fs::read_to_string(root.join("a")).unwrap(),
        )
    }

    #[test]
    fn a_torn_rewrite_is_mended_but_a_later_change_is_left() {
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
    fn a_change_from_outside_during_the_commit_takes_the_rest_back() {
        let (root, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let tree = Tree::new(root.path());
        let planned = |name: &str| {
            fs::write(root.path().join(name), "old").unwrap();
            let before = tree.read(&name.into()).unwrap().node;
            Change {
                path: name.into(),
                before,
                after: Some(Node::File {
                    bytes: b"new".into(),
                    mode: None,
                }),
                moved_from: None,
                in_place: false,
            }
        };
        let record = Record {
            id: 1,
            caller: String::new(),
            undoes: None,
            changes: vec![planned("a"), planned("b")],
            new_folders: vec![],
        };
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
