//! Adds the changes of a patch to a plan, file by file.

use super::{FilePatch, Operation, Reader, codex, hunks, unified};
use crate::deadline::Deadline;
use crate::items::write_whole;
use crate::limits::{MAX_FILE_HEADERS, check_count};
use crate::plan::Plan;
use crate::{EditContext, Error, Result};

pub(super) fn parse(patch: &str) -> Result<Vec<FilePatch<'_>>> {
    if patch.trim().is_empty() {
        return Err(Error::BadRequest("the patch is empty".into()));
    }
    let mut reader = Reader::new(patch);
    let files = match codex::recognises(&reader) {
        true => codex::parse(&mut reader)?,
        false => unified::parse(&mut reader)?,
    };
    if files.is_empty() {
        return Err(reader.error("it names no file; send a unified diff with `---` and `+++` lines, or `*** Begin Patch`"));
    }
    if files.len() > MAX_FILE_HEADERS {
        let problem = format!(
            "a patch may have {MAX_FILE_HEADERS} file headers; put all the hunks of a file under one"
        );
        return Err(Error::TooLarge(problem.into()));
    }
    check_count(files.iter().map(|it| it.hunks.len()).sum(), "hunks")?;
    Ok(files)
}

pub(crate) fn plan(
    plan: &mut Plan,
    patch: &str,
    context: &EditContext,
    deadline: &Deadline,
) -> Result<()> {
    for mut file in parse(patch)? {
        deadline.check()?;
        if file.starts_at_root {
            file.path = plan.name_from_root(&file.path);
            if let Operation::UpdateEither(other)
            | Operation::MoveTo(other)
            | Operation::CopyFrom(other) = &mut file.operation
            {
                *other = plan.name_from_root(other);
            }
        }
        plan_file(plan, &file, context, deadline)?;
    }
    Ok(())
}

fn plan_file(
    plan: &mut Plan,
    patch: &FilePatch,
    context: &EditContext,
    deadline: &Deadline,
) -> Result<()> {
    let path = &patch.path;
    let file = match &patch.operation {
        Operation::Create | Operation::Overwrite => {
            if matches!(patch.operation, Operation::Create) {
                plan.vacant_entry(path)?;
            }
            let draft = plan.content_draft(path)?;
            write_whole(draft, &hunks::new_text(&patch.hunks), context)?;
            patch.executable.inspect(|&it| draft.set_executable(it));
            return Ok(());
        }
        Operation::Delete => {
            let file = plan.existing_entry(path)?;
            let draft = plan.draft(file);
            if !patch.hunks.is_empty() {
                hunks::apply(draft, &patch.hunks, deadline)?;
                if !draft.text()?.string.is_empty() {
                    let rest = ", which holds more than the patch removes; read it again";
                    return Err(Error::conflict("the patch deletes ", draft.path(), rest));
                }
            }
            return plan.delete(path);
        }
        Operation::Update | Operation::MoveTo(_) => plan.content(path)?,
        Operation::UpdateEither(other) => match plan.content(path) {
            Ok(file) if plan.draft(file).exists() => file,
            _ => plan.content(other)?,
        },
        Operation::CopyFrom(source) => {
            let source = plan.existing_entry(source)?;
            let original = plan.draft(source).change.before.clone();
            let file = plan.vacant_entry(path)?;
            plan.draft(file).put(original);
            file
        }
    };
    let draft = plan.draft(file);
    if !draft.exists() {
        return Err(Error::Missing(draft.path().clone()));
    }
    if !patch.hunks.is_empty() {
        hunks::apply(draft, &patch.hunks, deadline)?;
    }
    patch.executable.inspect(|&it| draft.set_executable(it));
    match &patch.operation {
        Operation::MoveTo(to) => plan.rename(path, to),
        _ => Ok(()),
    }
}
