//! Lets foreground requests go before the index's build, which would otherwise take half of every core.
//!
//! A lower thread priority would do that too, but without a bound: steady unindexed searches
//! could then starve the very build that makes them quick.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Each builder pauses for at most this long in all during one batch.
const MAX_PAUSE: Duration = Duration::from_secs(2);
const RECHECK: Duration = Duration::from_millis(2);
/// Calls come in bursts, and the client needs the cores between them.
const BURST_GAP: Duration = Duration::from_millis(250);

/// Counts the requests that someone is waiting for.
#[derive(Default)]
pub(crate) struct ForegroundRequests {
    running: AtomicUsize,
    begun: AtomicU64,
}

/// Indexing pauses while this guard lives.
pub struct ForegroundGuard<'a>(&'a ForegroundRequests);

/// How one builder gives way.
pub struct Pause {
    remaining: Duration,
    /// It goes on only once no request has run for this long.
    quiet: Duration,
    /// The number of requests that it has given way to.
    seen: Option<u64>,
}

impl Pause {
    pub(super) fn short() -> Self {
        Self {
            remaining: MAX_PAUSE,
            quiet: Duration::ZERO,
            seen: None,
        }
    }

    /// This suits work that takes the cores for seconds.
    pub(super) fn long() -> Self {
        Self {
            quiet: BURST_GAP,
            ..Self::short()
        }
    }

    /// This suits work that may as well never be done.
    pub fn unbounded() -> Self {
        Self {
            remaining: Duration::MAX,
            ..Self::long()
        }
    }
}

impl ForegroundRequests {
    pub(crate) fn begin(&self) -> ForegroundGuard<'_> {
        self.running.fetch_add(1, Relaxed);
        self.begun.fetch_add(1, Relaxed);
        ForegroundGuard(self)
    }

    /// Sleeps until the requests are over or the pause is used up. The caller must hold no lock.
    pub(crate) fn wait_until_idle(&self, pause: &mut Pause) {
        let mut quiet_left = Duration::ZERO;
        while !pause.remaining.is_zero() {
            let begun = self.begun.load(Relaxed);
            let is_new = pause.seen.replace(begun).is_some_and(|seen| seen != begun);
            let is_busy = self.running.load(Relaxed) > 0;
            if is_busy || is_new {
                quiet_left = pause.quiet;
            }
            if !is_busy && quiet_left.is_zero() {
                return;
            }
            let started = Instant::now();
            std::thread::sleep(RECHECK.max(pause.quiet / 8));
            pause.remaining = pause.remaining.saturating_sub(started.elapsed());
            quiet_left = quiet_left.saturating_sub(started.elapsed());
        }
    }
}

impl Drop for ForegroundGuard<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builder_waits_only_for_a_request_and_not_forever() {
        let (requests, mut pause) = (ForegroundRequests::default(), Pause::short());
        pause.remaining = 3 * RECHECK;
        drop(requests.begin());
        requests.wait_until_idle(&mut pause);
        assert_eq!(pause.remaining, 3 * RECHECK);
        let _endless = requests.begin();
        requests.wait_until_idle(&mut pause);
        assert!(pause.remaining.is_zero());
    }
}
