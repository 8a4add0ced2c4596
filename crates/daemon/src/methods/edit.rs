//! `fs.edit`, `fs.apply_patch` and `fs.undo`.

use protocol::methods::edit::{EditReply, EditedFile, FsApplyPatch, FsEdit, FsUndo};
use tools::edit::{Action, Guard, Outcome, Work, undo, write};

use crate::dispatch::Methods;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<FsEdit>(|call, params| {
            write(
                call,
                Work::Edits(&params.edits),
                Guard::Versions(params.expected),
            )
            .map(|written| reply(written.outcome))
        })
        .add::<FsApplyPatch>(|call, params| {
            write(
                call,
                Work::Patch(&params.patch),
                Guard::Versions(params.expected),
            )
            .map(|written| reply(written.outcome))
        })
        .add::<FsUndo>(|call, params| undo(call, params.transaction.as_deref()).map(reply));
}

fn reply(outcome: Outcome) -> EditReply {
    let files = outcome.files.into_iter().map(|file| {
        let (kind, from) = match file.action {
            Action::Created => ("created", None),
            Action::Modified => ("modified", None),
            Action::Unchanged => ("unchanged", None),
            Action::Deleted => ("removed", None),
            Action::MovedFrom(source) => ("moved", Some(source.path.to_string())),
        };
        EditedFile {
            path: file.location.path.to_string(),
            version: file.version.map(|version| version.to_string()),
            kind: kind.to_owned(),
            from,
            inexact: file.inexact,
        }
    });
    EditReply {
        transaction: outcome.transaction.map(|id| id.to_string()),
        undid: outcome.undid.map(|id| id.to_string()),
        files: files.collect(),
    }
}
