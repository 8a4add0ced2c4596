//! Whether requests are running, and when the last one ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;

struct State {
    running: usize,
    last_end: Instant,
    /// Dropping it wakes [`Activity::next_end`].
    watcher: Option<oneshot::Sender<()>>,
}

#[derive(Clone)]
pub(crate) struct Activity(Arc<Mutex<State>>);

/// One running request.
pub(crate) struct Running(Activity);

impl Activity {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            running: 0,
            last_end: Instant::now(),
            watcher: None,
        })))
    }

    pub(crate) fn begin(&self) -> Running {
        self.0.lock().running += 1;
        Running(self.clone())
    }

    /// Starts the idle time again, for a connection or a request that has just arrived.
    pub(crate) fn touch(&self) {
        self.0.lock().last_end = Instant::now();
    }

    /// Waits until some request ends. Only one caller may wait at a time.
    pub(crate) async fn next_end(&self) {
        let (watcher, ended) = oneshot::channel();
        self.0.lock().watcher = Some(watcher);
        ended.await.ok();
    }

    /// Returns `None` while a request runs.
    pub(crate) fn idle_for(&self) -> Option<Duration> {
        let state = self.0.lock();
        (state.running == 0).then(|| state.last_end.elapsed())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        state.running -= 1;
        state.last_end = Instant::now();
        state.watcher = None;
    }
}
