//! Threads that are lent to one job at a time. Starting one takes as long as a small search does.
//!
//! A job never queues: if no helper is idle, a new one starts.

#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// The stack is large because tree-sitter recurses on some deeply nested input.
pub const STACK_BYTES: usize = 16 << 20;
const MAX_IDLE: usize = 16;
/// A helper ends after a longer job, which gives back the memory that its thread has cached.
const MAX_REUSED_JOB: Duration = Duration::from_millis(50);
/// A helper is often this close to its end, and sleeping until then would take longer.
const MAX_SPIN: Duration = Duration::from_micros(100);
/// One call often has several jobs in a row, and waking a sleeping core for each takes longer.
const STAY_AWAKE: Duration = Duration::from_micros(200);

type Work<'a> = &'a (dyn Fn() + Sync);
type Panic = Box<dyn Any + Send>;

static IDLE: Mutex<Vec<Arc<Helper>>> = Mutex::new(Vec::new());

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Offered(Work<'static>),
    Working,
    Done(Option<Panic>),
    Dismissed,
}

#[derive(Default)]
struct Helper {
    state: Mutex<State>,
    changed: Condvar,
}

/// Starts a thread that may parse.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let thread = std::thread::Builder::new().name(name.to_owned());
    thread.stack_size(STACK_BYTES).spawn(work).map(drop)
}

/// Runs `own` on this thread, and meanwhile `work` on up to `count` helpers.
///
/// A helper that has not begun when `own` returns is not waited for, and does nothing. A helper's
/// panic is raised again here.
pub(crate) fn alongside<T>(count: usize, work: Work, own: impl FnOnce() -> T) -> T {
    let mut lent = Lent(Vec::new(), Instant::now());
    // SAFETY: a helper uses `work` only between `Offered` and `Done`. `lent` knows of each helper
    // before its offer, and takes the offer back or waits for `Done` before this function is left,
    // whether by returning or by unwinding.
    let work = unsafe { std::mem::transmute::<Work, Work<'static>>(work) };
    for _ in 0..count {
        let idle = IDLE.lock().pop();
        let Some(helper) = idle.or_else(Helper::start) else {
            break;
        };
        lent.0.push_mut(helper).set(State::Offered(work));
    }
    let result = own();
    match lent.recall() {
        Some(panic) => resume_unwind(panic),
        None => result,
    }
}

/// The helpers of one job, and the time of its start.
struct Lent(Vec<Arc<Helper>>, Instant);

impl Lent {
    fn recall(&mut self) -> Option<Panic> {
        let mut panic = None;
        while let Some(helper) = self.0.pop() {
            panic = helper.wait().or(panic);
            let mut idle = IDLE.lock();
            match idle.len() < MAX_IDLE && self.1.elapsed() < MAX_REUSED_JOB {
                true => idle.push(helper),
                false => helper.set(State::Dismissed),
            }
        }
        panic
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.recall();
    }
}

impl Helper {
    fn start() -> Option<Arc<Self>> {
        let helper = Arc::new(Self::default());
        let own = helper.clone();
        let started = spawn("helper", move || own.serve());
        let started = started.inspect_err(|error| tracing::warn!("using fewer threads: {error}"));
        started.is_ok().then_some(helper)
    }

    fn set(&self, state: State) {
        *self.state.lock() = state;
        self.changed.notify_all();
    }

    fn serve(&self) {
        loop {
            let mut state = self.state.lock();
            let work = loop {
                match *state {
                    State::Offered(work) => break work,
                    State::Dismissed => return,
                    _ => self.changed.wait(&mut state),
                }
            };
            *state = State::Working;
            drop(state);
            self.set(State::Done(catch_unwind(AssertUnwindSafe(work)).err()));
            let ended = Instant::now();
            let is_unused = || matches!(*self.state.lock(), State::Done(_) | State::Idle);
            while is_unused() && ended.elapsed() < STAY_AWAKE {
                std::thread::yield_now();
            }
        }
    }

    /// Returns once the helper is idle, and will not touch its job again.
    fn wait(&self) -> Option<Panic> {
        let is_working = |state: &mut State| matches!(state, State::Working);
        let started = Instant::now();
        while is_working(&mut self.state.lock()) && started.elapsed() < MAX_SPIN {
            std::hint::spin_loop();
        }
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, is_working);
        match std::mem::take(&mut *state) {
            State::Done(panic) => panic,
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_helpers_panic_reaches_the_caller() {
        let both = Barrier::new(2);
        let work = || {
            both.wait();
            panic!("in the helper");
        };
        let panic = catch_unwind(AssertUnwindSafe(|| alongside(1, &work, || both.wait())));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"in the helper"));
    }

    #[test]
    fn a_caller_that_panics_still_waits_for_its_helper() {
        let (both, is_done) = (Barrier::new(2), AtomicBool::new(false));
        let work = || {
            both.wait();
            std::thread::sleep(Duration::from_millis(20));
            is_done.store(true, SeqCst);
        };
        let own = || {
            both.wait();
            panic!("in the caller");
        };
        assert!(catch_unwind(AssertUnwindSafe(|| alongside(1, &work, own))).is_err());
        assert!(is_done.load(SeqCst));
    }
}
