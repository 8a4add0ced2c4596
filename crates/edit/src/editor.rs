//! The entry points: edit, patch, undo, and recovery after a crash.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use secrets::Masker;
use vfs::text::decode;
use vfs::{RelPath, Version, Vfs};

use crate::deadline::Deadline;
use crate::draft::{Draft, Text};
use crate::limits::{LOCKED_PLAN_TIMEOUT, PLAN_TIMEOUT};
use crate::plan::{FileId, Plan};
use crate::store::{self, Change, History, Node, Record, RootFolder, same_content};
use crate::structure::{self, Structure};
use crate::text::lines::LineIndex;
use crate::{Action, EditContext, EditedFile, Error, Item, Outcome, Result, items, patch};

/// A call is planned this many times without the lock before it makes others wait.
const UNLOCKED_ATTEMPTS: usize = 3;

/// Makes all edits under one root. Calls from many threads are planned side by side, and take
/// turns to write.
pub struct Editor {
    root: RootFolder,
    history: Mutex<History>,
    closed: AtomicBool,
}

impl Editor {
    /// Opens an editor that keeps its undo data in `store`, and rolls back any transaction that a
    /// crash interrupted. If that fails, each edit tries again, and is refused until it works.
    pub fn open(root: &Path, store: &Path) -> Result<Editor> {
        let editor = Editor {
            root: RootFolder::new(root),
            history: Mutex::new(History::open(store)?),
            closed: AtomicBool::new(false),
        };
        if let Err(error) = editor.recover(&mut editor.history.lock()) {
            tracing::error!("an interrupted edit could not be rolled back: {error}");
        }
        Ok(editor)
    }

