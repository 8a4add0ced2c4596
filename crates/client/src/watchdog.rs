//! Tells a daemon that is slow from one that will never answer, and ends the latter.
//!
//! A call may rightly take any time, so its length proves nothing. The daemon is asked for a
//! heartbeat on another connection instead, and the kernel says what its threads are doing.
//!
//! Invariant: only our own daemon is killed, and only when it is doing nothing.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use protocol::methods::Empty;
use protocol::methods::daemon::{CancelParams, CancelRequest, Heartbeat};
use protocol::{Error, Kind, Method, frame, message};
use rustix::process::{Pid, Signal};

use crate::process::{self, Sample};

/// A caller checks on the daemon each time that it has waited this long for a reply.
pub const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// Waiting is counted in rounds, not by the clock, so that time in which we were suspended along
/// with the daemon is not held against it.
const ROUND: Duration = Duration::from_secs(1);
const ROUNDS_WHILE_STOPPED: usize = 3;
const ROUNDS: usize = 10;
/// A daemon that only waits uses fewer clock ticks than this in all the rounds.
const WORKING_TICKS: u64 = 3;

pub(crate) const DAEMON_PROGRAM: &str = "mcp-cli-daemon";

/// Checks on the daemon at the other end of one connection.
#[derive(Clone, Debug)]
pub struct Watchdog {
    pub(crate) socket: PathBuf,
    pub(crate) pid: Option<Pid>,
    pub(crate) log_file: PathBuf,
}

/// A daemon that does not answer.
#[derive(Clone, Debug)]
pub struct Hang {
    cause: Cause,
    pid: Option<Pid>,
    log_file: PathBuf,
    /// The daemon has been killed, so the next connection starts another.
    pub is_ended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Stopped,
    /// No thread has done anything.
    Stuck,
    /// Some threads wake now and then, perhaps only to poll.
    Blocked,
    Traced,
    WaitsForDisk,
    Busy,
    Unknown,
}

impl Watchdog {
    /// Returns at once if the daemon is well or gone, and otherwise blocks for about ten seconds.
    pub fn check(&self) -> Result<(), Hang> {
        let mut probe = self.send_probe();
        let (mut answers, mut samples) = (0, Vec::new());
        for _ in 0..ROUNDS {
            answers += count_answers(&mut probe, 2 - answers);
            if answers == 2 || self.pid.is_some_and(process::has_exited) {
                return Ok(());
            }
            samples.extend(self.pid.and_then(Sample::of));
            let recent = samples.last_chunk::<ROUNDS_WHILE_STOPPED>();
            if recent.is_some_and(|all| all.iter().all(|it| it.states.contains('T'))) {
                return Err(self.give_up(Cause::Stopped));
            }
        }
        match cause_of_silence(&samples) {
            // It takes new calls, and may be at work under a lock.
            Cause::Busy | Cause::Unknown if answers > 0 => Ok(()),
            cause => Err(self.give_up(cause)),
        }
    }

    /// Sends a request that needs no lock, and then one that needs those that every call does.
    fn send_probe(&self) -> Option<UnixStream> {
        let mut stream = UnixStream::connect(&self.socket).ok()?;
        stream.set_read_timeout(Some(ROUND)).ok()?;
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let nothing = CancelParams { id: 0.into() };
        message::encode_request(&mut first, Some(1), CancelRequest::NAME, &nothing).ok()?;
        message::encode_request(&mut second, Some(2), Heartbeat::NAME, &Empty {}).ok()?;
        stream.write_all(&[first, second].concat()).ok()?;
        (process::peer(&stream) == self.pid).then_some(stream)
    }

