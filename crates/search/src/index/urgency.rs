//! Lets requests go before the index's build, which would otherwise take half of every core.
//!
//! A lower thread priority would do that too, but without a bound: steady unindexed searches
//! could then starve the very build that makes them quick.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long each builder waits for requests, in all, during one batch.
pub(super) const PATIENCE: Duration = Duration::from_secs(2);
const RECHECK: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(crate) struct Urgency(AtomicUsize);

/// The index's build gives way while this lives.
pub struct Urgent<'a>(&'a Urgency);

impl Urgency {
    pub(crate) fn begin(&self) -> Urgent<'_> {
        self.0.fetch_add(1, Relaxed);
        Urgent(self)
    }

    /// Waits until nothing is urgent, or `patience` is spent. Hold no lock meanwhile.
    pub(super) fn give_way(&self, patience: &mut Duration) {
        while self.0.load(Relaxed) > 0 && !patience.is_zero() {
            let started = Instant::now();
            std::thread::sleep(RECHECK);
            *patience = patience.saturating_sub(started.elapsed());
        }
    }
}

impl Drop for Urgent<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builder_waits_only_for_a_request_and_not_forever() {
        let (urgency, mut patience) = (Urgency::default(), 3 * RECHECK);
        drop(urgency.begin());
        urgency.give_way(&mut patience);
        assert_eq!(patience, 3 * RECHECK);
        let _endless = urgency.begin();
        urgency.give_way(&mut patience);
        assert!(patience.is_zero());
    }
}
