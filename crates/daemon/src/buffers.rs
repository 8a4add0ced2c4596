//! A pool of frame buffers, so that a warm call allocates none.

use std::ops::{Deref, DerefMut};

use parking_lot::Mutex;

const MAX_POOLED: usize = 32;
const MAX_POOLED_BYTES: usize = 512 << 10;

static POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

pub(crate) fn pooled_bytes() -> u64 {
    POOL.lock().iter().map(|it| it.capacity() as u64).sum()
}

/// A buffer is empty when taken, and goes back to the pool when dropped.
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    pub(crate) fn take() -> Self {
        Self(POOL.lock().pop().unwrap_or_default())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut pool = POOL.lock();
        if pool.len() < MAX_POOLED && self.0.capacity() <= MAX_POOLED_BYTES {
            self.0.clear();
            pool.push(std::mem::take(&mut self.0));
        }
    }
}

impl Deref for Buffer {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
