//! The compact status: conflicts first, and counts for crowded folders.

use std::collections::BTreeMap;

use git::{Entry, Status};
use protocol::tools::GitArguments;
use vfs::RelPath;
use workspace::text::count;
use workspace::{Request, Result};

use super::scope::GitScope;
use super::wording::{filter_notice, push_page, short, skipped_line};
use crate::budget::Page;

const DEFAULT_TOKENS: usize = 1500;
/// A longer list is folded, unless the caller raises `max`.
pub const DEFAULT_ROWS: usize = 40;
const BYTES_PER_ROW: usize = 40;

pub enum Row<'a> {
    File(&'a Entry),
    /// Several entries below a folder, all with the same two letters.
    Folder(RelPath, Vec<&'a Entry>),
}

impl Row<'_> {
    fn order(&self) -> (bool, bool, &RelPath) {
        let (entry, path) = match self {
            Self::File(entry) => (entry, &entry.path),
            Self::Folder(path, entries) => (&entries[0], path),
        };
        (!entry.is_conflict(), entry.is_untracked(), path)
    }
}

/// Lists what lies directly in `scope`, then opens folders, the smallest first, while `limit` rows allow.
pub fn compact<'a>(entries: &'a [Entry], scope: &RelPath, limit: usize) -> Vec<Row<'a>> {
    let mut rows = open(scope, entries.iter());
    let mut too_crowded = Vec::new();
    loop {
        let folders = rows.iter().enumerate().filter_map(|(at, row)| match row {
            Row::Folder(path, entries) => Some((at, path, entries)),
            Row::File(_) => None,
        });
        let Some((at, path, entries)) = folders.min_by_key(|(.., entries)| entries.len()) else {
            break;
        };
        let inside = open(path, entries.iter().copied());
        let folder = rows.swap_remove(at);
        if inside.len() == 1 || rows.len() + too_crowded.len() + inside.len() <= limit {
            rows.extend(inside);
        } else {
            too_crowded.push(folder);
        }
    }
    rows.extend(too_crowded);
    rows.sort_by(|a, b| a.order().cmp(&b.order()));
    rows
}

/// Lists one level of `folder`. A conflict always has a row of its own.
fn open<'a>(folder: &RelPath, entries: impl Iterator<Item = &'a Entry>) -> Vec<Row<'a>> {
    let start = folder.as_bytes().len() + 1;
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in entries {
        let path = entry.path.as_bytes();
        let slash = path
            .get(start..)
            .and_then(|rest| memchr::memchr(b'/', rest))
            .filter(|_| !entry.is_conflict());
        groups
            .entry((slash.map_or(path, |slash| &path[..start + slash]), entry.xy))
            .or_default()
            .push(entry);
    }
    let row = |((path, _), entries): ((&[u8], _), Vec<&'a Entry>)| match entries[..] {
        [entry] => Row::File(entry),
        _ => Row::Folder(RelPath::from_bytes(path), entries),
    };
    groups.into_iter().map(row).collect()
}

pub(super) fn text(
    request: &Request,
    arguments: &GitArguments,
    scope: &GitScope,
) -> Result<String> {
    let mut status = request.git_status(scope.path.as_ref())?;
    status
        .entries
        .retain(|entry| scope.covers(&entry.path, entry.from.as_ref()));
    let mut reply = heading(&status) + "\n";
    if status.entries.is_empty() {
        reply += &scope.claim(request, "clean", &status.skipped)?;
        return Ok(reply + "\n" + &filter_notice(&status.skipped_filters));
    }
    let (paging, page) = (
        arguments.paging,
        Page::new(arguments.paging, DEFAULT_TOKENS),
    );
    let default_rows = paging
        .max
        .map_or(DEFAULT_ROWS, |_| page.budget / BYTES_PER_ROW);
    let rows = compact(
        &status.entries,
        &scope.folder(),
        paging.limit.unwrap_or(default_rows),
    );
    let line = |row: &Row| match row {
        Row::File(entry) => {
            let from = entry
                .from
                .as_ref()
                .map_or_else(String::new, |from| request.show(from) + " -> ");
            format!("{} {from}{}", entry.code(), request.show(&entry.path))
        }
        Row::Folder(path, entries) => {
            let folder = request.show(&path.with_slash());
            format!("{} {folder} ({} files)", entries[0].code(), entries.len())
        }
    };
    push_page(
        &mut reply,
        page,
        &Vec::from_iter(rows.iter().map(line)),
        "row",
    );
    if rows.len() < status.entries.len() {
        reply += &format!(
            "{} in all; give a folder as path to list it\n",
            count(status.entries.len(), "file")
        );
    }
    reply += &skipped_line(&scope.omitted(request, &status.skipped));
    Ok(reply + &filter_notice(&status.skipped_filters))
}

fn heading(status: &Status) -> String {
    let mut heading = match (&status.branch, &status.head) {
        (Some(branch), Some(head)) => format!("{branch} at {}", short(head)),
        (Some(branch), None) => format!("{branch}, no commits yet"),
        (None, head) => format!("detached at {}", head.as_deref().map_or("nothing", short)),
    };
    if let Some(git::Upstream { name, ahead_behind }) = &status.upstream {
        heading += &match ahead_behind {
            Some((0, 0)) => format!(", level with {name}"),
            Some((ahead, 0)) => format!(", {ahead} ahead of {name}"),
            Some((0, behind)) => format!(", {behind} behind {name}"),
            Some((ahead, behind)) => format!(", {ahead} ahead of and {behind} behind {name}"),
            None => format!(", upstream {name} is gone"),
        };
    }
    if let Some(operation) = &status.operation {
        heading += &format!("; {operation} in progress");
    }
    match status
        .entries
        .iter()
        .filter(|entry| entry.is_conflict())
        .count()
    {
        0 => heading,
        conflicts => format!("{heading}; {}", count(conflicts, "conflict")),
    }
}
