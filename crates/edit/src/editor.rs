//! The entry points: edit, patch, undo, and recovery after a crash.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use vfs::text::decode;
use vfs::{Location, RelPath, Version, Vfs};

use crate::draft::Draft;
use crate::error::Message;
use crate::plan::Plan;
use crate::store::{self, Change, History, Node, Record, Tree, same_content};
use crate::{
    Action, Context, EditedFile, Error, Item, Lines, Outcome, Result, excerpt_of_changes, items,
    patch,
};

/// The one writer of a root. Calls from many threads take turns.
pub struct Editor {
    tree: Tree,
    history: Mutex<History>,
    closed: AtomicBool,
}

/// Who asks, and on what condition.
pub struct Call<'a> {
    pub vfs: &'a Vfs,
    /// Kept with the transaction, for this caller's later undo.
    pub caller: &'a str,
    /// Paths, each with the version that it must still have.
    pub expected: &'a [(String, String)],
    pub context: &'a dyn Context,
}

impl Editor {
    /// Keeps its undo data in `store`, and takes back any transaction that a crash interrupted.
    /// Should that fail, each edit tries again and is refused until it works.
    pub fn open(root: &Path, store: &Path) -> Result<Editor> {
        let editor = Editor {
            tree: Tree::new(root),
            history: Mutex::new(History::open(store)?),
            closed: AtomicBool::new(false),
        };
        if let Err(error) = editor.recover(&mut editor.history.lock()) {
            tracing::error!("an interrupted edit could not be taken back: {error}");
        }
        Ok(editor)
    }

    /// Waits for the transaction that is being written, and lets no other begin.
    pub fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        drop(self.history.lock());
    }

    pub fn edit(&self, call: &Call, items: &[Item]) -> Result<Outcome> {
        if items.is_empty() {
            return Err(Error::BadRequest("`edits` is empty".into()));
        }
        self.transact(call, |plan| items::plan(plan, items, call.context))
    }

    pub fn apply_patch(&self, call: &Call, patch: &str) -> Result<Outcome> {
        self.transact(call, |plan| patch::plan(plan, patch, call.context))
    }

    /// The newest edit that has not been undone, by `caller` or by anyone.
    pub fn last_edit(&self, caller: Option<&str>) -> Option<u64> {
        self.history.lock().last_edit(caller)
    }

    /// Reverses a transaction with a new one, unless one of its files has changed since.
    pub fn undo(&self, vfs: &Vfs, caller: &str, transaction: u64) -> Result<Outcome> {
        let mut history = self.history.lock();
        self.recover(&mut history)?;
        let record = history.load(transaction)?;
        let mut plan = Plan::new(vfs, &self.tree);
        for change in &record.changes {
            let file = plan.load(Location {
                path: change.path.clone(),
                real: vfs.root().join(change.path.as_path()),
            })?;
            let draft = plan.draft(file);
            if !same_content(&draft.change.before, &change.after) {
                let how = describe_change(&change.after, &draft.change.before);
                return Err(Error::Conflict(Message::naming(
                    format!("cannot undo transaction {transaction}: "),
                    &change.path,
                    format!(" has changed since{how}"),
                )));
            }
            draft.put(restored(change, &draft.change.before));
            let moved_to = record
                .changes
                .iter()
                .find(|other| other.moved_from.as_ref() == Some(&change.path));
            draft.change.moved_from = moved_to.map(|other| other.path.clone());
        }
        let outcome = self.write(vfs, &mut history, plan.finish()?, caller, Some(transaction))?;
        self.tree.remove_empty_folders(&record.new_folders);
        Ok(outcome)
    }

    fn transact(&self, call: &Call, fill: impl FnOnce(&mut Plan) -> Result<()>) -> Result<Outcome> {
        let mut history = self.history.lock();
        self.recover(&mut history)?;
        let mut plan = Plan::new(call.vfs, &self.tree);
        for (path, version) in call.expected {
            let file = plan.content(path)?;
            check_version(&history, plan.draft(file), version)?;
        }
        fill(&mut plan)?;
        self.write(call.vfs, &mut history, plan.finish()?, call.caller, None)
    }

    fn write(
        &self,
        vfs: &Vfs,
        history: &mut History,
        drafts: Vec<Draft>,
        caller: &str,
        undoes: Option<u64>,
    ) -> Result<Outcome> {
        let mut files: Vec<_> = drafts
            .iter()
            .filter_map(|draft| report(draft, &drafts))
            .collect();
        files.sort_by(|a, b| a.location.path.cmp(&b.location.path));
        let changes: Vec<Change> = drafts
            .into_iter()
            .map(|draft| draft.change)
            .filter(|change| change.before != change.after)
            .collect();
        if changes.is_empty() && undoes.is_none() {
            return Ok(Outcome {
                transaction: None,
                undid: None,
                files,
            });
        }
        if self.closed.load(Ordering::SeqCst) {
            return Err(Error::Closed);
        }
        let created = changes.iter().filter(|change| change.before.is_none());
        let mut new_folders: Vec<RelPath> = created
            .flat_map(|change| self.tree.missing_folders(&change.path))
            .collect();
        let mut listed = HashSet::new();
        new_folders.retain(|folder| listed.insert(folder.clone()));
        if let Some(clash) = changes.iter().find(|change| listed.contains(&change.path)) {
            return Err(Error::BadRequest(Message::naming(
                "this call makes ",
                &clash.path,
                " both a file and a folder",
            )));
        }
        let record = Record {
            id: history.next_id(),
            caller: caller.into(),
            undoes,
            changes,
            new_folders,
        };
        let in_place = record.changes.iter().any(|change| change.in_place);
        let _no_reader_sees_half = in_place.then(|| vfs.contents().exclude_readers());
        store::commit(&self.tree, history, &record)?;
        Ok(Outcome {
            transaction: Some(record.id),
            undid: undoes,
            files,
        })
    }

    fn recover(&self, history: &mut History) -> Result<()> {
        while let Some((id, record)) = history.interrupted()? {
            match record
                .map(|record| store::roll_back(&self.tree, &record))
                .transpose()?
                .as_deref()
            {
                Some([]) => {
                    history.abandon(id)?;
                    tracing::warn!("took back transaction {id}, which was interrupted");
                }
                Some([path, ..]) => {
                    let kept = history.keep(id)?;
                    tracing::warn!(
                        "took back interrupted transaction {id}, but left {path}, which changed since; see {}",
                        kept.display()
                    );
                }
                None => {
                    let kept = history.keep(id)?;
                    tracing::error!(
                        "cannot take back interrupted transaction {id}: {} is damaged",
                        kept.display()
                    );
                }
            }
        }
        Ok(())
    }
}

