//! Stops the planning of a call that was cancelled, or that takes too long.

use std::cell::Cell;
use std::time::{Duration, Instant};

use vfs::Cancel;

use crate::{Error, Result};

pub(crate) struct Deadline {
    cancel: Cancel,
    started: Instant,
    timeout: Duration,
    ticks: Cell<u32>,
}

impl Deadline {
    pub fn new(cancel: &Cancel, timeout: Duration) -> Self {
        Self {
            cancel: cancel.clone(),
            started: Instant::now(),
            timeout,
            ticks: Cell::new(0),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        match self.started.elapsed() > self.timeout {
            true => Err(Error::Timeout(self.timeout.as_secs())),
            false => Ok(()),
        }
    }

    /// Checks only now and then, which makes it cheap enough to call for each line.
    pub fn tick(&self) -> Result<()> {
        self.ticks.set(self.ticks.get().wrapping_add(1));
        match self.ticks.get() % 1024 {
            0 => self.check(),
            _ => Ok(()),
        }
    }
}
