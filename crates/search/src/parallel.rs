//! Spreads work over the cores.
//!
//! Threads are started for the job, not pooled: the kernel then shares the
//! cores between a slow search and a quick one, and neither queues.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Hands out `0..items` in batches, each once.
pub(crate) struct Batches {
    next: AtomicUsize,
    items: usize,
    size: usize,
}

impl Batches {
    pub(crate) fn new(items: usize, size: usize) -> Self {
        Self {
            next: AtomicUsize::new(0),
            items,
            size,
        }
    }

    pub(crate) fn take(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(self.size, Ordering::Relaxed);
        (start < self.items).then(|| start..self.items.min(start + self.size))
    }
}

/// Runs `work` on this thread and on up to `threads - 1` more, telling it whether it is one of those.
pub(crate) fn run<T: Send>(threads: usize, work: impl Fn(bool) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(*CORES))
            .filter_map(|_| {
                thread::Builder::new()
                    .spawn_scoped(scope, || work(true))
                    .ok()
            })
            .collect();
        let own = work(false);
        let others = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        std::iter::once(own).chain(others).collect()
    })
}
