//! `search.grep` at a revision.

use git::TreeFile;
use protocol::OmissionReason;
use protocol::frame::{MAX_PAYLOAD_BYTES, fitting_prefix};
use protocol::methods::search::{FileCount, GrepMode, GrepParams, GrepReply, Hit, Skipped};
use search::{Line, Query};
use syntax::Lines;
use workspace::{Request, Result, RevisionFiles, RevisionHits};

use super::paging::listed_length;

/// A hit's text, and the lines on each side of it, are cut to this so that paging can get past it.
const MAX_PART_BYTES: usize = MAX_PAYLOAD_BYTES / 32;
/// No hit takes fewer bytes of a frame.
const MIN_HIT_BYTES: usize = 30;

pub(super) fn grep(
    request: &Request,
    rev: &str,
    query: &Query,
    params: &GrepParams,
    limit: usize,
) -> Result<GrepReply> {
    let listed = request.list_at(rev, query.path.as_ref(), &query.globs)?;
    let found = request.grep_at(&listed, query)?;
    let mut reply = GrepReply {
        total: found.files.iter().map(|(_, count)| *count as u64).sum(),
        skipped: Skipped {
            binary: found.omitted.count(OmissionReason::Binary),
            denied: found.omitted.count(OmissionReason::Denied),
            unreadable: found.omitted.count(OmissionReason::TooLargeForGit),
        },
        omitted: found.omitted.clone(),
        not_utf8: found.not_utf8,
        ..GrepReply::default()
    };
    let search = Search {
        request,
        listed: &listed,
        found: &found,
    };
    let skip = params.skip.unwrap_or(0);
    match params.mode.unwrap_or_default() {
        GrepMode::Count => {}
        GrepMode::Lines if !params.compact => {
            let (hits, is_cut) = search.hits(skip, limit, params.context.unwrap_or(0))?;
            reply.truncated = is_cut || reply.total > skip.saturating_add(hits.len()) as u64;
            reply.hits = Some(hits);
        }
        _ => {
            let files = search.files(skip, limit, params.compact)?;
            reply.truncated = found.files.len() > skip.saturating_add(files.len());
            reply.files = Some(files);
        }
    }
    Ok(reply)
}

struct Search<'a> {
    request: &'a Request<'a>,
    listed: &'a RevisionFiles,
    found: &'a RevisionHits,
}

impl Search<'_> {
    fn files(&self, skip: usize, limit: usize, with_first_hit: bool) -> Result<Vec<FileCount>> {
        let (mut files, mut remaining) = (Vec::new(), MAX_PAYLOAD_BYTES);
        for (file, count) in self.found.files.iter().skip(skip).take(limit) {
            let first = with_first_hit.then(|| self.lines(file, 0, 1)).transpose()?;
            let first = first.and_then(|(mut lines, _)| lines.pop());
            let file = FileCount {
                path: self.request.show(&file.path),
                count: *count as u64,
                line: first.as_ref().map(|line| line.number),
                text: first.map(|line| fitting_prefix(&line.text, MAX_PART_BYTES).to_owned()),
            };
            let Some(rest) = remaining.checked_sub(listed_length(&file)) else {
                break;
            };
            remaining = rest;
            files.push(file);
        }
        Ok(files)
    }

    /// Returns the hits that fit a frame, and whether the text or the context of any was cut.
    fn hits(&self, mut skip: usize, limit: usize, around: usize) -> Result<(Vec<Hit>, bool)> {
        let (mut hits, mut remaining, mut is_cut) = (Vec::new(), MAX_PAYLOAD_BYTES, false);
        for (file, count) in &self.found.files {
            if hits.len() == limit {
                break;
            } else if let Some(rest) = skip.checked_sub(*count) {
                skip = rest;
                continue;
            }
            let wanted = (limit - hits.len()).min(remaining / MIN_HIT_BYTES + 1);
            let (found, bytes) = self.lines(file, std::mem::take(&mut skip), wanted)?;
            let text = vfs::text::decode(if around > 0 { &bytes } else { &[] }).text;
            let lines = Lines::new(&text);
            for Line { number, text, .. } in found {
                let line = number as usize;
                let (mut before, is_before_cut) =
                    side(&lines, (line.saturating_sub(around).max(1)..line).rev());
                before.reverse();
                let (after, is_after_cut) = side(
                    &lines,
                    line + 1..line.saturating_add(around).min(lines.count()) + 1,
                );
                let hit = Hit {
                    path: self.request.show(&file.path),
                    line: number,
                    text: fitting_prefix(&text, MAX_PART_BYTES).to_owned(),
                    before: (around > 0).then_some(before),
                    after: (around > 0).then_some(after),
                };
                is_cut |= is_before_cut || is_after_cut || hit.text.len() < text.len();
                let Some(rest) = remaining.checked_sub(listed_length(&hit)) else {
                    return Ok((hits, true));
                };
                remaining = rest;
                hits.push(hit);
            }
        }
        Ok((hits, is_cut))
    }

    /// Returns some of a file's matching lines, and its bytes.
    fn lines(&self, file: &TreeFile, skip: usize, limit: usize) -> Result<(Vec<Line>, Vec<u8>)> {
        let bytes = self.request.open_at(self.listed, file)?.bytes;
        Ok((
            self.found.pattern.lines_in(&bytes, skip, limit, |_| true),
            bytes,
        ))
    }
}

/// Returns the lines on one side of a hit, nearest first, and whether some did not fit.
fn side(lines: &Lines, numbers: impl ExactSizeIterator<Item = usize>) -> (Vec<String>, bool) {
    let (wanted, mut remaining) = (numbers.len(), MAX_PART_BYTES);
    let fetch = |number| {
        let line = lines.get(number);
        remaining = remaining.checked_sub(line.len() + 1)?;
        Some(line.to_owned())
    };
    let fitting: Vec<_> = numbers.map_while(fetch).collect();
    let is_cut = fitting.len() < wanted;
    (fitting, is_cut)
}
