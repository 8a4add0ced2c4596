//! The guard: a seccomp filter pauses each call that names a file, and the supervisor judges it.
//!
//! The kernel reads the path again after the guard has, so a program that races the guard on purpose
//! can get past it. The guard therefore only adds to what mounts and Landlock enforce.

mod calls;
mod files;
mod git_config;
mod git_dirs;
mod git_view;
mod rules;
mod sockets;
mod verdict;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use policy::Grant;

use self::rules::Rules;
use self::sockets::Sockets;
use self::verdict::Verdict;
use super::sys;
use crate::guard_plan::GuardPlan;
use crate::wire::LauncherKind;
use crate::{Level, fd_passing};

/// Only the latest refusals are kept, since the one that ends a command comes last.
const MAX_REFUSALS: usize = 64;

pub(crate) struct Guard {
    rules: Rules,
    sockets: Sockets,
    refusals: Vec<Grant>,
    filter: Vec<libc::sock_filter>,
    /// The command sends the filter's listener through this pair before it runs its program.
    handover: (UnixStream, UnixStream),
    listener: Option<OwnedFd>,
}

impl Guard {
    pub fn new(level: Level, plan: &GuardPlan) -> io::Result<Self> {
        let checks_reads = !plan.denied.is_empty() || !plan.denied_ids.is_empty();
        let sockets = Sockets(plan.sockets.clone());
        Ok(Self {
            rules: Rules::new(plan),
            filter: calls::filter(checks_reads, level == Level::Full, sockets.calls()),
            sockets,
            refusals: Vec::new(),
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

    pub fn into_refusals(self) -> Vec<Grant> {
        self.refusals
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
        let judged = match self.sockets.calls().contains(&paused.data.nr.into()) {
            true => self.sockets.judge(&paused, &self.rules),
            false => calls::decode(&paused).map(|call| {
                let verdict = self.rules.judge(&call);
                let refusal = self.rules.refusal(&call, &verdict);
                (verdict, refusal)
            }),
        };
        let (verdict, refusal) = judged.unwrap_or_else(|error| match error.raw_os_error() {
            Some(libc::EPERM) => (Verdict::Fail(libc::EACCES), None),
            // The kernel refuses a bad address or descriptor itself.
            _ => (Verdict::Continue, None),
        });
        if let Some(refusal) =
            refusal.filter(|it| it.path().is_none_or(|path| path.to_str().is_some()))
        {
            self.refusals.retain(|it| *it != refusal);
            self.refusals
                .drain(..usize::from(self.refusals.len() == MAX_REFUSALS));
            self.refusals.push(refusal);
        }
        let result = match verdict {
            Verdict::Continue => None,
            Verdict::Done => Some(Ok(0)),
            Verdict::Fail(errno) => Some(Err(errno)),
            Verdict::Open(file) => Some(sys::add_descriptor(listener, paused.id, &file)),
        };
        sys::answer_call(listener, paused.id, result);
    }
}

/// Opens what the guards of a launcher's commands inherit.
pub(super) fn prepare_launcher(kind: LauncherKind) -> io::Result<()> {
    files::remember_real_root()?;
    if kind.guards_sockets {
        sockets::start_record()
    } else {
        Ok(())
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
