//! What a process tree is doing at one moment.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// The processor time that the tree has used, with that of the children that it has waited for.
    pub cpu: Duration,
    /// Some thread is on a processor, or waits for one.
    pub is_running: bool,
}

/// What is known of whether a process tree is blocked on its stdin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Reading {
    No,
    Unknown,
    Yes,
}