/// What undoing `change` leaves. A mode that the change did not touch stays as it is now.
fn restored(change: &Change, current: &Option<Node>) -> Option<Node> {
    let mut node = change.before.clone();
    if let (Some(Node::File { mode, .. }), Some(after), Some(current)) =
        (&mut node, &change.after, current)
        && after.mode() == *mode
    {
        *mode = current.mode();
    }
    node
}

fn file_bytes(node: &Option<Node>) -> Option<&[u8]> {
    node.as_ref().filter(|node| node.is_file()).map(Node::bytes)
}

fn check_version(history: &History, draft: &Draft, expected: &str) -> Result<()> {
    /// How many transactions are searched for the expected content, to show what changed.
    const SEARCHED: usize = 32;
    let version =
        |node: &Option<Node>| file_bytes(node).map(|bytes| Version::of(bytes).to_string());
    let now = match version(&draft.change.before) {
        Some(current) if current == expected => return Ok(()),
        Some(current) => format!("is at version {current}"),
        None => "does not exist".into(),
    };
    let how = (history.ids().take(SEARCHED))
        .filter_map(|id| history.load(id).ok())
        .flat_map(|record| record.changes)
        .filter(|change| change.path == draft.change.path)
        .flat_map(|change| [change.after, change.before])
        .find(|node| version(node).as_deref() == Some(expected))
        .map(|then| describe_change(&then, &draft.change.before))
        .unwrap_or_default();
    Err(Error::Conflict(Message::naming(
        "",
        draft.path(),
        format!(" was expected at version {expected} but {now}; read it again{how}"),
    )))
}

/// The end of a message: how `then` became `now`.
fn describe_change(then: &Option<Node>, now: &Option<Node>) -> String {
    match (file_bytes(then).map(decode), file_bytes(now).map(decode)) {
        (Some(then), Some(now)) => match excerpt_of_changes(
            &Lines::new(&then.text).bodies(),
            &Lines::new(&now.text).bodies(),
            1,
        ) {
            excerpt if excerpt.is_empty() => ", in its line ends or encoding".into(),
            excerpt => format!(":{excerpt}"),
        },
        _ if now.is_none() => ": it was deleted".into(),
        _ if then.is_none() => ": it was created".into(),
        _ => String::new(),
    }
}

/// `None` for a path that the call only looked at.
fn report(draft: &Draft, all: &[Draft]) -> Option<EditedFile> {
    let Change {
        before,
        after,
        moved_from,
        ..
    } = &draft.change;
    let source = moved_from
        .as_ref()
        .and_then(|from| all.iter().find(|source| source.change.path == *from));
    let action = match (before, after, source) {
        _ if before == after => draft.text.as_ref().map(|_| Action::Unchanged)?,
        (_, None, _) => Action::Deleted,
        (_, _, Some(source)) => Action::MovedFrom(source.location.clone()),
        (None, _, None) => Action::Created,
        (Some(_), _, None) => Action::Modified,
    };
    let text = |node| file_bytes(node).map(|bytes| decode(bytes).text.into_owned());
    Some(EditedFile {
        location: draft.location.clone(),
        action,
        version: file_bytes(after).map(Version::of),
        before: text(source.map_or(before, |source| &source.change.before)),
        after: text(after),
        landed: draft
            .text
            .as_ref()
            .map(|text| text.landed_lines())
            .unwrap_or_default(),
        inexact: draft.text.as_ref().is_some_and(|text| text.inexact),
    })
}
