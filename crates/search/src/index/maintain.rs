//! The background thread: loads stored segments, then indexes whatever is pending.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use parallel::Batches;
use vfs::{FileEntry, RelPath, Retain};

use super::Index;
use super::store::Store;
use super::urgency::PATIENCE;

use crate::segment::Builder;

/// The source bytes in one segment, which bound a builder's memory.
const SEGMENT_BYTES: u64 = 64 << 20;
/// A larger file is searched whole by every query.
const MAX_FILE_BYTES: u64 = 128 << 20;
/// Even an empty file takes a signature's worth of work and space.
const MIN_FILE_BYTES: u64 = 2 << 10;
const MAX_BUILDERS: usize = 8;
/// Lets a burst of changes end before we index its first files.
const SETTLE: Duration = Duration::from_millis(200);
/// Outlasts a clock tick, after which a new file's stamp can be trusted.
const TICK: Duration = Duration::from_millis(25);

pub(super) fn run(index: &Index, folder: Option<PathBuf>) {
    index.is_working.store(true, Relaxed);
    let store = load(index, folder);
    if index_pending(index, &store) {
        sleep(TICK);
        index_pending(index, &store);
    }
    index.catalog.lock().is_built = true;
    loop {
        index.is_working.store(false, Relaxed);
        index
            .changed
            .wait_while(&mut index.catalog.lock(), |catalog| {
                !catalog.needs_work() && !index.is_stopped()
            });
        index.is_working.store(true, Relaxed);
        sleep(SETTLE);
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
    // The next daemon will trust the stamp alone.
    let left = files
        .extract_if(.., |(_, entry)| entry.stamp.is_racy())
        .count();
    let groups = split(&files);
    let (first_id, batches) = (store.reserve(groups.len()), Batches::new(groups.len(), 1));
    parallel::run(groups.len().min(MAX_BUILDERS), |_| {
        let mut patience = PATIENCE;
        while let Some(batch) = batches.take() {
            let files = groups[batch.start];
            let Some(bytes) = build(index, files, &mut patience) else {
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
    left > 0
}

/// Runs of files, each for one segment.
fn split(files: &[(RelPath, FileEntry)]) -> Vec<&[(RelPath, FileEntry)]> {
    let mut bytes = 0;
    let ends_segment = |(_, entry): &(RelPath, FileEntry)| {
        bytes += entry.stamp.size.clamp(MIN_FILE_BYTES, MAX_FILE_BYTES);
        bytes >= SEGMENT_BYTES && std::mem::take(&mut bytes) > 0
    };
    files.split_inclusive(ends_segment).collect()
}

/// `None` if the index was stopped meanwhile.
fn build(
    index: &Index,
    files: &[(RelPath, FileEntry)],
    patience: &mut Duration,
) -> Option<Vec<u8>> {
    let (mut builder, mut buffer, mut copy) = (Builder::new(), Vec::new(), Vec::new());
    for (path, FileEntry { stamp, .. }) in files {
        index.urgency.give_way(patience);
        if index.is_stopped() {
            return None;
        }
        // The builder cannot take back a file that shrank under it, so it gets a copy.
        let keep_copy = |bytes: &[u8]| {
            // A NUL near the start is all that a binary file needs to show, however large it is.
            let head = &bytes[..bytes.len().min(8 << 10)];
            let is_binary = !vfs::text::is_utf16(head) && head.contains(&0);
            let fits = is_binary || bytes.len() as u64 <= MAX_FILE_BYTES;
            if fits {
                if is_binary { head } else { bytes }.clone_into(&mut copy);
            }
            fits
        };
        let is_copied = index
            .vfs
            .contents()
            .with_file(path, stamp, Retain::No, &mut buffer, keep_copy)
            .unwrap_or(false);
        builder.add(path.clone(), *stamp, is_copied.then_some(&copy));
    }
    Some(builder.finish())
}
