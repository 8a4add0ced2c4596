//! Counts a connection's threads, and holds the tasks that must wait for one.
//!
//! Invariant: until the backlog is full, one thread is free to read, so a `cancel` is always heard.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};
use protocol::frame;

const MAX_RUNNING: usize = 64;
/// One free thread takes the next frame, and the other reads while that one works.
const MAX_FREE: usize = 2;
/// Past this, the connection's frames are left unread.
const MAX_BACKLOG_BYTES: usize = frame::MAX_BYTES;
/// Keeping a task costs this much beside its text.
const TASK_OVERHEAD_BYTES: usize = 4 << 10;

pub(super) struct Workers<T> {
    state: Mutex<State<T>>,
    backlog_shrank: Condvar,
}

struct State<T> {
    running: usize,
    free: usize,
    backlog: VecDeque<(T, usize)>,
    backlog_bytes: usize,
}

pub(super) enum Next<T> {
    Run(T),
    Read,
    Exit,
}

impl<T> Workers<T> {
    /// Starts with one free thread.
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

    /// A free thread calls this with the task that it has read, and gets it back unless it has to wait.
    /// `spawn` starts another thread, and says whether it could.
    pub(super) fn admit(&self, task: T, bytes: usize, spawn: impl FnOnce() -> bool) -> Option<T> {
        let mut state = self.state.lock();
        self.backlog_shrank
            .wait_while(&mut state, |state| state.backlog_bytes > MAX_BACKLOG_BYTES);
        if state.running == MAX_RUNNING {
            state.backlog_bytes += bytes + TASK_OVERHEAD_BYTES;
            state.backlog.push_back((task, bytes + TASK_OVERHEAD_BYTES));
            return None;
        }
        state.running += 1;
        state.free -= 1;
        if state.free == 0 && spawn() {
            state.free = 1;
        }
        Some(task)
    }

    /// Says what a thread does after it has finished a task.
    pub(super) fn next(&self) -> Next<T> {
        let mut state = self.state.lock();
        if let Some((task, bytes)) = state.backlog.pop_front() {
            state.backlog_bytes -= bytes;
            self.backlog_shrank.notify_one();
            return Next::Run(task);
        }
        state.running -= 1;
        if state.free >= MAX_FREE {
            return Next::Exit;
        }
        state.free += 1;
        Next::Read
    }
}
