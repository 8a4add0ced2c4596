//! `fs.read`, `fs.scan` and the change feed.

use std::collections::BTreeMap;

use protocol::Omissions;
use protocol::frame::{self, MAX_PAYLOAD_BYTES};
use protocol::methods::fs::{
    Change, ChangesParams, ChangesReply, FolderCount, FsChanges, FsRead, FsScan, FsSnapshot,
    ReadParams, ReadReply, ScanParams, ScanReply, SnapshotReply,
};
use protocol::methods::{Empty, Strings};
use vfs::paged::Summary;
use vfs::text::Encoding;
use vfs::{Content, Cursor, RelPath};
use workspace::text::{self, LineRange};
use workspace::{Error, Kind, Request, Result};

use super::paging::{fitting, page};
use crate::dispatch::Methods;

/// Of a larger file, only the lines that are asked for are kept.
const MAX_LOADED_BYTES: u64 = 4 << 20;
const DEFAULT_SCAN_LIMIT: usize = 200;
/// A listed string's quotes and comma take this many bytes.
const STRING_OVERHEAD: usize = 3;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<FsRead>(read)
        .add::<FsScan>(scan)
        .add::<FsSnapshot>(snapshot)
        .add::<FsChanges>(changes);
}

fn read(request: &Request, params: ReadParams) -> Result<ReadReply> {
    let range = LineRange::new(params.start_line.unwrap_or(1), params.end_line)?;
    let location = request.resolve(&params.path)?;
    let cached = (params.rev.is_none().then(|| request.read_cached(&location))).flatten();
    if cached.is_none()
        && !params.strip_noise
        && params.rev.is_none()
        && let Some(mut large) = request.open_large(&location, MAX_LOADED_BYTES, range)?
        && let Some(lines) = request.large_lines(&location, &mut large, range, MAX_PAYLOAD_BYTES)?
    {
        return Ok(read_reply(&lines, large.summary));
    }
    let file = match (&params.rev, cached) {
        (Some(rev), _) => Content::of(request.open_file(location.clone(), Some(rev))?.bytes),
        (None, Some(file)) => file,
        (None, None) => request.read_file(&location)?,
    };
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
        request.meter.compacted(selected.len(), stripped.len());
        selected = &stripped;
    }
    let summary = Summary {
        lines: total_lines,
        encoding: decoded.encoding,
        version: file.version,
    };
    Ok(read_reply(selected, summary))
}

fn read_reply(selected: &str, file: Summary) -> ReadReply {
    let content = frame::fitting_prefix(selected, MAX_PAYLOAD_BYTES);
    ReadReply {
        content: content.to_owned(),
        version: file.version.to_string(),
        truncated: content.len() < selected.len(),
        total_lines: file.lines,
        encoding: (file.encoding != Encoding::Utf8).then(|| file.encoding.name().to_owned()),
    }
}

fn scan(request: &Request, params: ScanParams) -> Result<ScanReply> {
    if let Some(rev) = &params.rev {
        let location = params
            .path
            .as_ref()
            .map(|path| request.resolve(path))
            .transpose()?;
        let listed = request.list_at(rev, location.as_ref(), Strings::slice(&params.glob))?;
        let paths: Vec<_> = listed.all().iter().map(|file| &file.path).collect();
        return Ok(scan_reply(
            request,
            &params,
            &paths,
            listed.omitted.clone(),
            request.cursor(),
        ));
    }
    let location = params
        .path
        .as_ref()
        .map(|path| request.locate(path))
        .transpose()?;
    // A named file is listed without the barrier, and its cursor must not be the later of the two.
    let names_file = location.as_ref().is_some_and(|named| named.real.is_file());
    let earlier = names_file.then(|| request.cursor());
    let scope = request.list(location.as_ref(), Strings::slice(&params.glob))?;
    let cursor = earlier.or(scope.cursor).unwrap_or_else(|| request.cursor());
    let paths: Vec<_> = scope.files().map(|(path, _)| path).collect();
    Ok(scan_reply(
        request,
        &params,
        &paths,
        request.omitted_from(&scope),
        cursor,
    ))
}

fn scan_reply(
    request: &Request,
    params: &ScanParams,
    paths: &[&RelPath],
    omitted: Omissions,
    cursor: Cursor,
) -> ScanReply {
    let limit = params.limit.unwrap_or(DEFAULT_SCAN_LIMIT);
    let mut reply = ScanReply {
        omitted,
        files: None,
        folders: None,
        total: paths.len(),
        truncated: false,
        cursor: request.show_id(cursor),
    };
    if params.compact {
        let mut counts = BTreeMap::new();
        for path in paths {
            *counts.entry(path.parent()).or_default() += 1;
        }
        let folders = counts.into_iter().map(|(folder, count)| FolderCount {
            path: request.show(&folder),
            count,
        });
        let (folders, truncated) = page(folders, params.skip, limit);
        if !truncated && params.skip.is_none() {
            let listed = paths
                .iter()
                .map(|path| path.as_bytes().len() + STRING_OVERHEAD);
            request
                .meter
                .compacted(listed.sum(), frame::json_length(&folders));
        }
        (reply.folders, reply.truncated) = (Some(folders), truncated);
    } else {
        let (files, truncated) = page(
            paths.iter().map(|path| request.show(path)),
            params.skip,
            limit,
        );
        (reply.files, reply.truncated) = (Some(files), truncated);
    }
    reply
}

fn snapshot(request: &Request, _: Empty) -> Result<SnapshotReply> {
    Ok(SnapshotReply {
        cursor: request.show_id(request.view()?.cursor()),
    })
}

fn changes(request: &Request, params: ChangesParams) -> Result<ChangesReply> {
    let since = params.since.0;
    let not_a_cursor = |()| {
        Error::bad_params(format!(
            "{since:?} is not a cursor. Take one from fs.snapshot"
        ))
    };
    let since = since.parse().map_err(not_a_cursor)?;
    let view = request.view()?;
    let found = view.changes_since(since);
    let changes = found.changes.into_iter().map(|(path, kind)| Change {
        path: request.show(&path),
        kind: kind.name().to_owned(),
    });
    let (changes, was_cut) = fitting(changes);
    Ok(ChangesReply {
        cursor: request.show_id(view.cursor()),
        overflowed: found.overflowed || was_cut,
        changes,
    })
}