    /// Waits for the transaction that is being written, and lets no other begin.
    pub fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        drop(self.history.lock());
    }

    pub fn edit(&self, context: &EditContext, items: &[Item]) -> Result<Outcome> {
        self.edit_structured(context, None, items)
    }

    /// Works as [`Editor::edit`] does, but first offers the items to `structure`.
    pub fn edit_structured(
        &self,
        context: &EditContext,
        structure: Option<&dyn Structure>,
        items: &[Item],
    ) -> Result<Outcome> {
        if items.is_empty() {
            return Err(Error::BadRequest("`edits` is empty".into()));
        }
        self.transact(context, |plan, deadline| {
            let structured = structure.map(|it| structure::plan(plan, items, it, deadline));
            items::plan(
                plan,
                items,
                structured.unwrap_or_default(),
                context,
                deadline,
            )
        })
    }

    pub fn apply_patch(&self, context: &EditContext, patch: &str) -> Result<Outcome> {
        // The lines that quote a file are compared with its masked text.
        let masked = |line| match str::starts_with(line, '+') {
            true => line.into(),
            false => context.vfs.policy().masker.text(line),
        };
        let patch: String = patch.split_inclusive('\n').map(masked).collect();
        self.transact(context, |plan, deadline| {
            patch::plan(plan, &patch, context, deadline)
        })
    }

    /// Returns the newest edit that has not been undone, by `caller` or else by anyone.
    pub fn last_edit(&self, caller: Option<&str>) -> Option<u64> {
        self.history.lock().last_edit(caller)
    }

    /// Takes an id for a transaction whose undo data is kept elsewhere. Its record has no changes.
    pub fn add_external(&self, caller: &str, undoes: Option<u64>) -> Result<u64> {
        let mut history = self.history.lock();
        let record = Record {
            id: history.next_id(),
            caller: caller.into(),
            undoes,
            ..Record::default()
        };
        store::commit(&self.root, &mut history, &record).map(|()| record.id)
    }

    pub fn is_external(&self, transaction: u64) -> bool {
        let record = self.history.lock().load(transaction);
        record.is_ok_and(|record| record.changes.is_empty())
    }

    /// Reverses a transaction with a new one, unless one of its files has changed since.
    pub fn undo(&self, vfs: &Vfs, caller: &str, transaction: u64) -> Result<Outcome> {
        let mut history = self.history.lock();
        self.recover(&mut history)?;
        let record = history.load(transaction)?;
        let mut plan = Plan::new(vfs, &self.root);
        for change in &record.changes {
            let file = plan.load_recorded(&change.path)?;
            let draft = plan.draft(file);
            if !same_content(&draft.change.before, &change.after) {
                let how = describe_change(&change.after, draft);
                let before = format!("cannot undo transaction {transaction}: ");
                let after = format!(" has changed since{how}");
                return Err(Error::conflict(&before, &change.path, &after));
            }
            draft.put(restored(change, &draft.change.before));
            draft.change.moved_from = record.moves_from(change).next().map(|it| it.path.clone());
        }
        plan.finish()?;
        let outcome = self.write(
            vfs,
            &mut history,
            plan.take_drafts(),
            caller,
            Some(transaction),
        )?;
        self.root.remove_empty_folders(&record.new_folders);
        Ok(outcome)
    }

    /// Plans a call, and writes it unless its files changed meanwhile. Then it is planned again.
    fn transact(
        &self,
        context: &EditContext,
        fill: impl Fn(&mut Plan, &Deadline) -> Result<()>,
    ) -> Result<Outcome> {
        let make_plan = |timeout| {
            let mut plan = Plan::new(context.vfs, &self.root);
            let deadline = Deadline::new(context.cancel, timeout);
            let failure = match outdated_file(&mut plan, context.expected) {
                Ok(None) => (fill(&mut plan, &deadline).and_then(|()| plan.finish()))
                    .err()
                    .map(Failure::Other),
                Ok(Some((file, version))) => Some(Failure::Version(file, version)),
                Err(error) => Some(Failure::Other(error)),
            };
            (plan, failure)
        };
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut unlocked = (attempts <= UNLOCKED_ATTEMPTS).then(|| make_plan(PLAN_TIMEOUT));
            let outcome = (context.around_write)(&mut || {
                let mut history = self.history.lock();
                self.recover(&mut history)?;
                if context.cancel.is_cancelled() {
                    return Err(Error::Cancelled);
                }
                // Even a failure may come from seeing half of another transaction.
                let (mut plan, failure) = match unlocked.take() {
                    Some((_, Some(Failure::Other(error @ Error::Timeout(_))))) => {
                        return Err(error);
                    }
                    Some(planned) if planned.0.is_current() => planned,
                    Some(_) => return Ok(None),
                    None => make_plan(LOCKED_PLAN_TIMEOUT),
                };
                match failure {
                    Some(Failure::Other(error)) => Err(error),
                    Some(Failure::Version(file, expected)) => {
                        Err(version_conflict(&history, plan.draft(file), expected))
                    }
                    None => {
                        let (drafts, caller) = (plan.take_drafts(), context.caller);
                        (self.write(context.vfs, &mut history, drafts, caller, None)).map(Some)
                    }
                }
            })?;
            match outcome {
                Some(outcome) => return Ok(outcome),
                None => tracing::debug!("planning an edit again: one of its files has changed"),
            }
        }
    }

    fn write(
        &self,
        vfs: &Vfs,
        history: &mut History,
        drafts: Vec<Draft>,
        caller: &str,
        undoes: Option<u64>,
    ) -> Result<Outcome> {
        let mut files: Vec<_> = drafts.iter().filter_map(|it| report(it, &drafts)).collect();
        files.sort_by(|a, b| a.location.path.cmp(&b.location.path));
        let mut changes: Vec<Change> = drafts.into_iter().map(|draft| draft.change).collect();
        changes.retain(|change| change.before != change.after);
        let mut outcome = Outcome {
            transaction: None,
            undid: undoes,
            files,
        };
        if changes.is_empty() && undoes.is_none() {
            return Ok(outcome);
        }
        if self.closed.load(Ordering::SeqCst) {
            return Err(Error::Closed);
        }
        let created = changes.iter().filter(|change| change.before.is_none());
        let mut new_folders: Vec<RelPath> = created
            .flat_map(|change| self.root.missing_folders(&change.path))
            .collect();
        let mut listed = HashSet::new();
        new_folders.retain(|folder| listed.insert(folder.clone()));
        if let Some(clash) = changes.iter().find(|change| listed.contains(&change.path)) {
            let problem = " both a file and a folder";
            return Err(Error::bad_request("this call makes ", &clash.path, problem));
        }
        let record = Record {
            id: history.next_id(),
            caller: caller.into(),
            undoes,
            changes,
            new_folders,
        };
        let in_place = record.changes.iter().any(|change| change.in_place);
        let _readers_excluded = in_place.then(|| vfs.contents().exclude_readers());
        store::commit(&self.root, history, &record)?;
        outcome.transaction = Some(record.id);
        Ok(outcome)
    }

    fn recover(&self, history: &mut History) -> Result<()> {
        while let Some((id, record)) = history.interrupted()? {
            let Some(record) = record else {
                let kept = history.keep(id)?;
                tracing::error!(
                    "cannot roll back interrupted transaction {id}: {kept:?} is damaged"
                );
                continue;
            };
            if let Some(path) = store::roll_back(&self.root, &record)?.first() {
                let kept = history.keep(id)?;
                tracing::warn!(
                    "rolled back interrupted transaction {id}, but left {path}, which changed since; see {kept:?}"
                );
            } else {
                history.abandon(id)?;
                tracing::warn!("rolled back transaction {id}, which was interrupted");
            }
        }
        Ok(())
    }
}

