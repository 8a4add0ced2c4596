//! Hands out the files of the first walk as it finds them, so that a search need not wait for it.

use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};

use crate::{Cursor, RelPath, Stamp};

type Batch = Arc<[(RelPath, Stamp)]>;

/// The files that the first walk has listed so far. Some may be denied to a given caller.
#[derive(Default)]
pub struct FirstWalk {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    batches: Vec<Batch>,
    has_ended: bool,
    cursor: Option<Cursor>,
}

impl FirstWalk {
    /// Waits for the batch with this number. Returns `None` if the walk ends without one.
    pub fn batch(&self, index: usize) -> Option<Batch> {
        let mut state = self.state.lock();
        let is_to_come = |it: &mut State| it.batches.len() <= index && !it.has_ended;
        self.changed.wait_while(&mut state, is_to_come);
        state.batches.get(index).cloned()
    }

    /// Returns the point of the change log at which the batches were the whole file set. There is
    /// none while the walk runs, or if it failed.
    pub fn cursor(&self) -> Option<Cursor> {
        self.state.lock().cursor
    }
}

/// The walk's side of a [`FirstWalk`]. Dropping it ends the walk.
#[derive(Default)]
pub(crate) struct Publisher(Arc<FirstWalk>);

impl Publisher {
    pub(crate) fn subscribe(&self) -> Weak<FirstWalk> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn publish(&self, batch: Batch) {
        self.0.state.lock().batches.push(batch);
        self.0.changed.notify_all();
    }

    pub(crate) fn complete(self, cursor: Cursor) {
        self.0.state.lock().cursor = Some(cursor);
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.0.state.lock().has_ended = true;
        self.0.changed.notify_all();
    }
}
