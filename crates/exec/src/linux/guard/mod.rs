//! The guard: a seccomp filter pauses each call that names a file, and the supervisor judges it.
//!
//! The kernel reads the path again after the guard has, so a program that races the guard on purpose
//! can get past it. The guard therefore only adds to what mounts and Landlock enforce.

mod calls;
mod files;
mod git_dirs;
mod git_view;
mod rules;
mod verdict;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use self::rules::Rules;
use self::verdict::Verdict;
use super::sys;
use crate::guard_plan::GuardPlan;
use crate::{Level, fd_passing};

pub(crate) struct Guard {
    rules: Rules,
    filter: Vec<libc::sock_filter>,
    /// The command sends the filter's listener through this pair before it runs its program.
    handover: (UnixStream, UnixStream),
    listener: Option<OwnedFd>,
}

impl Guard {
    pub fn new(level: Level, plan: &GuardPlan) -> io::Result<Self> {
        let checks_reads = !plan.denied.is_empty() || !plan.denied_ids.is_empty();
        Ok(Self {
            rules: Rules::new(plan),
            filter: calls::filter(checks_reads, level == Level::Full),
            handover: UnixStream::pair()?,
            listener: None,
        })
    }

    /// The command calls this last before exec, since nothing answers its calls until then.
    pub fn enter(&self) -> io::Result<()> {
        let listener = sys::install_listening_filter(&self.filter)?;
        fd_passing::send(&self.handover.0, &[0], &[listener.as_fd()])
    }

    /// The supervisor calls this once the command has started.
    pub fn take_listener(&mut self) -> io::Result<()> {
        self.listener = fd_passing::receive(&self.handover.1, &mut [0])?.1.pop();
        self.listener.iter().for_each(sys::wake_on_same_core);
        Ok(())
    }

    pub fn listener(&self) -> Option<BorrowedFd<'_>> {
        self.listener.as_ref().map(AsFd::as_fd)
    }

    /// Answers one call if `is_waiting`. Otherwise the listener hung up, as no process is left.
    pub fn serve(&mut self, is_waiting: bool) {
        self.listener.take_if(|_| !is_waiting);
        let Some(listener) = &self.listener else {
            return;
        };
        // Each step fails if a signal has interrupted the call meanwhile, and then nothing waits.
        let Ok(paused) = sys::receive_call(listener) else {
            return;
        };
        let verdict = match calls::decode(&paused) {
            Ok(call) => self.rules.judge(&call),
            Err(error) if error.raw_os_error() == Some(libc::EPERM) => Verdict::Fail(libc::EACCES),
            // The kernel refuses a bad address or descriptor itself.
            Err(_) => Verdict::Continue,
        };
        let result = match verdict {
            Verdict::Continue => None,
            Verdict::Done => Some(Ok(0)),
            Verdict::Fail(errno) => Some(Err(errno)),
            Verdict::Open(file) => Some(sys::add_descriptor(listener, paused.id, &file)),
        };
        sys::answer_call(listener, paused.id, result);
    }
}

/// Whether Yama lets a supervisor read its command's memory, where the paths are.
pub(crate) fn may_read_commands(level: Level) -> bool {
    match std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope")
        .as_deref()
        .map(str::trim)
    {
        Ok("3") => false,
        Ok("2") => level == Level::Full,
        _ => true,
    }
}
