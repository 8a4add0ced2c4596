//! Spreads work over the cores.
//!
//! Each job has threads of its own: the kernel then shares the cores between a slow search and a
//! quick one, and neither queues.

mod helpers;

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use parking_lot::Mutex;

pub use helpers::{STACK_BYTES, spawn};

/// Each thread of a [`map`] may hold a syntax tree, so this bounds memory.
const MAX_MAP_THREADS: usize = 8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

pub fn cores() -> usize {
    *CORES
}

/// Hands out `0..items` in batches, each once.
pub struct Batches {
    next: AtomicUsize,
    items: usize,
    size: usize,
}

impl Batches {
    pub fn new(items: usize, size: usize) -> Self {
        Self {
            next: AtomicUsize::new(0),
            items,
            size,
        }
    }

    #[inline]
    pub fn take(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(self.size, Ordering::Relaxed);
        (start < self.items).then(|| start..self.items.min(start + self.size))
    }
}

/// Runs `work` on this thread and up to `threads - 1` helpers. Its argument is true on a helper.
///
/// Any helper may be left out, so each call must go on until no work remains.
pub fn run<T: Send>(threads: usize, work: impl Fn(bool) -> T + Sync) -> Vec<T> {
    let others = Mutex::new(Vec::new());
    let help = || {
        let result = work(true);
        others.lock().push(result);
    };
    let count = threads.min(*CORES).saturating_sub(1);
    let own = helpers::alongside(count, &help, || work(false));
    std::iter::once(own).chain(others.into_inner()).collect()
}

/// Runs `own` on this thread, and `other` on a helper if one begins before `own` has ended.
pub fn join<A, B: Send>(own: impl FnOnce() -> A, other: impl Fn() -> B + Sync) -> (A, B) {
    let result = Mutex::new(None);
    let help = || *result.lock() = Some(other());
    let own = helpers::alongside(usize::from(*CORES > 1), &help, own);
    (own, result.into_inner().unwrap_or_else(other))
}

/// Applies `work`, which may be as heavy as a parse, to each item. Results keep the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_with(items, items.len(), || (), |(), item| work(item))
}

/// Works as [`map`] does, on at most `threads` threads that each have a state of their own.
pub fn map_with<T: Sync, S, R: Send>(
    items: &[T],
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    // Neighbouring items often share something, such as a folder.
    let batches = Batches::new(items.len(), (items.len() / 1024).clamp(1, 32));
    let drain = |_| {
        let (mut state, claimed) = (new_state(), std::iter::from_fn(|| batches.take()).flatten());
        claimed
            .map(|index| (index, work(&mut state, &items[index])))
            .collect::<Vec<_>>()
    };
    let shares = run(MAX_MAP_THREADS.min(threads), drain);
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_map_keeps_the_order_of_any_number_of_items() {
        for count in [0, 1, 1000] {
            let items: Vec<usize> = (0..count).collect();
            assert_eq!(super::map(&items, |item| *item), items);
        }
    }
}
