//! Stops the planning of a call that was cancelled, or that takes too long.

use std::cell::Cell;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use vfs::Cancel;

use crate::{Error, Result};

/// It counts the processor time of the thread that made it, so a busy machine changes no answer.
pub(crate) struct Deadline {
    cancel: Cancel,
    started: Duration,
    timeout: Duration,
    ticks: Cell<u32>,
}

impl Deadline {
    pub fn new(cancel: &Cancel, timeout: Duration) -> Self {
        Self {
            cancel: cancel.clone(),
            started: processor_time(),
            timeout,
            ticks: Cell::new(0),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        match processor_time().saturating_sub(self.started) > self.timeout {
            true => Err(Error::Timeout(self.timeout.as_secs())),
            false => Ok(()),
        }
    }

    /// Checks only now and then, which makes it cheap enough to call for each line.
    pub fn tick(&self) -> Result<()> {
        self.ticks.set(self.ticks.get().wrapping_add(1));
        match self.ticks.get() % 4096 {
            0 => self.check(),
            _ => Ok(()),
        }
    }
}

fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
