//! The calls to macOS that have no safe wrapper.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{Pid, getpid};

use crate::launcher::sys::{Forked, exit};
use crate::wire::{LauncherKind, SpawnError};

/// Whether `pid` is sandboxed while this process is not.
pub fn is_confined(pid: u32) -> bool {
    unsafe extern "C" {
        fn sandbox_check(pid: c_int, operation: *const c_char, filter: c_int, ...) -> c_int;
    }
    // SAFETY: with no operation, the call only asks whether the process has a sandbox.
    let sandboxed = |pid| unsafe { sandbox_check(pid, std::ptr::null(), 0) } != 0;
    pid != 0 && sandboxed(pid as c_int) && !sandboxed(getpid().as_raw_pid())
}

pub(crate) fn close_inherited_fds() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    for fd in open.into_iter().filter(|&fd| fd > 2) {
        // SAFETY: this runs first in the process, when no value owns a descriptor above 2.
        unsafe { libc::close(fd) };
    }
}

pub(crate) fn fork(_: LauncherKind) -> io::Result<Forked> {
    // SAFETY: a launcher has a single thread.
    Forked::from_return_value(unsafe { libc::fork() }.into())
}

/// Runs `exec` in a new process. `exec` returns only if it fails, with the reason.
pub(crate) fn spawn(exec: &mut dyn FnMut() -> SpawnError) -> Result<Pid, SpawnError> {
    const ABOVE_PASSED_FDS: c_int = 32;
    let failed = |error: io::Error| SpawnError::Setup(format!("fork the command: {error}"));
    let (mut reader, low) = io::pipe().map_err(failed)?;
    let writer = fcntl_dupfd_cloexec(low, ABOVE_PASSED_FDS).map_err(|e| failed(e.into()))?;
    // SAFETY: a supervisor has a single thread.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        let failure = postcard::to_stdvec(&exec()).unwrap_or_default();
        let _ = std::fs::File::from(writer).write_all(&failure);
        exit(127);
    }
    let pid = Pid::from_raw(pid.max(0)).ok_or_else(|| failed(io::Error::last_os_error()))?;
    drop(writer);
    let mut failure = Vec::new();
    reader.read_to_end(&mut failure).map_err(failed)?;
    postcard::from_bytes(&failure).map_or(Ok(pid), Err)
}

pub(super) fn children(parent: Pid) -> Vec<Pid> {
    const MAX_CHILDREN: usize = 4096;
    let mut pids: Vec<c_int> = vec![0; MAX_CHILDREN];
    let (size, out) = (size_of_val(&pids[..]) as c_int, pids.as_mut_ptr().cast());
    // SAFETY: `out` points to `size` bytes.
    unsafe { libc::proc_listchildpids(parent.as_raw_pid(), out, size) };
    pids.into_iter().map_while(Pid::from_raw).collect()
}

/// Returns the user's temporary folder, and then the cache folder.
pub(super) fn user_folders() -> Vec<PathBuf> {
    let folder = |name| {
        let mut path = [0u8; libc::PATH_MAX as usize];
        // SAFETY: the call writes at most `path.len()` bytes.
        unsafe { libc::confstr(name, path.as_mut_ptr().cast(), path.len()) };
        let path = CStr::from_bytes_until_nul(&path).ok()?.to_bytes();
        Path::new(OsStr::from_bytes(path)).canonicalize().ok()
    };
    let names = [
        libc::_CS_DARWIN_USER_TEMP_DIR,
        libc::_CS_DARWIN_USER_CACHE_DIR,
    ];
    names.into_iter().filter_map(folder).collect()
}

/// Fails only if the sandbox refuses `F_MAKECOMPRESSED`, which can empty a file.
pub(crate) fn change_as_reader(file: &Path) -> io::Result<()> {
    const MAKE_COMPRESSED: c_int = 80;
    let file = File::open(file)?;
    // SAFETY: the command takes an integer, and touches no memory of ours.
    match unsafe { libc::fcntl(file.as_raw_fd(), MAKE_COMPRESSED, 0usize) } {
        -1 if io::Error::last_os_error().raw_os_error() == Some(libc::EPERM) => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        _ => Ok(()),
    }
}

pub(crate) fn read_environment(pid: u32) -> io::Result<()> {
    const MAX_BYTES: usize = 1 << 20;
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    let (mut block, mut size) = (vec![0u8; MAX_BYTES], MAX_BYTES);
    let (out, nothing) = (block.as_mut_ptr().cast(), std::ptr::null_mut());
    // SAFETY: `name` has three integers, `out` points to `size` bytes, and nothing is set.
    match unsafe { libc::sysctl(name.as_mut_ptr(), 3, out, &mut size, nothing, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
