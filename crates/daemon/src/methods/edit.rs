//! `fs.edit`, `fs.apply_patch` and `fs.undo`.

use edit::{Action, Outcome};
use protocol::methods::edit::{EditReply, EditedFile, FsApplyPatch, FsEdit, FsUndo};
use workspace::{Change, Request};

use crate::dispatch::Methods;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<FsEdit>(|request, params| {
            let expected = Vec::from_iter(params.expected);
            Ok(reply(
                request,
                request.edit(Change::Items(&params.edits), &expected, None)?,
            ))
        })
        .add::<FsApplyPatch>(|request, params| {
            let expected = Vec::from_iter(params.expected);
            Ok(reply(
                request,
                request.edit(Change::Patch(&params.patch), &expected, None)?,
            ))
        })
        .add::<FsUndo>(|request, params| {
            Ok(reply(request, request.undo(params.transaction.as_deref())?))
        });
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
    }
}
