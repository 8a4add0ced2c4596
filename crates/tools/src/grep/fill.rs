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

pub(super) fn page<S: Searched>(
    request: &Request,
    searched: &S,
    mut entries: VecDeque<Entry<S::File>>,
    layout: &mut Layout,
) -> Result<()> {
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
        for (entry, skip) in batch {
            let kept = entry.loaded.filter(|_| skip == 0).map(|it| Ok(*it));
            let hits = kept.or_else(|| loaded.next()).transpose()?;
            if !hits.is_some_and(|hits| layout.add(&hits, skip)) {
                return Ok(());
            }
        }
    }
    Ok(())
}
