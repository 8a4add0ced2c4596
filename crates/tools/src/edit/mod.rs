//! The `edit` tool.

mod cells;
mod guard;
mod new_errors;
pub(crate) mod refactored;
mod reply;
mod result;
mod tests;

use edit::ReplaceGuard;
use protocol::methods::edit::EditItem;
use protocol::methods::mcp::ToolReply;
use protocol::tools::EditArguments;
use workspace::{Change, Error, Request, Result, Undo};

use self::guard::Guard;
use crate::checkpoints::undo_reply;
use crate::{Memory, instructions, line_marks};

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: EditArguments,
) -> Result<ToolReply> {
    let EditArguments {
        mut edits,
        patch,
        retry,
        undo,
        transaction,
        job,
        item,
    } = arguments;
    if let Some(job) = job.as_deref().filter(|it| !it.is_empty()) {
        let is_given = |text: &&str| !text.is_empty();
        let others = [
            patch.as_deref(),
            transaction.as_deref(),
            item.old.as_deref(),
            item.new.as_deref(),
        ];
        if !undo || item.delete || !edits.is_empty() || others.iter().flatten().any(is_given) {
            return Err(Error::bad_params(
                "job goes with undo=true, and at most path and to. Nothing was written",
            ));
        }
        let [path, to] = [&item.path, &item.to].map(|it| it.as_deref().filter(is_given));
        return Ok(undo_reply(request, &request.undo_job(job, path, to)?));
    }
    // A path beside `edits` is the path of every item that has none.
    for edit in edits
        .iter_mut()
        .filter(|it| it.path.as_deref().is_none_or(str::is_empty))
    {
        edit.path.clone_from(&item.path);
    }
    if item
        != (EditItem {
            path: item.path.clone(),
            ..EditItem::default()
        })
    {
        edits.push(item);
    }
    edits
        .iter_mut()
        .for_each(|it| line_marks::remove(request, it));
    if let Some(id) = retry.as_deref().filter(|it| !it.is_empty() && !undo) {
        edits = memory.failed_batches.lock().take(request, id, edits)?;
    }
    let patch = patch
        .as_deref()
        .filter(|it| !it.is_empty() || (edits.is_empty() && !undo));
    let change = match (&edits[..], patch, undo) {
        ([_, ..], None, false) => Some(Change::Items(&edits)),
        ([], Some(patch), false) => Some(Change::Patch(patch)),
        ([], None, true) => None,
        _ => {
            return Err(Error::bad_params(
                "give one of edits, patch and undo. Nothing was written",
            ));
        }
    };
    let guard = Guard::new(request, &memory.seen);
    let check: ReplaceGuard =
        &|file, text, part, lines, side| guard.check(file, text, part, lines, side);
    let (outcome, refactored) = match change {
        Some(change) => {
            match request.edit(change, &[], (!request.caller.command_line).then_some(check)) {
                Ok(edited) => edited,
                Err(failure) => {
                    return Err(memory.failed_batches.lock().keep(request, edits, failure));
                }
            }
        }
        None => match request.undo(transaction.as_deref())? {
            Undo::Edit(outcome) => (outcome, Default::default()),
            Undo::Job(undo) => return Ok(undo_reply(request, &undo)),
        },
    };
    let sound = request.follow_edits(&outcome.files);
    let tests = request.start_nearest_tests(&outcome.files);
    guard.follow(change, &outcome);
    let dropped = request.dropped_by(&edits, &outcome);
    // The lines of a rename say nothing that its author does not know.
    let only_renames = !edits.is_empty() && refactored.renames.len() == edits.len();
    let mut result = match only_renames {
        true => Default::default(),
        false => result::render(request, memory, &outcome),
    };
    for line in refactored::lines(request, &refactored) {
        result.end_line();
        result.text += &line;
    }
    let has_rename = !refactored.renames.is_empty();
    let check = match outcome.transaction {
        Some(_) => request.check_edit(&reply::listed_files(&outcome), &sound, has_rename),
        None => Default::default(),
    };
    let mut text = reply::render(
        request,
        &outcome,
        &guard.renumbered.borrow(),
        &dropped,
        &result,
        &check,
        only_renames,
    );
    let unapplied = (memory.failed_batches.lock()).forget_outdated(request, &edits, &outcome);
    if let Some(note) = unapplied {
        text.end_line();
        text.text += &note;
    }
    tests::append(request, tests, &mut text);
    let files = Vec::from_iter(outcome.files.iter().map(|file| file.location.path.clone()));
    instructions::append(request, memory, &files, &files, &mut text);
    let mut reply = ToolReply::from(text);
    reply.details.transaction = outcome.transaction.map(|id| request.show_id(id));
    reply.details.undid = outcome.undid.map(|id| request.show_id(id));
    Ok(reply)
}
