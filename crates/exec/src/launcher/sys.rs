//! The process calls that have no safe wrapper. They may be used only in a launcher and its forks,
//! which have a single thread.
#![allow(unsafe_code)]

use std::io::{self, PipeReader};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::io::{fcntl_dupfd_cloexec, ioctl_fionbio};

pub(crate) enum Forked {
    Parent,
    Child,
}

impl Forked {
    pub fn from_return_value(pid: i64) -> io::Result<Self> {
        match pid {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(Self::Child),
            _ => Ok(Self::Parent),
        }
    }
}

/// Exits without the handlers of the program that this process is a copy of.
pub(crate) fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Undoes what the caller ignored or blocked, which commands would inherit, and lets the
/// kernel reap supervisors.
pub(crate) fn set_up_signals() {
    // SAFETY: no handler is installed, and the set is initialised before it is read.
    unsafe {
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

/// Returns a pipe that gains a byte whenever a child ends.
pub(crate) fn child_events() -> io::Result<PipeReader> {
    static WRITER: AtomicI32 = AtomicI32::new(-1);
    extern "C" fn notify(_: libc::c_int) {
        // SAFETY: `write` is async-signal-safe, and the descriptor is never closed.
        unsafe { libc::write(WRITER.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
    }
    let (reader, writer) = io::pipe()?;
    ioctl_fionbio(&reader, true)?;
    ioctl_fionbio(&writer, true)?;
    WRITER.store(writer.into_raw_fd(), Ordering::Relaxed);
    // SAFETY: the handler makes one async-signal-safe call.
    unsafe { libc::signal(libc::SIGCHLD, notify as *const () as libc::sighandler_t) };
    Ok(reader)
}

/// Makes `fds` descriptors 0, 1, 2 and so on, open across exec.
///
/// It overwrites what had those numbers, so nothing but exec or exit may follow.
pub(crate) fn install_descriptors(fds: &[OwnedFd]) -> io::Result<()> {
    let above = fds.len() as RawFd;
    let mut copies = Vec::new();
    for fd in fds {
        copies.push(fcntl_dupfd_cloexec(fd, above)?);
    }
    for (number, copy) in (0..).zip(&copies) {
        // SAFETY: by the contract above, no owner of `number` uses it again.
        if unsafe { libc::dup2(copy.as_raw_fd(), number) } == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}
