//! Tells a server that is too busy to answer from one that hangs.
//!
//! A server with one thread, such as pyright, sends nothing at all while it checks a large file.
//! So silence counts only while its processes are doing no work.

use std::time::{Duration, Instant};

use exec::Activity;

/// A server that works this many timeouts without a word is taken to be in an endless loop.
const TIMEOUTS_WHILE_BUSY: u32 = 20;
/// An idle server's timers take less than one part in this many of a core.
pub(crate) const IDLE_SHARE: u32 = 100;
/// Processor time is too coarse to show less work than this.
pub(crate) const MIN_WORK: Duration = Duration::from_millis(30);
/// A server counts as busy for this long after it was seen at work.
const BUSY_FOR: Duration = Duration::from_secs(1);

/// It runs while a server owes an answer and sends nothing at all.
#[derive(Clone, Copy)]
pub(crate) struct HangTimer {
    started: Instant,
    last_work: Option<Instant>,
    /// The time and the processor time against which work is measured.
    baseline: Option<(Instant, Duration)>,
}

impl HangTimer {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            last_work: None,
            baseline: None,
        }
    }

    pub fn observe(&mut self, Activity { cpu, is_running }: Activity) {
        let now = Instant::now();
        let (then, earlier) = *self.baseline.get_or_insert((now, cpu));
        if is_running || cpu.saturating_sub(earlier) >= MIN_WORK.max((now - then) / IDLE_SHARE) {
            (self.last_work, self.baseline) = (Some(now), Some((now, cpu)));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.last_work.is_some_and(|at| at.elapsed() < BUSY_FOR)
    }

    /// Returns how much longer the server may stay as it is.
    pub fn remaining(&self, timeout: Duration) -> Duration {
        let idle = self.last_work.unwrap_or(self.started).elapsed();
        let longest = timeout.saturating_mul(TIMEOUTS_WHILE_BUSY);
        (timeout.saturating_sub(idle)).min(longest.saturating_sub(self.started.elapsed()))
    }
}
