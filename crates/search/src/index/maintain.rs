//! The indexing thread, which loads the stored segments and then indexes whatever is pending.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use parallel::Batches;
use vfs::{FileEntry, RelPath, Retain};

use super::Index;
use super::catalog::Catalog;
use super::foreground::MAX_PAUSE;
use super::store::Store;
use crate::segment::Builder;

/// A segment covers about this much source, which bounds a builder's memory.
const SEGMENT_BYTES: u64 = 64 << 20;
/// A larger file is searched whole by every query.
const MAX_FILE_BYTES: u64 = 128 << 20;
/// Even an empty file takes a signature's worth of work and space.
const MIN_FILE_BYTES: u64 = 2 << 10;
const MAX_BUILDERS: usize = 8;
/// Indexing waits this long, so that a burst of changes can end first.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// This wait outlasts a clock tick, after which a new file's stamp can be trusted.
const TICK: Duration = Duration::from_millis(25);

impl Index {
    pub(crate) fn start(self: &Arc<Self>, folder: Option<PathBuf>) {
        if self.vfs.is_too_broad() {
            return tracing::info!("keeping no index: the root is `/` or a home folder");
        }
        let index = self.clone();
        let mut catalog = self.catalog.lock();
        let thread = std::thread::Builder::new().name("index".into());
        match thread.spawn(move || run(&index, folder)) {
            Ok(_) => catalog.is_loading = true,
            Err(error) => {
                tracing::warn!("keeping no index: its thread cannot start: {error}");
                catalog.problem = Some(format!("cannot start the indexing thread: {error}"))
            }
        }
    }
}

fn run(index: &Index, folder: Option<PathBuf>) {
    index.is_working.store(true, Relaxed);
    let store = load(index, folder);
    if index_pending(index, &store) {
        sleep(TICK);
        index_pending(index, &store);
    }
    index.catalog.lock().is_built = true;
    loop {
        index.is_working.store(false, Relaxed);
        let is_idle = |catalog: &mut Catalog| !catalog.needs_work() && !index.is_stopped();
        index.changed.wait_while(&mut index.catalog.lock(), is_idle);
        index.is_working.store(true, Relaxed);
        sleep(DEBOUNCE);
        if index.is_stopped() {
            return;
        }
        index.catch_up();
        index_pending(index, &store);
    }
}

fn load(index: &Index, folder: Option<PathBuf>) -> Store {
    let (store, segments) = std::thread::scope(|scope| {
        std::thread::Builder::new()
            .spawn_scoped(scope, || index.catch_up())
            .ok();
        Store::open(folder)
    });
    index.catch_up();
    let mut catalog = index.catalog.lock();
    for stored in segments {
        catalog.adopt(stored, |_, entry| entry.changed_at == 0);
    }
    catalog.is_loading = false;
    index.changed.notify_all();
    store
}

/// Returns whether files were left for later because they have only just changed.
fn index_pending(index: &Index, store: &Store) -> bool {
    let mut files = index.catalog.lock().next_batch(SEGMENT_BYTES);
    // A later daemon judges a segment by stamps alone, so a racy stamp must not enter one.
    let left = files
        .extract_if(.., |(_, entry)| entry.stamp.is_racy())
        .count();
    if !files.is_empty() {
        tracing::info!(
            "indexing {} files, which are new, changed or in segments to merge",
            files.len()
        );
    }
    let groups = split(&files);
    let (first_id, batches) = (store.reserve(groups.len()), Batches::new(groups.len(), 1));
    parallel::run(groups.len().min(MAX_BUILDERS), |_| {
        let mut max_pause = MAX_PAUSE;
        while let Some(batch) = batches.take() {
            let files = groups[batch.start];
            let Some(bytes) = build(index, files, &mut max_pause) else {
                return;
            };
            let (stored, problem) = store.save(first_id + batch.start as u64, bytes);
            let view = index.vfs.latest();
            let mut catalog = index.catalog.lock();
            if let (Some(stored), Ok(view)) = (stored, view) {
                catalog.advance(&view);
                catalog.adopt(stored, |document, entry| {
                    entry.changed_at == files[document].1.changed_at
                });
            }
            catalog.problem = problem;
        }
    });
    index.catalog.lock().is_indexing_much = false;
    left > 0
}

/// Splits the files into runs, one for each segment.
fn split(files: &[(RelPath, FileEntry)]) -> Vec<&[(RelPath, FileEntry)]> {
    let mut bytes = 0;
    let ends_segment = |(_, entry): &(RelPath, FileEntry)| {
        bytes += entry.stamp.size.clamp(MIN_FILE_BYTES, MAX_FILE_BYTES);
        bytes >= SEGMENT_BYTES && std::mem::take(&mut bytes) > 0
    };
    files.split_inclusive(ends_segment).collect()
}

/// Returns a segment's bytes, or `None` if the index was stopped meanwhile.
fn build(
    index: &Index,
    files: &[(RelPath, FileEntry)],
    max_pause: &mut Duration,
) -> Option<Vec<u8>> {
    let (mut builder, mut buffer, mut copy) = (Builder::new(), Vec::new(), Vec::new());
    for (path, FileEntry { stamp, .. }) in files {
        index.foreground.wait_until_idle(max_pause);
        if index.is_stopped() {
            return None;
        }
        // The builder cannot undo adding a mapped file that then shrank, so it gets a copy.
        let keep_copy = |bytes: &[u8]| {
            // A NUL near the start proves a file binary, so the rest need not be copied.
            let head = &bytes[..bytes.len().min(8 << 10)];
            let is_binary = !vfs::text::is_utf16(head) && head.contains(&0);
            let fits = is_binary || bytes.len() as u64 <= MAX_FILE_BYTES;
            if fits {
                if is_binary { head } else { bytes }.clone_into(&mut copy);
            }
            fits
        };
        let contents = index.vfs.contents();
        let copied = contents.with_file(path, stamp, Retain::No, &mut buffer, keep_copy);
        let is_copied = copied.unwrap_or(false);
        builder.add(path.clone(), *stamp, is_copied.then_some(&copy));
    }
    Some(builder.finish())
}
