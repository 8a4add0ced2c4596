//! Fills a page from ranked hits, and opens only the files that it is likely to show.

use std::collections::VecDeque;

use workspace::{Request, Result};

use super::file_hits::Wanted;
use super::layout::Layout;
use super::rank::Entry;
use super::searched::Searched;

/// Files are opened side by side, at most this many at a time.
const MAX_BATCH_FILES: usize = 32;
/// With their bodies or context, a few files may fill the page.
const MAX_BATCH_TEXTS: usize = 4;
/// A file's path and a label take about this many bytes.
const HEADING_BYTES: usize = 60;
const NEXT_FILES_BYTES: usize = 400;

/// Returns the entries that the page has no hit of.
pub(super) fn page<'a, S: Searched>(
    request: &Request,
    searched: &S,
    mut entries: VecDeque<Entry<'a, S::File>>,
    layout: &mut Layout,
) -> Result<VecDeque<Entry<'a, S::File>>> {
    let mut skip = layout.page.skip;
    while let Some(skipped) = entries.pop_front_if(|it| it.count <= skip) {
        skip -= skipped.count;
    }
    while !entries.is_empty() {
        request.check_cancelled()?;
        let wanted = layout.wanted(0);
        let mut bytes_left = layout
            .page
            .budget
            .saturating_sub(layout.listing.reply.text.len());
        let mut hits_left = wanted.hits + skip;
        let max_files = if wanted.needs_text {
            MAX_BATCH_TEXTS
        } else {
            MAX_BATCH_FILES
        };
        let further = entries.iter().take(max_files - 1).take_while(|entry| {
            bytes_left = bytes_left.saturating_sub(entry.bytes + HEADING_BYTES);
            hits_left = hits_left.saturating_sub(entry.count);
            bytes_left > 0 && hits_left > 0
        });
        let size = entries.len().min(further.count() + 1);
        let skips = std::iter::once(std::mem::take(&mut skip)).chain(std::iter::repeat(0));
        let batch = Vec::from_iter(entries.drain(..size).zip(skips));
        let missing = Vec::from_iter(
            batch
                .iter()
                .filter(|(it, skip)| it.loaded.is_none() || *skip > 0),
        );
        let load = |(it, skip): &&(Entry<S::File>, usize)| {
            searched.load(
                it.file,
                it.selection,
                Wanted {
                    skip: *skip,
                    ..wanted
                },
            )
        };
        let mut loaded = parallel::map(&missing, load).into_iter();
        let mut batch = batch.into_iter();
        while let Some((mut entry, skip)) = batch.next() {
            let shown = layout.shown;
            let kept = entry.loaded.take().filter(|_| skip == 0).map(|it| Ok(*it));
            let hits = kept.or_else(|| loaded.next()).transpose()?;
            if !hits.is_some_and(|hits| layout.add(&hits, skip)) {
                (batch.rev()).for_each(|(entry, _)| entries.push_front(entry));
                if layout.shown == shown {
                    entries.push_front(entry);
                }
                return Ok(entries);
            }
        }
    }
    Ok(entries)
}

/// Names the next files, so that an agent can go straight to the one that it wants.
pub(super) fn next_files<S: Searched>(searched: &S, rest: &VecDeque<Entry<S::File>>) -> String {
    let mut line = String::new();
    for entry in rest.iter().take_while(|it| !it.is_minor()) {
        let file = format!("{} ({})", searched.name(entry.file), S::count(entry.file));
        if line.len() + file.len() > NEXT_FILES_BYTES {
            break;
        }
        line += if line.is_empty() { "next: " } else { ", " };
        line += &file;
    }
    if line.is_empty() { line } else { line + "\n" }
}
