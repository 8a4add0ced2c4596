//! One call of an endpoint, which collects its input as it is written and then holds its result.

use std::sync::Arc;

use fuser::Errno;
use parking_lot::{Condvar, Mutex};

use super::remote::RegistryClient;

/// This is the most input that fits a frame once it is in base64.
const MAX_INPUT_BYTES: usize = 11 << 20;

enum State {
    Filling(Vec<u8>),
    /// The input is complete, and a reader will start the handler.
    Ready(Vec<u8>),
    Running,
    Done(Arc<[u8]>),
}

pub(crate) struct Invocation {
    /// This is the endpoint's path within the mount.
    pub path: Arc<str>,
    state: Mutex<State>,
    changed: Condvar,
}

impl Invocation {
    pub fn new(path: Arc<str>) -> Arc<Self> {
        Arc::new(Self {
            path,
            state: Mutex::new(State::Filling(Vec::new())),
            changed: Condvar::new(),
        })
    }

    /// Adds to the input. After a refusal the handler never runs, since its input would be
    /// incomplete.
    pub fn append(&self, bytes: &[u8]) -> Result<(), Errno> {
        let mut state = self.state.lock();
        match &mut *state {
            State::Filling(input) if input.len() + bytes.len() <= MAX_INPUT_BYTES => {
                input.extend_from_slice(bytes);
                Ok(())
            }
            _ => {
                let limit = MAX_INPUT_BYTES >> 20;
                let refusal = format!("[ERROR:INVALID_INPUT] the input is over {limit} MiB\n");
                *state = State::Done(refusal.into_bytes().into());
                self.changed.notify_all();
                Err(Errno::EFBIG)
            }
        }
    }

    pub fn end_input(&self) {
        let mut state = self.state.lock();
        if let State::Filling(input) = &mut *state {
            *state = State::Ready(std::mem::take(input));
            self.changed.notify_all();
        }
    }

    pub fn result(&self) -> Option<Arc<[u8]>> {
        match &*self.state.lock() {
            State::Done(result) => Some(Arc::clone(result)),
            _ => None,
        }
    }

    /// Waits for the input, and runs the handler unless another thread is doing so.
    pub fn complete(&self, remote: &RegistryClient) -> Arc<[u8]> {
        let mut state = self.state.lock();
        loop {
            match &mut *state {
                State::Done(result) => return Arc::clone(result),
                State::Filling(_) | State::Running => self.changed.wait(&mut state),
                State::Ready(input) => {
                    let input = std::mem::take(input);
                    *state = State::Running;
                    let run = || remote.call(&self.path, input);
                    *state = State::Done(parking_lot::MutexGuard::unlocked(&mut state, run).into());
                    self.changed.notify_all();
                }
            }
        }
    }
}
