//! The supervisor starts one command, and stays until its whole process tree has ended.
//!
//! Invariant: the [`Exit`] is sent only when no process of the tree is left. The supervisor stays
//! outside the command's restrictions, so the command cannot signal or trace it.

use std::io::{self, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, WaitStatus, getrlimit, setrlimit, setsid, wait,
};

use super::sys;
use crate::child::is_readable;
use crate::error::Context;
use crate::wire::{self, LauncherKind, SpawnError, SpawnReply, SpawnRequest};
use crate::{Exit, ExitCause, Limits, os};

/// Processes get this long between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// Background processes, such as `>(tee)`, get this long to finish after their command.
const LINGER: Duration = Duration::from_millis(200);
/// SIGKILL is repeated at this interval, for processes that were forked meanwhile.
const KILL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) fn run(kind: LauncherKind, caller: &UnixStream) -> io::Result<()> {
    let events = sys::child_events()?;
    let supervisor_pid = os::outer_pid();
    let (request, fds): (SpawnRequest, _) = wire::receive_with_fds(caller)?;
    let command = match start(kind, &request, fds) {
        Ok(pid) => pid,
        Err(failure) => return wire::send(caller, &SpawnReply::Err(failure), &[]),
    };
    // Should the caller be gone, the tree must still be ended.
    let _ = wire::send(caller, &SpawnReply::Ok(supervisor_pid), &[]);

    let mut tree = Tree {
        kind,
        command,
        status: None,
        events,
    };
    let deadline = request.timeout.and_then(|t| Instant::now().checked_add(t));
    let cause = tree.watch(caller, deadline);
    let finished = cause == ExitCause::Finished;
    let survivors = tree.outlasts(if finished { LINGER } else { Duration::ZERO });
    if survivors {
        tree.end();
    }
    let exit = Exit {
        code: tree.status.and_then(WaitStatus::exit_status),
        signal: tree.status.and_then(WaitStatus::terminating_signal),
        cause,
        left_processes: survivors && finished,
    };
    wire::send(caller, &exit, &[])
}

fn start(kind: LauncherKind, request: &SpawnRequest, fds: Vec<OwnedFd>) -> Result<Pid, SpawnError> {
    let confinement = os::Confinement::prepare(kind, &request.plan).map_err(SpawnError::Setup)?;
    std::env::set_current_dir(&request.cwd)
        .during(format_args!("enter {}", request.cwd.display()))
        .map_err(SpawnError::Setup)?;
    let argv = confinement.command_line(&request.argv);
    let mut command = argv.split_first().map(|(program, args)| {
        let mut command = Command::new(program);
        command.args(args).env_clear();
        command.envs(request.env.iter().map(|(name, value)| (name, value)));
        command
    });

    os::spawn(&mut || {
        let entered = setsid()
            .during("start a session")
            .and_then(|_| confinement.enter())
            .and_then(|()| sys::install_descriptors(&fds).during("pass descriptors"))
            .and_then(|()| apply(request.limits).during("set resource limits"));
        if let Err(reason) = entered {
            return SpawnError::Setup(reason);
        }
        let Some(command) = &mut command else {
            sys::exit(0);
        };
        SpawnError::Exec(command.exec().raw_os_error().unwrap_or(libc::EINVAL))
    })
}

fn apply(limits: Limits) -> rustix::io::Result<()> {
    for (resource, wanted) in [
        (Resource::Nproc, limits.processes),
        (Resource::As, limits.memory_bytes),
    ] {
        if let Some(wanted) = wanted {
            let limit = Some(wanted.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
            let (current, maximum) = (limit, limit);
            setrlimit(resource, Rlimit { current, maximum })?;
        }
    }
    Ok(())
}

struct Tree {
    kind: LauncherKind,
    command: Pid,
    status: Option<WaitStatus>,
    events: PipeReader,
}

impl Tree {
    /// Waits for a reason to end the tree.
    fn watch(&mut self, caller: &UnixStream, deadline: Option<Instant>) -> ExitCause {
        let mut hung_up = false;
        loop {
            self.reap();
            let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
            if self.status.is_some() {
                return ExitCause::Finished;
            } else if hung_up {
                return ExitCause::Killed;
            } else if left == Some(Duration::ZERO) {
                return ExitCause::TimedOut;
            }
            let timeout = left.and_then(|left| Timespec::try_from(left).ok());
            let mut watched = [
                PollFd::new(caller, PollFlags::IN),
                PollFd::new(&self.events, PollFlags::IN),
            ];
            hung_up =
                poll(&mut watched, timeout.as_ref()).is_ok() && !watched[0].revents().is_empty();
        }
    }

    /// Collects the children that have ended, and tells whether any process is left.
    fn reap(&mut self) -> bool {
        while self.events.read(&mut [0; 64]).is_ok_and(|read| read == 64) {}
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.command => self.status = Some(status),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return os::has_orphans(self.command),
            }
        }
    }

    /// Waits for the tree to be gone, and tells whether it is still there after `limit`.
    fn outlasts(&mut self, limit: Duration) -> bool {
        let since = Instant::now();
        while self.reap() {
            let Some(left) = limit.checked_sub(since.elapsed()) else {
                return true;
            };
            is_readable(&self.events, left.min(KILL_INTERVAL));
        }
        false
    }

    fn end(&mut self) {
        os::signal_tree(self.kind, self.command, Signal::TERM);
        // A stopped process could not act on SIGTERM.
        os::signal_tree(self.kind, self.command, Signal::CONT);
        let mut timeout = GRACE;
        while self.outlasts(timeout) {
            os::signal_tree(self.kind, self.command, Signal::KILL);
            timeout = KILL_INTERVAL;
        }
    }
}
