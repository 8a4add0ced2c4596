//! Words what a command destroyed, and what undoing it restored.

use checkpoint::{Action, Left, LostHistory, Report, Source};
use protocol::methods::mcp::ToolReply;
use vfs::RelPath;
use workspace::{Job, JobUndo, Request};

use crate::styled::Styled;

const MAX_NAMED: usize = 5;
const MAX_RESTORED: usize = 20;

fn list(items: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let more = items.len().saturating_sub(limit);
    let shown = Vec::from_iter(items.take(limit)).join(", ");
    if more == 0 {
        shown
    } else {
        format!("{shown} and {more} more")
    }
}

fn names(request: &Request, paths: &[RelPath], limit: usize) -> String {
    list(paths.iter().map(|path| request.show(path)), limit)
}

/// Returns the last lines of a job's reply. An ordinary command has none.
pub fn loss_notes(request: &Request, job: &Job) -> Vec<String> {
    let Some(Report {
        losses,
        is_author_known,
        failure,
    }) = job.outcome().map(|it| &it.side_effects.checkpoint)
    else {
        return Vec::new();
    };
    let mut notes = Vec::from_iter(failure.iter().map(|cause| {
        format!("warning: the checkpoint is incomplete, so undo may not restore everything: {cause}. Free some space under $MCP_CLI_HOME, or tell the user")
    }));
    if !losses.not_kept.is_empty() {
        notes.push(format!(
            "deleted or overwritten, with no copy kept: {}",
            names(request, &losses.not_kept, MAX_NAMED)
        ));
    }
    let history = losses.history.iter().map(|lost| match lost {
        LostHistory::Repository(git_dir) if git_dir.is_outside_root() => "git's history".to_owned(),
        LostHistory::Repository(git_dir) => format!("the history in {}", request.show(git_dir)),
        LostHistory::Branch(name) => format!("branch {name}"),
        LostHistory::Tag(name) => format!("tag {name}"),
        LostHistory::Commits(name) => format!("commits of {name}"),
        LostHistory::Stash => "a stash".to_owned(),
    });
    let parts = [
        (!losses.work.is_empty()).then(|| {
            format!(
                "overwrote or deleted uncommitted work in {}",
                names(request, &losses.work, MAX_NAMED)
            )
        }),
        (!losses.history.is_empty()).then(|| format!("removed {}", list(history, MAX_NAMED))),
    ];
    let (lost, id) = (
        Vec::from_iter(parts.into_iter().flatten()).join("; "),
        request.show_id(job.id()),
    );
    match (lost.is_empty(), is_author_known) {
        (true, _) => {}
        (false, true) => notes.push(format!("{lost}; to restore: edit undo=true job={id}")),
        (false, false) => notes.push(format!("this job, or someone else meanwhile, {lost}; to restore one, add path=FILE to: edit undo=true job={id}")),
    }
    notes
}

/// Says what an undo left as it was, and why.
pub fn left_notes(request: &Request, left: &Left) -> Vec<String> {
    let listed = |label: &str, paths: &[RelPath]| {
        (!paths.is_empty()).then(|| format!("{label}: {}", names(request, paths, MAX_RESTORED)))
    };
    let changed = (!left.changed_since.is_empty()).then(|| {
        format!(
            "not restored: {}",
            request.describe_conflicts(&left.changed_since).0
        )
    });
    let notes = [
        changed,
        listed("not restored, since no copy was kept", &left.not_kept),
        listed(
            "left in place, since their content is nowhere else",
            &left.only_copies,
        ),
    ];
    notes.into_iter().flatten().collect()
}

pub(crate) fn undo_reply(request: &Request, JobUndo { source, restored }: &JobUndo) -> ToolReply {
    let transaction = restored.transaction.map(|id| request.show_id(id));
    let (what, undid) = match *source {
        Source::Job(id) => (format!("job {}", request.show_id(id)), None),
        Source::Transaction(id) => (
            format!("transaction {}", request.show_id(id)),
            Some(request.show_id(id)),
        ),
    };
    let mut lines = vec![match &transaction {
        Some(id) => format!("undid {what}, as transaction {id}"),
        None if restored.git.is_empty() => "nothing changed".to_owned(),
        None => format!("undid {what}"),
    }];
    for (label, is_removed) in [("restored", false), ("deleted", true)] {
        let files = restored
            .files
            .iter()
            .filter(|(_, action)| (*action == Action::Removed) == is_removed);
        let files = Vec::from_iter(files.map(|(path, _)| path.clone()));
        lines.extend(
            (!files.is_empty())
                .then(|| format!("{label}: {}", names(request, &files, MAX_RESTORED))),
        );
    }
    if !restored.git.is_empty() {
        lines.push(format!(
            "reset in git: {}",
            list(restored.git.iter().cloned(), MAX_RESTORED)
        ));
    }
    lines.extend(left_notes(request, &restored.left));
    let mut reply = ToolReply::from(Styled::with_first_line(lines.join("\n")));
    (reply.details.transaction, reply.details.undid) = (transaction, undid);
    reply
}
