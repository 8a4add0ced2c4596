//! Targets that give a list of paths: globs and `changes:`.

use std::path::Path;

use vfs::{Cursor, Location, Scope};

use super::Arguments;
use crate::text::count;
use crate::{Call, Result, budget};

const NOTICE_BYTES: usize = 60;

#[derive(Clone)]
pub(crate) struct List {
    header: String,
    rows: Vec<String>,
    /// Where `changes:` goes on from, once the caller has seen the last row.
    next_cursor: Option<Cursor>,
}

impl List {
    pub fn paths(call: &Call, glob: &str) -> Result<Self> {
        let (folder, relative) = split_glob(call, glob)?;
        let scope = Scope::new(&call.vfs, folder.as_ref(), &[relative])?;
        let rows: Vec<_> = scope.files().map(|(path, _)| call.show(path)).collect();
        let mut header = format!("==> {glob} ({}", count(rows.len(), "path"));
        if rows.is_empty() {
            header += "; ignored files count only under a folder that the glob names";
        }
        if scope.denied > 0 {
            header += &format!("; {} denied", scope.denied);
        }
        Ok(Self {
            header: header + ")",
            rows,
            next_cursor: None,
        })
    }

    pub fn changes(call: &Call, arguments: &Arguments) -> Result<Self> {
        if let Some(list) = call
            .session
            .unfinished_changes
            .lock()
            .take()
            .filter(|_| arguments.skip > 0 || arguments.offset.is_some())
        {
            return Ok(list);
        }
        let view = call.vfs.sync()?;
        let since = *call.session.changes.lock();
        let changes = since.map(|cursor| view.changes_since(cursor));
        let listed = changes.iter().flat_map(|it| &it.changes);
        let rows: Vec<_> = listed
            .map(|(path, kind)| format!("{} {}", kind.name(), call.show(path)))
            .collect();
        let summary = match changes {
            None => "unknown, since the record of what you last saw was lost. It starts again now; git status shows what is uncommitted".to_owned(),
            Some(changes) if changes.overflowed => format!("{}, but events were lost, so others may have changed too", count(rows.len(), "file")),
            Some(_) if rows.is_empty() => "none since you last asked, or connected".to_owned(),
            Some(_) => format!("{} since you last asked, or connected", count(rows.len(), "file")),
        };
        Ok(Self {
            header: format!("==> changes: {summary}"),
            rows,
            next_cursor: Some(view.cursor()),
        })
    }

    pub fn want(&self) -> usize {
        self.rows
            .iter()
            .chain([&self.header])
            .map(|row| row.len() + 1)
            .sum::<usize>()
            + NOTICE_BYTES
            + 1
    }

    pub fn render(&self, call: &Call, arguments: &Arguments, room: usize) -> String {
        let mut text = format!("{}\n", self.header);
        let is_at_end = push_page(&mut text, &self.rows, arguments, room);
        match self.next_cursor {
            Some(cursor) if is_at_end => *call.session.changes.lock() = Some(cursor),
            Some(_) => *call.session.unfinished_changes.lock() = Some(self.clone()),
            None => {}
        }
        text
    }
}

/// Appends the rows that `skip` and `limit` select and that fit. True if the last row is among them.
pub(super) fn push_page(
    text: &mut String,
    rows: &[String],
    arguments: &Arguments,
    room: usize,
) -> bool {
    // `offset` and `limit` may be meant for a file in the same call.
    let is_alone = arguments.targets.len() == 1;
    let skip = arguments
        .skip
        .max(arguments.offset.filter(|_| is_alone).unwrap_or(0));
    let wanted = rows.iter().skip(skip).take(
        arguments
            .limit
            .filter(|&limit| is_alone && limit > 0)
            .unwrap_or(usize::MAX),
    );
    let shown = budget::push_lines(text, room.saturating_sub(NOTICE_BYTES), wanted);
    let is_at_end = skip + shown >= rows.len();
    if shown < rows.len() {
        let rest = if is_at_end {
            String::new()
        } else {
            format!("; skip={} gets the next", skip + shown)
        };
        *text += &format!("[{shown} of {} shown{rest}]", rows.len());
    }
    is_at_end && (shown > 0 || rows.is_empty())
}

/// The folder that a glob starts in, so that an ignored one can be named; and the glob from the root.
pub(crate) fn split_glob(call: &Call, glob: &str) -> Result<(Option<Location>, String)> {
    let literal = &glob[..glob.find(['*', '?', '[', '{']).unwrap_or(glob.len())];
    let Some((folder, _)) = literal
        .rsplit_once('/')
        .filter(|(folder, _)| !folder.is_empty())
    else {
        return Ok((None, glob.to_owned()));
    };
    let location = call.locate(folder)?;
    let from_root = location
        .real
        .strip_prefix(call.root())
        .unwrap_or(&location.real);
    let relative = Path::new("/")
        .join(from_root)
        .join(&glob[folder.len() + 1..]);
    Ok((
        Some(location.clone()),
        relative.to_string_lossy().into_owned(),
    ))
}
