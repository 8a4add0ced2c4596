//! Keeps segments in step with the file set.
//!
//! Invariant: each listed file is either pending, and searched whole, or live
//! in exactly one segment, at a document that has the hash of its current bytes.

mod backoff;
mod catalog;
mod folder;
mod foreground;
mod maintain;
mod manifest;
mod merging;
mod shard;
mod snapshot;
mod store;
mod update;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use vfs::{FirstWalk, Scope, ScopeSource, Vfs, View};

use catalog::Catalog;
pub use catalog::{Phase, Status};
pub use folder::remove_unused;
use foreground::ForegroundRequests;
pub use foreground::{ForegroundGuard, Pause};
use snapshot::Snapshot;

/// A query waits this long for a stored index to load, and then searches without it.
const LOAD_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Index {
    pub(crate) vfs: Vfs,
    catalog: Mutex<Catalog>,
    /// Wakes queries when the load ends, and the indexing thread when it has work or must stop.
    changed: Condvar,
    stopped: AtomicBool,
    is_working: AtomicBool,
    /// The indexing thread has found no stored index, and starts the first walk.
    starts_empty: AtomicBool,
    pub(crate) foreground: ForegroundRequests,
}

impl Index {
    pub(crate) fn new(vfs: Vfs) -> Self {
        Self {
            vfs,
            catalog: Mutex::default(),
            changed: Condvar::new(),
            stopped: AtomicBool::new(false),
            is_working: AtomicBool::new(false),
            starts_empty: AtomicBool::new(false),
            foreground: ForegroundRequests::default(),
        }
    }

    pub(crate) fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
        // Taking the lock keeps the wake-up from being lost just before the thread waits.
        let _catalog = self.catalog.lock();
        self.changed.notify_all();
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.catalog.lock().heap_bytes()
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// Returns the first walk, if it still runs and no index will be at hand when it ends.
    pub(crate) fn walk_to_follow(&self) -> Option<Arc<FirstWalk>> {
        (self.vfs.first_walk()).filter(|_| self.starts_empty.load(Ordering::Relaxed))
    }

    /// Returns the index in a state at least as recent as the scope's view of the files.
    pub(crate) fn snapshot(&self, scope: &Scope) -> Snapshot {
        let mut catalog = self.catalog.lock();
        if catalog.is_loading {
            self.changed
                .wait_while_for(&mut catalog, |catalog| catalog.is_loading, LOAD_TIMEOUT);
        }
        if let ScopeSource::Listed(view, _) = &scope.source {
            self.advance(&mut catalog, view);
        }
        let pending = catalog.current.pending.len();
        if catalog.is_loading {
            tracing::debug!("searching without the index: it is not loaded yet");
        } else if pending > 0 {
            tracing::debug!("searching {pending} files whole: they are not indexed yet");
        }
        catalog.current.clone()
    }

    /// Applies the file changes so far, without waiting for a query to do it.
    pub(crate) fn catch_up(&self) {
        if let Ok(view) = self.vfs.sync() {
            self.advance(&mut self.catalog.lock(), &view);
        }
    }

    fn advance(&self, catalog: &mut Catalog, view: &View) {
        catalog.advance(&view.unrestricted());
        // A file may become due with no change to it.
        if catalog.needs_work() {
            self.changed.notify_all();
        }
    }

    pub(crate) fn is_working(&self) -> bool {
        self.is_working.load(Ordering::Relaxed)
    }

    pub(crate) fn status(&self) -> Status {
        if !self.catalog.lock().is_loading && self.vfs.first_walk().is_none() {
            self.catch_up();
        }
        let mut status = self.catalog.lock().status();
        if self.vfs.is_too_broad() {
            status.phase = Phase::Off;
        }
        status
    }
}
