//! Keeps segments in step with the file set.
//!
//! Invariant: each listed file is either pending, and searched whole, or live
//! in exactly one segment that saw its current bytes.

mod catalog;
mod maintain;
mod snapshot;
mod store;
mod urgency;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use vfs::{Scope, Source, Vfs, View};

use catalog::Catalog;
pub(crate) use snapshot::Snapshot;
use urgency::Urgency;
pub use urgency::Urgent;

/// Loading a stored index is quicker than searching without it, but a query need not bet on that for long.
const LOAD_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Building,
    Ready,
    /// The root is too broad to crawl.
    Off,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub phase: Phase,
    pub files: usize,
    /// Searched whole by every query, for now.
    pub pending_files: usize,
    pub bytes: u64,
    pub segments: usize,
    /// Why the last segment could not be stored.
    pub problem: Option<String>,
}

pub(crate) struct Index {
    pub(crate) vfs: Vfs,
    catalog: Mutex<Catalog>,
    /// Signals a finished load to queries, and work or a stop to the maintainer.
    changed: Condvar,
    stopped: AtomicBool,
    is_working: AtomicBool,
    pub(crate) urgency: Urgency,
}

impl Index {
    pub(crate) fn new(vfs: Vfs) -> Self {
        Self {
            vfs,
            catalog: Mutex::default(),
            changed: Condvar::new(),
            stopped: AtomicBool::new(false),
            is_working: AtomicBool::new(false),
            urgency: Urgency::default(),
        }
    }

    pub(crate) fn start(self: &Arc<Self>, folder: Option<PathBuf>) {
        if self.vfs.is_too_broad() {
            return;
        }
        let index = self.clone();
        let mut catalog = self.catalog.lock();
        match std::thread::Builder::new()
            .name("index".into())
            .spawn(move || maintain::run(&index, folder))
        {
            Ok(_) => catalog.is_loading = true,
            Err(error) => {
                catalog.problem = Some(format!("cannot start the indexing thread: {error}"))
            }
        }
    }

    pub(crate) fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
        let _ordered_with_the_wait = self.catalog.lock();
        self.changed.notify_all();
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// The index as of the scope's barrier, or later.
    pub(crate) fn snapshot(&self, scope: &Scope) -> Snapshot {
        let mut catalog = self.catalog.lock();
        if catalog.is_loading {
            self.changed
                .wait_while_for(&mut catalog, |catalog| catalog.is_loading, LOAD_PATIENCE);
        }
        if let Source::Listed(view, _) = &scope.source {
            self.advance(&mut catalog, view);
        }
        catalog.snapshot()
    }

    /// Takes in the changes so far, without waiting for a query to bring them.
    pub(crate) fn catch_up(&self) {
        if let Ok(view) = self.vfs.sync() {
            self.advance(&mut self.catalog.lock(), &view);
        }
    }

    fn advance(&self, catalog: &mut Catalog, view: &View) {
        if catalog.advance(&view.unrestricted()) && catalog.needs_work() {
            self.changed.notify_all();
        }
    }

    pub(crate) fn is_working(&self) -> bool {
        self.is_working.load(Ordering::Relaxed)
    }

    pub(crate) fn status(&self) -> Status {
        if !self.catalog.lock().is_loading {
            self.catch_up();
        }
        let status = self.catalog.lock().status();
        if self.vfs.is_too_broad() {
            Status {
                phase: Phase::Off,
                ..status
            }
        } else {
            status
        }
    }
}