/// Returns the entry that undoing `change` leaves. A mode that it did not change is kept as it is.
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

fn masked_text(node: &Option<Node>, masker: &Masker) -> Option<String> {
    let mut text = decode(file_bytes(node)?).text.into_owned();
    masker.mask_text(&mut text);
    Some(text)
}

enum Failure<'a> {
    /// The file is not at this expected version. Wording that needs the history, and so the lock.
    Version(FileId, &'a str),
    Other(Error),
}

fn version(node: &Option<Node>) -> Option<String> {
    file_bytes(node).map(|bytes| Version::of(bytes).to_string())
}

/// Returns the first file that is not at its expected version, and that version.
fn outdated_file<'a>(
    plan: &mut Plan,
    expected: &'a [(String, String)],
) -> Result<Option<(FileId, &'a str)>> {
    for (path, expected) in expected {
        let file = plan.content(path)?;
        if version(&plan.draft(file).change.before).as_ref() != Some(expected) {
            return Ok(Some((file, expected)));
        }
    }
    Ok(None)
}

fn version_conflict(history: &History, draft: &Draft, expected: &str) -> Error {
    /// This many transactions are searched for the expected content, to show what changed.
    const SEARCHED: usize = 32;
    let now = match version(&draft.change.before) {
        Some(current) => format!("is at version {current}"),
        None => "does not exist".into(),
    };
    let how = (history.ids().take(SEARCHED))
        .filter_map(|id| history.load(id).ok())
        .flat_map(|record| record.changes)
        .filter(|change| change.path == draft.change.path)
        .flat_map(|change| [change.after, change.before])
        .find(|node| version(node).as_deref() == Some(expected))
        .map(|then| describe_change(&then, draft))
        .unwrap_or_default();
    let problem = format!(" was expected at version {expected} but {now}; read it again{how}");
    Error::conflict("", draft.path(), &problem)
}

/// Returns the end of a message, which says how `then` became the file that is on disk.
fn describe_change(then: &Option<Node>, draft: &Draft) -> String {
    let now = &draft.change.before;
    match (
        masked_text(then, &draft.masker),
        masked_text(now, &draft.masker),
    ) {
        (Some(then), Some(now)) => {
            match LineIndex::new(&then).excerpt_of_changes(&LineIndex::new(&now)) {
                excerpt if excerpt.is_empty() => ", in its line ends or encoding".into(),
                excerpt => format!(":{excerpt}"),
            }
        }
        _ if now.is_none() => ": it was deleted".into(),
        _ if then.is_none() => ": it was created".into(),
        _ => String::new(),
    }
}

/// Describes what happened to a file. Returns `None` if the call only looked at it.
fn report(draft: &Draft, all: &[Draft]) -> Option<EditedFile> {
    let (before, after, text) = (&draft.change.before, &draft.change.after, &draft.text);
    let moved_from = draft.change.moved_from.as_ref();
    let source = moved_from.and_then(|from| all.iter().find(|it| it.change.path == *from));
    let action = match (before, after, source) {
        _ if before == after => text.as_ref().map(|_| Action::Unchanged)?,
        (_, None, _) => Action::Deleted,
        (_, _, Some(source)) => Action::MovedFrom(source.location.clone()),
        (None, _, None) => Action::Created,
        (Some(_), _, None) => Action::Modified,
    };
    let decoded = |node| masked_text(node, &draft.masker);
    Some(EditedFile {
        location: draft.location.clone(),
        action,
        version: file_bytes(after).map(Version::of),
        before: decoded(source.map_or(before, |source| &source.change.before)),
        after: decoded(after),
        changed_lines: text.iter().flat_map(Text::changed_lines).collect(),
        inexact: text.as_ref().is_some_and(|text| text.inexact),
    })
}
