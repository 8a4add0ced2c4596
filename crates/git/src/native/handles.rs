//! Lends out libgit2's handles, and closes them soon after.
//!
//! A handle keeps each pack that it has read open and mapped, even once `git gc` has deleted it.
//! So one is reused only for a moment, and only while the packs and the refs are the same files.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use git2::Repository;
use parking_lot::Mutex;

use crate::error::Result;
use crate::layout::Layout;
use crate::probe;

/// Each handle has caches of its own, so only a few are kept.
const MAX_IDLE: usize = 2;
/// This covers a burst of calls. Opening a repository again takes well under a millisecond.
const LIFETIME: Duration = Duration::from_millis(500);

/// The times at which the folder of packs, and the packed refs, last changed.
type Stamp = [Option<(i64, i64)>; 2];

#[derive(Default)]
pub struct Handles(Arc<Mutex<Pool>>);

#[derive(Default)]
struct Pool {
    idle: Vec<Repository>,
    stamp: Stamp,
    /// This changes when the pool is emptied, so that no handle lent before then comes back.
    generation: u64,
    is_timer_running: bool,
}

/// A handle for one thread. Dropping it closes it.
pub struct Handle {
    pub repo: Repository,
    generation: u64,
}

impl Pool {
    fn empty(&mut self) {
        self.idle.clear();
        self.generation += 1;
    }
}

impl Handles {
    pub fn take(&self, layout: &Layout) -> Result<Handle> {
        let stamp = ["objects/pack", "packed-refs"].map(|name| {
            let meta = layout.common_dir.join(name).metadata().ok()?;
            Some((meta.ctime(), meta.ctime_nsec()))
        });
        let mut pool = self.0.lock();
        if std::mem::replace(&mut pool.stamp, stamp) != stamp {
            pool.empty();
        }
        let (idle, generation) = (pool.idle.pop(), pool.generation);
        drop(pool);
        let repo = idle.map_or_else(|| probe::open(layout), Ok)?;
        Ok(Handle { repo, generation })
    }

    pub fn put_back(&self, handle: Handle) {
        let mut pool = self.0.lock();
        if handle.generation != pool.generation || pool.idle.len() == MAX_IDLE {
            return;
        }
        if !pool.is_timer_running {
            let shared = Arc::downgrade(&self.0);
            let expire = move || {
                thread::sleep(LIFETIME);
                if let Some(shared) = shared.upgrade() {
                    let mut pool = shared.lock();
                    pool.is_timer_running = false;
                    pool.empty();
                }
            };
            let timer = thread::Builder::new().name("git-handles".into());
            pool.is_timer_running = timer.spawn(expire).is_ok();
        }
        if pool.is_timer_running {
            pool.idle.push(handle.repo);
        }
    }

    /// Closes the idle handles now, and the others when they come back.
    pub fn close_all(&self) {
        self.0.lock().empty();
    }
}