    fn give_up(&self, cause: Cause) -> Hang {
        let is_ours = |pid: &Pid| Sample::of(*pid).is_some_and(|it| it.name == DAEMON_PROGRAM);
        let own = self.pid.filter(is_ours);
        let mut hang = Hang {
            cause: own.map_or(Cause::Unknown, |_| cause),
            pid: self.pid,
            log_file: self.log_file.clone(),
            is_ended: false,
        };
        if let Some(pid) = own.filter(|_| matches!(cause, Cause::Stopped | Cause::Stuck)) {
            log_restart(&self.log_file, &hang);
            // A gentler signal would have to wake it, and it would then run the calls that we gave up.
            hang.is_ended = process::end(pid, Signal::KILL);
        }
        hang
    }
}

/// Waits one round for `wanted` answers, and returns how many came. An error is an answer too.
fn count_answers(probe: &mut Option<UnixStream>, wanted: usize) -> usize {
    let mut count = 0;
    while count < wanted {
        match probe.as_mut().map(|it| frame::read(it, &mut Vec::new())) {
            Some(Ok(())) => count += 1,
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => break,
            // Only a process that runs can hang up.
            Some(Err(_)) => return wanted,
            None => {
                std::thread::sleep(ROUND);
                break;
            }
        }
    }
    count
}

fn cause_of_silence(samples: &[Sample]) -> Cause {
    let [first, .., last] = samples else {
        return Cause::Unknown;
    };
    let count = |state| {
        samples
            .iter()
            .filter(|it| it.states.contains(state))
            .count()
    };
    let is_usual = |state| count(state) * 2 >= samples.len();
    let has_worked = last.ticks >= first.ticks + WORKING_TICKS;
    if last.states.contains('t') {
        Cause::Traced
    } else if is_usual('R') || is_usual('D') && has_worked {
        Cause::Busy
    } else if is_usual('D') {
        Cause::WaitsForDisk
    } else if has_worked || count('R') + count('D') > 0 {
        Cause::Blocked
    } else {
        Cause::Stuck
    }
}

/// A daemon sees only the signal, so the client that sends it logs the reason.
pub(crate) fn log_restart(log_file: &std::path::Path, reason: &dyn fmt::Display) {
    if let Ok(mut log) = std::fs::File::options().append(true).open(log_file) {
        log.write_all(format!("restarting: {reason}\n").as_bytes())
            .ok();
    }
}

impl Hang {
    /// Whether a call that only reads should go to the next daemon. One that may have caused the
    /// hang should not.
    pub fn allows_retry(&self) -> bool {
        self.is_ended && self.cause == Cause::Stopped
    }

    /// Makes the error for a call that wrote nothing.
    pub fn unavailable(&self) -> Error {
        let message = format!("{self}. Nothing was written. {}", self.remedy());
        Error::new(Kind::Unavailable, message)
    }

    /// Makes the error for a write or a command that had been sent.
    pub fn outcome_unknown(&self) -> Error {
        let message = format!(
            "{self}. The call's outcome is unknown, and it was not repeated. \
             Check what it changed before you send it again. {}",
            self.remedy()
        );
        Error::new(Kind::OutcomeUnknown, message)
    }

    fn remedy(&self) -> String {
        match self.is_ended {
            true => "That daemon was ended with its jobs, and the next call starts another".into(),
            false => format!("`mcp-cli stop` ends it. See {}", self.log_file.display()),
        }
    }
}

impl fmt::Display for Hang {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the daemon ")?;
        if let Some(pid) = self.pid {
            write!(out, "(pid {}) ", pid.as_raw_nonzero())?;
        }
        out.write_str(match self.cause {
            Cause::Stopped => "was stopped by a signal such as SIGSTOP",
            Cause::Stuck => "hung, with every thread asleep",
            Cause::Blocked => {
                "does not answer, and seems blocked, as on a pipe in place of an ignore file"
            }
            Cause::Traced => "does not answer, because a debugger holds it",
            Cause::WaitsForDisk => {
                "does not answer, because it is frozen or waits for a filesystem"
            }
            Cause::Busy => "does not answer, although it is running",
            Cause::Unknown => "does not answer",
        })
    }
}

impl std::error::Error for Hang {}
