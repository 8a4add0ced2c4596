//! The caller's handle on a running command.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, retry_on_intr};

use crate::activity::Activity;
use crate::wire;
use crate::{Error, Exit, Ports, Refusal, Refusals, Result};

/// Kills a command's process tree from any thread. Using it after the command has ended is
/// harmless.
#[derive(Clone, Debug)]
pub struct Killer(Arc<UnixStream>);

impl Killer {
    /// Sends SIGTERM to every process now, and SIGKILL a second later. It returns without waiting.
    pub fn kill(&self) {
        // To the supervisor, this looks the same as the death of its caller.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

#[derive(Debug)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The hosts and, where there is a guard, the writes and connections that were refused.
    pub refusals: Vec<Refusal>,
}

/// A running command. Dropping it kills the whole process tree, without waiting.
#[derive(Debug)]
pub struct Child {
    pub stdin: Option<PipeWriter>,
    pub stdout: Option<PipeReader>,
    pub stderr: Option<PipeReader>,
    pub(crate) supervisor: Arc<UnixStream>,
    pub(crate) supervisor_pid: Option<i32>,
    pub(crate) exit: Option<Exit>,
    pub refusals: Arc<Refusals>,
    pub(crate) ports: Arc<Ports>,
}

impl Child {
    pub fn killer(&self) -> Killer {
        Killer(Arc::clone(&self.supervisor))
    }

    /// Returns the whole tree's resident memory in bytes, or `None` after its end and on macOS.
    pub fn memory(&self) -> Option<u64> {
        let ended = self.exit.is_some() || is_readable(&self.supervisor, Duration::ZERO);
        crate::os::tree_memory(self.supervisor_pid.filter(|_| !ended)?)
    }

    /// Says what the whole tree is doing. Returns `None` after its end and on macOS.
    pub fn activity(&self) -> Option<Activity> {
        let ended = self.exit.is_some() || is_readable(&self.supervisor, Duration::ZERO);
        crate::os::tree_activity(self.supervisor_pid.filter(|_| !ended)?)
    }

    /// Returns once the whole tree is gone.
    pub fn wait(&mut self) -> Result<Exit> {
        if let Some(exit) = self.exit {
            return Ok(exit);
        }
        let message = wire::receive(&self.supervisor);
        self.ports.close();
        let (exit, guarded) = message.map_err(Error::Lost)?;
        self.refusals.finish(guarded);
        Ok(*self.exit.insert(exit))
    }

    /// Returns the exit status if the whole tree has ended, without waiting.
    pub fn try_wait(&mut self) -> Result<Option<Exit>> {
        if self.exit.is_none() && !is_readable(&self.supervisor, Duration::ZERO) {
            return Ok(None);
        }
        self.wait().map(Some)
    }

    /// Feeds `input` to a piped stdin while collecting the piped outputs, until the tree is gone.
    ///
    /// A command that ignores its input is no error. One that writes more than `limit` bytes
    /// in all is killed.
    pub fn communicate(mut self, input: &[u8], limit: usize) -> Result<Output> {
        let mut collected = [Vec::new(), Vec::new()];
        let mut total = 0;
        let killer = self.killer();
        let exit = self.pump(input, |stream, bytes| {
            total += bytes.len();
            if total > limit {
                killer.kill();
            } else {
                collected[stream].extend_from_slice(bytes);
            }
        })?;
        if total > limit {
            return Err(Error::TooMuchOutput { limit });
        }
        let [stdout, stderr] = collected;
        Ok(Output {
            exit,
            stdout,
            stderr,
            refusals: self.refusals.list(),
        })
    }

    /// Passes output to `sink` (0 is stdout, 1 is stderr) until the tree is gone.
    pub(crate) fn pump(&mut self, input: &[u8], sink: impl FnMut(usize, &[u8])) -> Result<Exit> {
        self.move_bytes(input, sink).map_err(Error::Lost)?;
        self.wait()
    }

    fn move_bytes(
        &mut self,
        mut input: &[u8],
        mut sink: impl FnMut(usize, &[u8]),
    ) -> io::Result<()> {
        let mut stdin = self.stdin.take();
        let mut outputs = [self.stdout.take(), self.stderr.take()];
        let pipes = outputs.iter().flatten().map(AsFd::as_fd);
        for pipe in pipes.chain(stdin.iter().map(AsFd::as_fd)) {
            ioctl_fionbio(pipe, true)?;
        }
        let mut buffer = vec![0; 64 << 10];
        let mut ended = self.exit.is_some();
        loop {
            if let Some(pipe) = &mut stdin {
                match pipe.write(input) {
                    Ok(written) => input = &input[written..],
                    Err(error) if is_transient(&error) => {}
                    Err(_) => input = &[],
                }
                stdin.take_if(|_| input.is_empty());
            }
            let mut progressed = false;
            for (stream, slot) in outputs.iter_mut().enumerate() {
                match slot.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                    Some(Ok(0)) => *slot = None,
                    Some(Ok(read)) => {
                        sink(stream, &buffer[..read]);
                        progressed = true;
                    }
                    Some(Err(error)) if !is_transient(&error) => return Err(error),
                    _ => {}
                }
            }
            if progressed {
                continue;
            }
            // End of file is not awaited: the pipe may have been handed out of the tree.
            if ended {
                return Ok(());
            }
            let mut watched = vec![PollFd::new(&self.supervisor, PollFlags::IN)];
            watched.extend(stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
            let readers = outputs.iter().flatten();
            watched.extend(readers.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
            retry_on_intr(|| poll(&mut watched, None))?;
            ended = !watched[0].revents().is_empty();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.killer().kill();
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

pub(crate) fn is_readable(fd: &impl AsFd, within: Duration) -> bool {
    let timeout = Timespec::try_from(within).ok();
    let mut watched = [PollFd::new(fd, PollFlags::IN)];
    retry_on_intr(|| poll(&mut watched, timeout.as_ref())).is_ok_and(|ready| ready > 0)
}
