//! The supervisor starts one command, and stays until its whole process tree has ended.
//!
//! Invariant: the [`Exit`] is sent only when no process of the tree is left. The supervisor stays
//! outside the command's restrictions, so the command cannot signal or trace it.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, WaitStatus, getrlimit, setrlimit, setsid, wait,
};

use super::sys;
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
    let (command, guard) = match start(kind, &request, fds) {
        Ok(started) => started,
        Err(failure) => return wire::send(caller, &SpawnReply::Err(failure), &[]),
    };
    // Should the caller be gone, the tree must still be ended.
    let _ = wire::send(caller, &SpawnReply::Ok(supervisor_pid), &[]);

    let mut tree = Tree {
        kind,
        command,
        status: None,
        events,
        guard,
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
    let refusals = tree.guard.map(os::Guard::into_refusals).unwrap_or_default();
    wire::send(caller, &(exit, refusals), &[])
}

fn start(
    kind: LauncherKind,
    request: &SpawnRequest,
    mut fds: Vec<OwnedFd>,
) -> Result<(Pid, Option<os::Guard>), SpawnError> {
    let overlays = fds.split_off(fds.len().saturating_sub(request.plan.overlays.len()));
    let confinement =
        os::Confinement::prepare(kind, &request.plan, overlays).map_err(SpawnError::Setup)?;
    std::env::set_current_dir(&request.cwd)
        .during(format_args!("enter {}", request.cwd.display()))
        .map_err(SpawnError::Setup)?;
    // A wrapper would report this only as an exit code.
    if !request.wrapper.is_empty() && is_missing(request) {
        return Err(SpawnError::Exec(libc::ENOENT));
    }
    let mut words = request.wrapper.iter().chain(&request.argv);
    let mut command = words.next().map(|program| {
        let mut command = Command::new(program);
        command.args(words).env_clear();
        command.envs(request.env.iter().map(|(name, value)| (name, value)));
        command
    });
    let limit = || apply(request.limits, os::HAS_LIMITS, setrlimit);

    let guard = request
        .guard
        .as_ref()
        .map(|plan| os::Guard::new(kind.level, plan));
    let mut guard = guard
        .transpose()
        .during("prepare the guard")
        .map_err(SpawnError::Setup)?;

    let pid = os::spawn(&mut || {
        let entered = setsid()
            .during("start a session")
            .and_then(|_| confinement.enter())
            .and_then(|()| {
                guard
                    .iter()
                    .try_for_each(os::Guard::enter)
                    .during("enter the guard")
            })
            .and_then(|()| sys::install_descriptors(&fds).during("pass descriptors"))
            .and_then(|()| limit().during("set resource limits"));
        if let Err(reason) = entered {
            return SpawnError::Setup(reason);
        }
        let Some(command) = &mut command else {
            sys::exit(0);
        };
        SpawnError::Exec(command.exec().raw_os_error().unwrap_or(libc::EINVAL))
    })?;
    // Without its listener, each call that the guard would have checked fails.
    guard.take_if(|guard| guard.take_listener().is_err());
    Ok((pid, guard))
}

/// Whether the program is not where `exec` would look for it.
fn is_missing(request: &SpawnRequest) -> bool {
    let path = request.env.iter().find(|(name, _)| name == "PATH");
    let path = path.map_or("/usr/bin:/bin".as_ref(), |it| it.1.as_os_str());
    request
        .argv
        .first()
        .is_some_and(|program| match program.as_encoded_bytes().contains(&b'/') {
            true => !Path::new(program).exists(),
            false => !std::env::split_paths(path).any(|folder| folder.join(program).exists()),
        })
}

fn apply(
    limits: Limits,
    is_supported: bool,
    set: impl Fn(Resource, Rlimit) -> rustix::io::Result<()>,
) -> rustix::io::Result<()> {
    for (resource, wanted) in [
        (Resource::Nproc, limits.processes),
        (Resource::As, limits.memory_bytes),
    ] {
        if let Some(wanted) = wanted.filter(|_| is_supported) {
            let limit = Some(wanted.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
            let (current, maximum) = (limit, limit);
            set(resource, Rlimit { current, maximum })?;
        }
    }
    Ok(())
}

struct Tree {
    kind: LauncherKind,
    command: Pid,
    status: Option<WaitStatus>,
    events: PipeReader,
    guard: Option<os::Guard>,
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
            hung_up = self.serve_until(Some(caller), deadline);
        }
    }

    /// Answers the calls that the guard pauses, until a child ends, the deadline passes or the
    /// caller hangs up. Returns whether the caller did.
    fn serve_until(&mut self, caller: Option<&UnixStream>, deadline: Option<Instant>) -> bool {
        loop {
            let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
            let timeout = left.and_then(|left| Timespec::try_from(left).ok());
            let (events, listener) = (
                self.events.as_fd(),
                self.guard.as_ref().and_then(os::Guard::listener),
            );
            // A descriptor that is missing is stood in for by `events`, which ends the wait anyway.
            let watched = [Some(events), caller.map(AsFd::as_fd), listener];
            let mut watched =
                watched.map(|fd| PollFd::from_borrowed_fd(fd.unwrap_or(events), PollFlags::IN));
            let is_ready = poll(&mut watched, timeout.as_ref()).is_ok_and(|ready| ready > 0);
            let [from_children, from_caller, from_guard] = watched.map(|it| it.revents());
            if let Some(guard) = self.guard.as_mut().filter(|_| !from_guard.is_empty()) {
                guard.serve(from_guard.contains(PollFlags::IN));
            }
            if !is_ready
                || !(from_children | from_caller).is_empty()
                || left == Some(Duration::ZERO)
            {
                return caller.is_some() && !from_caller.is_empty();
            }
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
            self.serve_until(None, Instant::now().checked_add(left.min(KILL_INTERVAL)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_limit_stops_a_command_only_where_limits_work() {
        let limits = Limits {
            processes: Some(8),
            memory_bytes: Some(64 << 20),
        };
        let refuse = |_, _| Err(Errno::INVAL);
        assert_eq!(apply(limits, true, refuse), Err(Errno::INVAL));
        assert_eq!(apply(limits, false, refuse), Ok(()));
    }
}
