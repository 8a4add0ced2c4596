//! Gives freed memory back once the daemon falls idle.
//!
//! The allocator does that only while it is in use, so an index's build would otherwise leave
//! its peak behind for as long as nobody calls.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::allocator::release_free_memory;
use crate::state::Daemon;

const IDLE_DELAY: Duration = Duration::from_secs(1);

/// Releases memory after each spell of work, and sleeps in between.
pub(crate) async fn release_when_idle(daemon: Arc<Daemon>) {
    loop {
        sleep(IDLE_DELAY).await;
        let is_idle = daemon
            .activity
            .idle_for()
            .is_some_and(|idle| idle >= IDLE_DELAY);
        if is_idle && !daemon.workspace.is_indexing() {
            release_free_memory();
            daemon.activity.next_end().await;
        }
    }
}
