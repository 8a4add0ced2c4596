//! `search.grep`

use protocol::frame::{self, MAX_PAYLOAD_BYTES, escaped_length};
use protocol::methods::Strings;
use protocol::methods::search::{
    FileCount, GrepMode, GrepParams, GrepReply, Hit, SearchGrep, Skipped,
};
use search::{FileHits, Found, Line, Query};
use workspace::{Request, Result};

use super::paging::page;
use crate::dispatch::Methods;

const DEFAULT_LIMIT: usize = 100;
/// A hit's braces, keys and numbers take at most this many bytes.
const ITEM_OVERHEAD: usize = 80;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<SearchGrep>(grep);
}

fn grep(request: &Request, params: GrepParams) -> Result<GrepReply> {
    let query = Query {
        pattern: params.pattern,
        fixed: params.fixed,
        ignore_case: params.ignore_case,
        word: params.word,
        multiline: params.multiline,
        path: params.path.map(|path| request.locate(&path)).transpose()?,
        globs: Strings::slice(&params.glob).to_vec(),
        bypass_cache: params.cache == Some(false),
    };
    let found = request.grep(&query)?;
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
        omitted: request.omitted_by(&found),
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
            let (hits, truncated) = hits(request, &found, skip, limit, params.context.unwrap_or(0));
            (reply.hits, reply.truncated) = (Some(hits), truncated);
        }
        _ => {
            let files = found.files().iter().skip(skip).map(|file| {
                let first = params.compact.then(|| found.lines(file, 1).pop()).flatten();
                let (line, text) = first.map(|line| (line.number, line.text)).unzip();
                FileCount {
                    path: request.show(&file.path),
                    count: file.count,
                    line,
                    text,
                }
            });
            let (files, truncated) = page(files, None, limit);
            (reply.files, reply.truncated) = (Some(files), truncated);
        }
    }
    request.check_cancelled()?;
    Ok(reply)
}

/// Returns the hits, and whether anything was cut.
fn hits(
    request: &Request,
    found: &Found,
    mut skip: usize,
    limit: usize,
    around: usize,
) -> (Vec<Hit>, bool) {
    let is_over_limit = found.total() > skip.saturating_add(limit) as u64;
    let (mut hits, mut remaining) = (Vec::new(), MAX_PAYLOAD_BYTES);
    for file in found.files() {
        if hits.len() == limit || request.cancel.is_cancelled() {
            break;
        }
        if let Some(rest) = skip.checked_sub(file.count as usize) {
            skip = rest;
            continue;
        }
        // Every hit takes some bytes, which bounds how many are worth fetching.
        let wanted = skip + (limit - hits.len()).min(remaining / ITEM_OVERHEAD + 1);
        let (lines, text) = lines_and_text(request, found, file, wanted, around > 0);
        let all_lines: Vec<_> = text.lines().collect();
        let owned = |range: std::ops::Range<usize>| {
            all_lines
                .iter()
                .take(range.end)
                .skip(range.start)
                .map(|line| line.to_string())
                .collect::<Vec<_>>()
        };
        let path = request.show(&file.path);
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
            match remaining.checked_sub(
                texts.map(|text| escaped_length(text) + 3).sum::<usize>() + ITEM_OVERHEAD,
            ) {
                Some(rest) => remaining = rest,
                None if hits.is_empty() => {
                    // The hit is cut, so that paging can get past it.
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
    request: &Request,
    found: &Found,
    file: &FileHits,
    limit: usize,
    with_text: bool,
) -> (Vec<Line>, String) {
    match with_text.then(|| request.read_listed(&file.path)) {
        Some(Ok(bytes)) => (
            found.pattern().lines_in(&bytes, limit),
            vfs::text::decode(&bytes).text.into_owned(),
        ),
        _ => (found.lines(file, limit), String::new()),
    }
}
