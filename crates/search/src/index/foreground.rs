//! Lets foreground requests go before the index's build, which would otherwise take half of every core.
//!
//! A lower thread priority would do that too, but without a bound: steady unindexed searches
//! could then starve the very build that makes them quick.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Each builder pauses for at most this long in all during one batch.
pub(super) const MAX_PAUSE: Duration = Duration::from_secs(2);
const RECHECK: Duration = Duration::from_millis(2);

/// Counts the requests that someone is waiting for.
#[derive(Default)]
pub(crate) struct ForegroundRequests(AtomicUsize);

/// Indexing pauses while this guard lives.
pub struct ForegroundGuard<'a>(&'a ForegroundRequests);

impl ForegroundRequests {
    pub(crate) fn begin(&self) -> ForegroundGuard<'_> {
        self.0.fetch_add(1, Relaxed);
        ForegroundGuard(self)
    }

    /// Sleeps until no request runs or `remaining` is used up. The caller must hold no lock.
    pub(super) fn wait_until_idle(&self, remaining: &mut Duration) {
        while self.0.load(Relaxed) > 0 && !remaining.is_zero() {
            let started = Instant::now();
            std::thread::sleep(RECHECK);
            *remaining = remaining.saturating_sub(started.elapsed());
        }
    }
}

impl Drop for ForegroundGuard<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builder_waits_only_for_a_request_and_not_forever() {
        let (requests, mut remaining) = (ForegroundRequests::default(), 3 * RECHECK);
        drop(requests.begin());
        requests.wait_until_idle(&mut remaining);
        assert_eq!(remaining, 3 * RECHECK);
        let _endless = requests.begin();
        requests.wait_until_idle(&mut remaining);
        assert!(remaining.is_zero());
    }
}
