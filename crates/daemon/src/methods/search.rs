//! `search.grep`

use protocol::frame::{self, MAX_PAYLOAD_BYTES, escaped_length};
use protocol::methods::Strings;
use protocol::methods::search::{
    FileCount, GrepMode, GrepParams, GrepReply, Hit, SearchGrep, Skipped,
};
use search::{FileHits, Found, Line, Query};
use tools::Result;

use super::page;
use crate::dispatch::{Context, Methods};

const DEFAULT_LIMIT: usize = 100;
/// An item's braces, keys and numbers.
const ITEM_OVERHEAD: usize = 80;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<SearchGrep>(grep);
}

fn grep(context: &Context, params: GrepParams) -> Result<GrepReply> {
    let query = Query {
        pattern: params.pattern,
        fixed: params.fixed,
        ignore_case: params.ignore_case,
        word: params.word,
        multiline: params.multiline,
        path: params.path.map(|path| context.locate(&path)).transpose()?,
        globs: Strings::slice(&params.glob).to_vec(),
        bypass_cache: params.cache == Some(false),
    };
    let found = context.search.grep(&context.vfs, &query, context.cancel)?;
    if found.from_cache {
        context.meter.cache_hit();
    }
    let search::Skipped {
        binary,
        denied,
        unreadable,
    } = found.skipped();
    let mut reply = GrepReply {
        total: found.total(),
        skipped: Skipped {
            binary,
            denied,
            unreadable,
        },
        not_utf8: found.not_utf8(),
        ..GrepReply::default()
    };
    let (skip, limit) = (
        params.skip.unwrap_or(0),
        params.limit.unwrap_or(DEFAULT_LIMIT),
    );
    match params.mode.unwrap_or_default() {
        GrepMode::Count => {}
        GrepMode::Lines if !params.compact => {
            let (hits, truncated) = hits(context, &found, skip, limit, params.context.unwrap_or(0));
            (reply.hits, reply.truncated) = (Some(hits), truncated);
        }
        _ => {
            let files = found.files().iter().skip(skip).map(|file| {
                let first = params.compact.then(|| found.lines(file, 1).pop()).flatten();
                let (line, text) = first.map(|line| (line.number, line.text)).unzip();
                FileCount {
                    path: file.path.to_string(),
                    count: file.count,
                    line,
                    text,
                }
            });
            let size = |file: &FileCount| {
                escaped_length(&file.path)
                    + file.text.as_deref().map_or(0, escaped_length)
                    + ITEM_OVERHEAD
            };
            let (files, truncated) = page(files, None, limit, size);
            (reply.files, reply.truncated) = (Some(files), truncated);
        }
    }
    context.check_cancelled()?;
    Ok(reply)
}

/// Also returns whether anything was cut.
fn hits(
    context: &Context,
    found: &Found,
    mut skip: usize,
    limit: usize,
    around: usize,
) -> (Vec<Hit>, bool) {
    let is_over_limit = found.total() > skip.saturating_add(limit) as u64;
    let (mut hits, mut room) = (Vec::new(), MAX_PAYLOAD_BYTES);
    for file in found.files() {
        if hits.len() == limit || context.cancel.is_cancelled() {
            break;
        }
        if let Some(rest) = skip.checked_sub(file.count as usize) {
            skip = rest;
            continue;
        }
        // Every hit takes some room, which bounds how many are worth fetching.
        let wanted = skip + (limit - hits.len()).min(room / ITEM_OVERHEAD + 1);
        let (lines, text) = lines_and_text(context, found, file, wanted, around > 0);
        let all_lines: Vec<_> = text.lines().collect();
        let owned = |range: std::ops::Range<usize>| {
            all_lines
                .iter()
                .take(range.end)
                .skip(range.start)
                .map(|line| line.to_string())
                .collect::<Vec<_>>()
        };
        let path = file.path.to_string();
        for Line { number, text, .. } in lines.into_iter().skip(std::mem::take(&mut skip)) {
            let index = number as usize - 1;
            let sides = (around > 0).then(|| {
                (
                    owned(index.saturating_sub(around)..index),
                    owned(index + 1..(index + 1).saturating_add(around)),
                )
            });
            let (before, after) = sides.unzip();
            let mut hit = Hit {
                path: path.clone(),
                line: number,
                text,
                before,
                after,
            };
            let texts = [&hit.before, &hit.after]
                .into_iter()
                .flatten()
                .flatten()
                .chain([&hit.path, &hit.text]);
            match room.checked_sub(
                texts.map(|text| escaped_length(text) + 3).sum::<usize>() + ITEM_OVERHEAD,
            ) {
                Some(rest) => room = rest,
                None if hits.is_empty() => {
                    // Cut, so that paging can get past it.
                    hit.text
                        .truncate(frame::fitting_prefix(&hit.text, MAX_PAYLOAD_BYTES / 2).len());
                    return (
                        vec![Hit {
                            before: None,
                            after: None,
                            ..hit
                        }],
                        true,
                    );
                }
                None => return (hits, true),
            }
            hits.push(hit);
        }
    }
    (hits, is_over_limit)
}

/// With `with_text`, the hits and the whole text come from one reading of the file.
fn lines_and_text(
    context: &Context,
    found: &Found,
    file: &FileHits,
    limit: usize,
    with_text: bool,
) -> (Vec<Line>, String) {
    let read = || {
        context
            .vfs
            .read(&context.vfs.resolve_path(file.path.as_path())?)
    };
    match with_text.then(read) {
        Some(Ok(content)) => (
            found.pattern().lines_in(&content.bytes, limit),
            vfs::text::decode(&content.bytes).text.into_owned(),
        ),
        _ => (found.lines(file, limit), String::new()),
    }
}
