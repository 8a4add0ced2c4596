//! Tells a walk that is slow from one that is stuck.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

static STEPS: AtomicU64 = AtomicU64::new(0);

/// A walk calls this for each entry that it meets.
pub fn step() {
    STEPS.fetch_add(1, Relaxed);
}

/// Returns once `lock` is free, or a walk has taken a step, as its holder may be doing.
pub fn wait_unless_walking<T>(lock: &Mutex<T>) {
    let steps = STEPS.load(Relaxed);
    while lock.try_lock_for(POLL_INTERVAL).is_none() && STEPS.load(Relaxed) == steps {}
}
