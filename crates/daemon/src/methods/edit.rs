//! `fs.edit`, `fs.apply_patch` and `fs.undo`.

use edit::{Action, Outcome};
use protocol::frame::MAX_PAYLOAD_BYTES;
use protocol::methods::code::Reference;
use protocol::methods::edit::{EditReply, EditedFile, FsApplyPatch, FsEdit, FsUndo, UndoParams};
use workspace::{Change, Error, JobUndo, Refactored, Request, Result, Undo};

use super::paging::within;
use crate::dispatch::Methods;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<FsEdit>(|request, params| {
            let expected = Vec::from_iter(params.expected);
            Ok(refactoring_reply(
                request,
                request.edit(Change::Items(&params.edits), &expected, None)?,
            ))
        })
        .add::<FsApplyPatch>(|request, params| {
            let expected = Vec::from_iter(params.expected);
            Ok(reply(
                request,
                request
                    .edit(Change::Patch(&params.patch), &expected, None)?
                    .0,
            ))
        })
        .add::<FsUndo>(undo);
}

fn undo(request: &Request, params: UndoParams) -> Result<EditReply> {
    let (path, to) = (params.path.as_deref(), params.to.as_deref());
    let undo = match (params.transaction.as_deref(), params.job.as_deref()) {
        (None, Some(job)) => Undo::Job(request.undo_job(job, path, to)?),
        (transaction, None) if path.or(to).is_none() => request.undo(transaction)?,
        _ => {
            return Err(Error::bad_params(
                "give transaction, or job with at most path and to. Nothing was written",
            ));
        }
    };
    Ok(match undo {
        Undo::Edit(outcome) => reply(request, outcome),
        Undo::Job(undo) => job_reply(request, undo),
    })
}

fn job_reply(request: &Request, JobUndo { source, restored }: JobUndo) -> EditReply {
    const MAX_FILES: usize = 10_000;
    let mut notes = tools::checkpoints::left_notes(request, &restored.left);
    let total = restored.files.len();
    notes.extend(
        (total > MAX_FILES).then(|| format!("note: `files` holds {MAX_FILES} of {total} files")),
    );
    let files = restored.files.iter().take(MAX_FILES).map(|(path, action)| {
        let kind = match action {
            checkpoint::Action::Recreated => "created",
            checkpoint::Action::Reverted => "modified",
            checkpoint::Action::Removed => "removed",
        };
        EditedFile {
            path: request.show(path),
            version: None,
            kind: kind.to_owned(),
            from: None,
            inexact: false,
        }
    });
    EditReply {
        transaction: restored.transaction.map(|id| request.show_id(id)),
        undid: match source {
            checkpoint::Source::Transaction(id) => Some(request.show_id(id)),
            checkpoint::Source::Job(_) => None,
        },
        files: files.collect(),
        git: restored.git,
        notes,
        unchanged: Vec::new(),
    }
}

fn refactoring_reply(request: &Request, (outcome, refactored): (Outcome, Refactored)) -> EditReply {
    let mentions = refactored.renames.iter().flat_map(|it| &it.leftovers);
    let lines = mentions
        .chain(&refactored.moved.broken)
        .map(|it| Reference {
            path: request.show(&it.path),
            line: it.line,
            text: it.text.clone(),
            within: it.cell.clone(),
        });
    EditReply {
        notes: tools::refactoring_notes(request, &refactored),
        unchanged: within(lines, usize::MAX, MAX_PAYLOAD_BYTES / 2).0,
        ..reply(request, outcome)
    }
}

fn reply(request: &Request, outcome: Outcome) -> EditReply {
    let files = outcome.files.into_iter().map(|file| {
        let (kind, from) = match file.action {
            Action::Created => ("created", None),
            Action::Modified => ("modified", None),
            Action::Unchanged => ("unchanged", None),
            Action::Deleted => ("removed", None),
            Action::MovedFrom(source) => ("moved", Some(request.show(&source.path))),
        };
        EditedFile {
            path: request.show(&file.location.path),
            version: file.version.map(|version| version.to_string()),
            kind: kind.to_owned(),
            from,
            inexact: file.inexact,
        }
    });
    EditReply {
        transaction: outcome.transaction.map(|id| request.show_id(id)),
        undid: outcome.undid.map(|id| request.show_id(id)),
        files: files.collect(),
        git: Vec::new(),
        notes: Vec::new(),
        unchanged: Vec::new(),
    }
}
