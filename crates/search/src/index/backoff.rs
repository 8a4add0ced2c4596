//! Keeps files that change again and again, such as logs, from being indexed each time.
//!
//! Such a file stays pending, so every query still searches its current bytes.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use vfs::{RelPath, Stamp};

/// After each indexing, a file must be unchanged for the next of these before another.
const QUIET: [Duration; 4] = [
    Duration::from_secs(2),
    Duration::from_secs(10),
    Duration::from_secs(30),
    Duration::from_secs(120),
];
/// A file that was not indexed for this long starts afresh.
const FORGET_AFTER: Duration = Duration::from_secs(30 * 60);

/// Holds each file's index in `QUIET`, and when it was last indexed.
#[derive(Default)]
pub(super) struct Backoff(HashMap<RelPath, (usize, Instant)>);

impl Backoff {
    /// Notes that these files are about to be indexed.
    pub(super) fn record<'a>(&mut self, paths: impl Iterator<Item = &'a RelPath>) {
        self.0.retain(|_, (_, last)| last.elapsed() < FORGET_AFTER);
        let now = Instant::now();
        for path in paths {
            let step = self.0.get(path).map_or(0, |(step, _)| step + 1);
            self.0
                .insert(path.clone(), (step.min(QUIET.len() - 1), now));
        }
    }

    pub(super) fn is_due(&self, path: &RelPath, stamp: &Stamp) -> bool {
        let entry = self.0.get(path);
        entry.is_none_or(|&(step, _)| stamp.age() >= QUIET[step])
    }
}
