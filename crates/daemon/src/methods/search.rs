//! `search.grep`

use protocol::frame::{self, MAX_PAYLOAD_BYTES, escaped_length};
use protocol::methods::Strings;
use protocol::methods::search::{
    FileCount, GrepMode, GrepParams, GrepReply, Hit, SearchGrep, Skipped,
};
use search::{Found, Line, Query};
use vfs::PagedFile;
use workspace::{Request, Result};

use super::paging::page;
use super::search_at;
use crate::dispatch::Methods;

const DEFAULT_LIMIT: usize = 100;
/// A hit's braces, keys and numbers take at most this many bytes.
const ITEM_OVERHEAD: usize = 80;

pub(super) fn register(methods: &mut Methods) {
    methods.add::<SearchGrep>(grep);
}

fn grep(request: &Request, params: GrepParams) -> Result<GrepReply> {
    let find = |path: &protocol::Target| match params.rev {
        Some(_) => request.resolve(path),
        None => request.locate(path),
    };
    let query = Query {
        pattern: params.pattern.clone(),
        fixed: params.fixed,
        ignore_case: params.ignore_case,
        word: params.word,
        multiline: params.multiline,
        path: params.path.as_ref().map(find).transpose()?,
        globs: Strings::slice(&params.glob).to_vec(),
        bypass_cache: params.cache == Some(false),
    };
    if let Some(rev) = &params.rev {
        return search_at::grep(
            request,
            rev,
            &query,
            &params,
            params.limit.unwrap_or(DEFAULT_LIMIT),
        );
    }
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
    let mut is_cut = found.total() > skip.saturating_add(limit) as u64;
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
        let wanted = (limit - hits.len()).min(remaining / ITEM_OVERHEAD + 1);
        let (page, mut paged) = match around {
            0 => (found.page(file, skip, wanted), None),
            _ => found.page_and_file(file, skip, wanted),
        };
        skip = 0;
        let path = request.show(&file.path);
        for Line { number, text, .. } in page.lines {
            let sides = (around > 0).then(|| {
                let sides = paged
                    .as_mut()
                    .map(|it| context(it, number as usize, around));
                let (before, after, is_whole) = sides.unwrap_or_default();
                is_cut |= !is_whole;
                (before, after)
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
        if page.is_cut {
            return (hits, true);
        }
    }
    (hits, is_cut)
}

/// Returns the lines before and after a hit, as far as they fit a frame, and whether they all did.
fn context(file: &mut PagedFile, hit: usize, around: usize) -> (Vec<String>, Vec<String>, bool) {
    let first = hit.saturating_sub(around).max(1);
    let last = file.clamp(hit.saturating_add(around)).unwrap_or(usize::MAX);
    let mut remaining = MAX_PAYLOAD_BYTES / 2;
    let mut fetch = |number| {
        let line = file.line(number)?;
        remaining = remaining.checked_sub(line.len() + size_of::<String>())?;
        Some(line)
    };
    let mut before: Vec<_> = (first..hit).rev().map_while(&mut fetch).collect();
    before.reverse();
    let after: Vec<_> = (hit + 1..=last).map_while(fetch).collect();
    let is_whole = before.len() + after.len() >= last.saturating_sub(first);
    (before, after, is_whole)
}
