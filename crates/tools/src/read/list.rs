//! The targets that give a list of paths: globs and `changes:`.

use protocol::OmissionReason;
use vfs::{ChangeKind, Location, RelPath};
use workspace::text::count;
use workspace::{Request, Result};

use super::reader::{LIST_NOTICE_BYTES, Reader};
use crate::memory::PathList;
use crate::omissions;

/// Also returns the bytes of the files together.
pub(super) fn paths(request: &Request, glob: &str) -> Result<(PathList, u64)> {
    let (folder, relative) = split_glob(request, glob)?;
    let scope = request.list(folder.as_ref(), &[relative])?;
    let rows: Vec<_> = scope.files().map(|(path, _)| request.show(path)).collect();
    let mut header = format!("==> {glob} ({}", count(rows.len(), "path"));
    if rows.is_empty() {
        header += "; ignored files count only under a folder that the glob names";
    }
    if scope.denied > 0 {
        header += &format!("; {} denied", scope.denied);
    }
    let list = PathList {
        header: header + &omissions::suffix(&request.omitted_from(&scope)) + ")",
        rows,
        next_cursor: None,
    };
    Ok((list, scope.files().map(|(_, stamp)| stamp.size).sum()))
}

pub(super) fn changes(reader: &Reader) -> Result<PathList> {
    let Reader {
        request,
        memory,
        arguments,
        ..
    } = reader;
    let is_later_page = reader.skip() > 0 || arguments.offset.is_some();
    if let Some(list) = memory
        .unfinished_changes
        .lock()
        .take()
        .filter(|_| is_later_page)
    {
        return Ok(list);
    }
    let since = *memory.changes.lock();
    let changes = request.changes(since)?;
    let row =
        |(path, kind): &(RelPath, ChangeKind)| format!("{} {}", kind.name(), request.show(path));
    let rows = Vec::from_iter(changes.files.iter().map(row));
    let summary = if changes.omitted.count(OmissionReason::LostChanges) > 0 {
        "unknown, since the record of what you last saw was lost. It starts again now; \
         git status shows what is uncommitted"
            .to_owned()
    } else if rows.is_empty() {
        omissions::claim("none since you last asked, or connected", &changes.omitted)
    } else {
        let (files, omitted) = (
            count(rows.len(), "file"),
            omissions::suffix(&changes.omitted),
        );
        format!("{files} since you last asked, or connected{omitted}")
    };
    Ok(PathList {
        header: format!("==> changes: {summary}"),
        rows,
        next_cursor: Some(changes.cursor),
    })
}

pub(super) fn want(list: &PathList) -> usize {
    let lines = list.rows.iter().chain([&list.header]);
    lines.map(|line| line.len() + 1).sum::<usize>() + LIST_NOTICE_BYTES + 1
}

pub(super) fn render(reader: &Reader, list: &PathList, budget: usize) -> String {
    let mut text = format!("{}\n", list.header);
    let is_at_end = reader.push_page(&mut text, &list.rows, budget);
    match list.next_cursor {
        Some(cursor) if is_at_end => *reader.memory.changes.lock() = Some(cursor),
        Some(_) => *reader.memory.unfinished_changes.lock() = Some(list.clone()),
        None => {}
    }
    text
}

/// Returns the folder that a glob starts in, which may be an ignored one, and the glob from the
/// root. Outside the root, the glob starts at that folder.
pub(crate) fn split_glob(request: &Request, glob: &str) -> Result<(Option<Location>, String)> {
    split_glob_with(request, glob, |folder| request.locate(folder))
}

/// Works as [`split_glob`] does. `find` resolves the folder, and says whether it must exist.
pub(super) fn split_glob_with(
    request: &Request,
    glob: &str,
    find: impl FnOnce(&str) -> Result<Location>,
) -> Result<(Option<Location>, String)> {
    let literal = &glob[..glob.find(['*', '?', '[', '{']).unwrap_or(glob.len())];
    let Some((folder, _)) = literal
        .rsplit_once('/')
        .filter(|(folder, _)| !folder.is_empty())
    else {
        return Ok((request.own_folder()?, request.rooted_glob(glob)));
    };
    let location = find(folder)?;
    let from_root = location
        .real
        .strip_prefix(request.root())
        .map(RelPath::from_path)
        .unwrap_or_default();
    let rest = glob[folder.len()..].trim_start_matches('/');
    Ok((
        Some(location),
        format!("/{}{rest}", from_root.with_slash().as_glob()),
    ))
}
