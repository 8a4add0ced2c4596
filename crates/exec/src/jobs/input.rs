//! A job's stdin, which stays open for more text.
//!
//! Invariant: texts arrive in the order of the calls, and no caller waits for the command to read.

use std::io::{self, PipeWriter, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::Reading;
use crate::{Error, Result};

const MAX_UNREAD_BYTES: usize = 16 << 20;

/// Dropping this closes the pipe, once what was sent has been written.
#[derive(Debug)]
pub(super) struct Input {
    pipe: Arc<PipeWriter>,
    queue: mpsc::Sender<String>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Input {
    pub fn new(pipe: PipeWriter) -> io::Result<Self> {
        let (queue, texts) = mpsc::channel::<String>();
        let input = Self {
            pipe: Arc::new(pipe),
            queue,
            queued_bytes: Arc::default(),
        };
        let (pipe, queued_bytes) = (input.pipe.clone(), input.queued_bytes.clone());
        let write = move || {
            for text in texts {
                // A command that ignores its input is no error.
                let _ = (&*pipe).write_all(text.as_bytes());
                queued_bytes.fetch_sub(text.len(), SeqCst);
            }
        };
        std::thread::Builder::new()
            .name("job input".into())
            .spawn(write)?;
        Ok(input)
    }

    pub fn send(&self, text: &str) -> Result<()> {
        if self.queued_bytes.load(SeqCst) + text.len() > MAX_UNREAD_BYTES {
            return Err(Error::TooMuchInput {
                limit: MAX_UNREAD_BYTES,
            });
        }
        self.queued_bytes.fetch_add(text.len(), SeqCst);
        let sent = self.queue.send(text.to_owned());
        sent.map_err(|_| Error::Lost(io::ErrorKind::BrokenPipe.into()))
    }

    pub fn has_reader(&self) -> bool {
        let mut watched = [PollFd::new(&self.pipe, PollFlags::OUT)];
        let _ = poll(&mut watched, Some(&Timespec::default()));
        !watched[0]
            .revents()
            .intersects(PollFlags::ERR | PollFlags::HUP)
    }

    /// Says whether the tree below `supervisor` has read everything, and is blocked for more.
    pub fn reading(&self, supervisor: Option<i32>) -> Reading {
        let is_drained = self.queued_bytes.load(SeqCst) == 0
            && !rustix::io::ioctl_fionread(&self.pipe).is_ok_and(|unread| unread > 0);
        match supervisor.zip(rustix::fs::fstat(&self.pipe).ok()) {
            _ if !is_drained => Reading::No,
            Some((supervisor, pipe)) => crate::os::tree_reading(supervisor, pipe.st_ino),
            None => Reading::Unknown,
        }
    }
}
