//! `fs.read`, `fs.scan` and the change feed.

use std::collections::BTreeMap;

use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::fs::{
    Change, ChangesParams, ChangesReply, FolderCount, FsChanges, FsRead, FsScan, FsSnapshot,
    ReadParams, ReadReply, ScanParams, ScanReply, SnapshotReply,
};
use protocol::methods::{Empty, Strings};
use tools::text::{self, LineRange};
use tools::{Error, Kind, Result};
use vfs::Scope;
use vfs::text::Encoding;

use super::page;
use crate::dispatch::{Context, Methods};

const DEFAULT_SCAN_LIMIT: usize = 200;
/// A list item's braces, keys and numbers.
const ITEM_OVERHEAD: usize = 40;
/// A listed string's quotes and comma.
const STRING_OVERHEAD: usize = 3;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<FsRead>(read)
        .add::<FsScan>(scan)
        .add::<FsSnapshot>(snapshot)
        .add::<FsChanges>(changes);
}

fn read(context: &Context, params: ReadParams) -> Result<ReadReply> {
    let range = LineRange::new(params.start_line.unwrap_or(1), params.end_line)?;
    let location = context.vfs.resolve(&params.path)?;
    let file = context.read_file(&location)?;
    if vfs::text::looks_binary(&file.bytes) {
        return Err(Error::new(
            Kind::NotText,
            format!(
                "{} is a binary file of {} bytes",
                location.path,
                file.bytes.len()
            ),
        ));
    }
    let decoded = vfs::text::decode(&file.bytes);
    let total_lines = text::line_count(&decoded.text);
    let mut selected = if range == LineRange::ALL {
        &decoded.text
    } else {
        text::line_span(&decoded.text, range.first, range.last)
    };
    let stripped;
    if params.strip_noise && !selected.is_empty() {
        let lines = syntax::Lines::new(&decoded.text);
        stripped = syntax::render(
            &lines,
            &syntax::clip(
                &syntax::strip_noise(&lines),
                range.first,
                range.last.min(total_lines),
            ),
        );
        context.meter.compacted(selected.len(), stripped.len());
        selected = &stripped;
    }
    let content = frame::fitting_prefix(selected, MAX_PAYLOAD_BYTES);
    Ok(ReadReply {
        content: content.to_owned(),
        version: file.version.to_string(),
        truncated: content.len() < selected.len(),
        total_lines,
        encoding: (decoded.encoding != Encoding::Utf8).then(|| decoded.encoding.name().to_owned()),
    })
}

fn scan(context: &Context, params: ScanParams) -> Result<ScanReply> {
    let location = params.path.map(|path| context.locate(&path)).transpose()?;
    // A named file is listed without the barrier, and its cursor must not be the later of the two.
    let names_file = location.as_ref().is_some_and(|named| named.real.is_file());
    let earlier = names_file.then(|| context.vfs.cursor());
    let scope = Scope::new(
        &context.vfs,
        location.as_ref(),
        Strings::slice(&params.glob),
    )?;
    let cursor = earlier
        .or(scope.cursor)
        .unwrap_or_else(|| context.vfs.cursor());
    let paths: Vec<_> = scope.files().map(|(path, _)| path).collect();
    let limit = params.limit.unwrap_or(DEFAULT_SCAN_LIMIT);
    let mut reply = ScanReply {
        files: None,
        folders: None,
        total: paths.len(),
        truncated: false,
        cursor: cursor.to_string(),
    };
    if params.compact {
        let mut counts = BTreeMap::new();
        for path in &paths {
            *counts.entry(path.parent()).or_default() += 1;
        }
        let folders = counts.into_iter().map(|(folder, count)| FolderCount {
            path: folder.to_string(),
            count,
        });
        let (folders, truncated) = page(folders, params.skip, limit, |folder| {
            frame::escaped_length(&folder.path) + ITEM_OVERHEAD
        });
        if !truncated && params.skip.is_none() {
            let listed = paths
                .iter()
                .map(|path| path.as_bytes().len() + STRING_OVERHEAD);
            context
                .meter
                .compacted(listed.sum(), frame::json_length(&folders));
        }
        (reply.folders, reply.truncated) = (Some(folders), truncated);
    } else {
        let (files, truncated) = page(
            paths.iter().map(ToString::to_string),
            params.skip,
            limit,
            |path| frame::escaped_length(path) + STRING_OVERHEAD,
        );
        (reply.files, reply.truncated) = (Some(files), truncated);
    }
    Ok(reply)
}

fn snapshot(context: &Context, _: Empty) -> Result<SnapshotReply> {
    Ok(SnapshotReply {
        cursor: context.vfs.sync()?.cursor().to_string(),
    })
}

fn changes(context: &Context, ChangesParams { since }: ChangesParams) -> Result<ChangesReply> {
    let not_a_cursor = |()| {
        Error::new(
            Kind::BadParams,
            format!("{since:?} is not a cursor. Take one from fs.snapshot"),
        )
    };
    let since = since.parse().map_err(not_a_cursor)?;
    let view = context.vfs.sync()?;
    let found = view.changes_since(since);
    let changes = found.changes.into_iter().map(|(path, kind)| Change {
        path: path.to_string(),
        kind: kind.name().to_owned(),
    });
    let (changes, was_cut) = page(changes, None, usize::MAX, |change| {
        frame::escaped_length(&change.path) + ITEM_OVERHEAD
    });
    Ok(ChangesReply {
        cursor: view.cursor().to_string(),
        overflowed: found.overflowed || was_cut,
        changes,
    })
}
