//! Counts a connection's threads, and holds the jobs that must wait for one.
//!
//! Invariant: while the backlog has room, one thread is free to read, so a `cancel` is always heard.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};
use protocol::frame;

const MAX_RUNNING: usize = 64;
/// One to take the next frame, and one to read while that one works.
const MAX_FREE: usize = 2;
/// Past this, the connection's frames are left unread.
const MAX_BACKLOG_BYTES: usize = frame::MAX_BYTES;
/// What keeping a job costs beside its text.
const JOB_OVERHEAD_BYTES: usize = 4 << 10;

pub(super) struct Crew<J> {
    state: Mutex<State<J>>,
    backlog_shrank: Condvar,
}

struct State<J> {
    running: usize,
    free: usize,
    backlog: VecDeque<(J, usize)>,
    backlog_bytes: usize,
}

pub(super) enum Next<J> {
    Run(J),
    Read,
    Retire,
}

impl<J> Crew<J> {
    /// With one free thread.
    pub(super) fn new() -> Self {
        let state = State {
            running: 0,
            free: 1,
            backlog: VecDeque::new(),
            backlog_bytes: 0,
        };
        Self {
            state: Mutex::new(state),
            backlog_shrank: Condvar::new(),
        }
    }

    /// For a free thread that has read a job. Returns it, unless it has to wait.
    /// `hire` starts another thread, and says whether it could.
    pub(super) fn admit(&self, job: J, bytes: usize, hire: impl FnOnce() -> bool) -> Option<J> {
        let mut state = self.state.lock();
        self.backlog_shrank
            .wait_while(&mut state, |state| state.backlog_bytes > MAX_BACKLOG_BYTES);
        if state.running == MAX_RUNNING {
            state.backlog_bytes += bytes + JOB_OVERHEAD_BYTES;
            state.backlog.push_back((job, bytes + JOB_OVERHEAD_BYTES));
            return None;
        }
        state.running += 1;
        state.free -= 1;
        if state.free == 0 && hire() {
            state.free = 1;
        }
        Some(job)
    }

    /// For a thread that has finished a job.
    pub(super) fn next(&self) -> Next<J> {
        let mut state = self.state.lock();
        if let Some((job, bytes)) = state.backlog.pop_front() {
            state.backlog_bytes -= bytes;
            self.backlog_shrank.notify_one();
            return Next::Run(job);
        }
        state.running -= 1;
        if state.free >= MAX_FREE {
            return Next::Retire;
        }
        state.free += 1;
        Next::Read
    }
}
