//! The Linux calls that have no safe wrapper.
//!
//! All but [`landlock_abi`] and [`lock_limit_of`] are for a launcher and its forks, which have
//! a single thread.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::ptr;

use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::Pid;

use crate::Level;
use crate::launcher::sys::{Forked, exit};
use crate::wire::{LauncherKind, SpawnError};

fn check(result: impl Into<i64>) -> io::Result<()> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Returns Landlock's version, or 0 where there is no Landlock.
pub(super) fn landlock_abi() -> u32 {
    const ASK_VERSION: u32 = 1;
    let call = libc::SYS_landlock_create_ruleset;
    // SAFETY: with this flag the kernel takes a null pointer, and only returns a number.
    let abi = unsafe { libc::syscall(call, ptr::null::<c_void>(), 0usize, ASK_VERSION) };
    u32::try_from(abi).unwrap_or(0)
}

/// Returns the hard `RLIMIT_LOCKS` of a process.
pub(super) fn lock_limit_of(pid: i32) -> io::Result<u64> {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: a null new limit changes nothing, and `limit` is valid for the write.
    check(unsafe { libc::prlimit64(pid, libc::RLIMIT_LOCKS, ptr::null(), &mut limit) })?;
    Ok(limit.rlim_max)
}

/// Closes the descriptors that the caller leaked, and takes a name of its own for `ps`.
pub(crate) fn close_inherited_fds() {
    // SAFETY: this runs first in the process, when no value owns a descriptor above 2.
    unsafe { libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, 0u32) };
    let _ = rustix::thread::set_name(c"mcp-cli-launch");
}

pub(super) fn unshare(namespaces: c_int) -> io::Result<()> {
    // SAFETY: unsharing is a hazard only to other threads, and there are none.
    check(unsafe { libc::unshare(namespaces) })
}

/// Forks a supervisor. At the full level it is process 1 of new process and mount namespaces.
pub(crate) fn fork(kind: LauncherKind) -> io::Result<Forked> {
    let namespaces = match kind.level {
        Level::Full => libc::CLONE_NEWPID | libc::CLONE_NEWNS,
        _ => 0,
    };
    let flags = libc::c_long::from(namespaces | libc::SIGCHLD);
    // SAFETY: with no stack given this is `fork`. The one thread holds no lock here, so the
    // child's copy of memory is consistent without any fork handler.
    let pid = unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, 0usize, 0usize, 0usize) };
    Forked::from_return_value(pid)
}

/// Runs `exec` in a new process. `exec` returns only if it fails, with the reason.
///
/// The child borrows this process's memory, as in `posix_spawn`, so none is copied.
pub(crate) fn spawn(exec: &mut dyn FnMut() -> SpawnError) -> Result<Pid, SpawnError> {
    const STACK_WORDS: usize = 8 << 10;
    struct Shared<'a> {
        exec: &'a mut dyn FnMut() -> SpawnError,
        failure: Option<SpawnError>,
    }
    extern "C" fn enter(shared: *mut c_void) -> c_int {
        // SAFETY: it points to the `Shared` below, whose owner is suspended until this
        // process has exited or replaced itself.
        let shared = unsafe { &mut *shared.cast::<Shared<'_>>() };
        shared.failure = Some((shared.exec)());
        exit(127)
    }
    let mut shared = Shared {
        exec,
        failure: None,
    };
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_WORDS);
    let top = stack.as_mut_ptr_range().end.cast();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child has its own aligned stack, and CLONE_VFORK suspends the only other
    // user of this memory. A successful exec leaves `environ` pointing at the command's
    // environment, which stays allocated, and which a supervisor never reads.
    let pid = unsafe { libc::clone(enter, top, flags, (&raw mut shared).cast()) };
    match (shared.failure, Pid::from_raw(pid.max(0))) {
        (Some(failure), _) => Err(failure),
        (None, Some(pid)) => Ok(pid),
        (None, None) => Err(SpawnError::Setup(format!(
            "fork the command: {}",
            io::Error::last_os_error()
        ))),
    }
}

/// Sets `MOUNT_ATTR_*` flags on a mount, and on all beneath it.
pub(super) fn restrict_mount(mount: impl AsFd, flags: u64) -> io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: flags,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: both pointers outlive the call, and the size is that of the structure.
    check(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_fd().as_raw_fd(),
            c"".as_ptr(),
            libc::AT_EMPTY_PATH | libc::AT_RECURSIVE,
            &raw const attributes,
            size_of_val(&attributes),
        )
    })
}

pub(super) fn bring_up_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: SIOCSIFFLAGS reads one `ifreq`.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })
}

/// Installs a seccomp filter, and returns the descriptor on which the calls that it pauses arrive.
pub(super) fn install_listening_filter(filter: &[libc::sock_filter]) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    let install = |flags: libc::c_ulong| {
        let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        // SAFETY: the kernel only reads the program, which outlives the call.
        let fd = unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            )
        };
        // SAFETY: the descriptor is new, so nothing else owns it.
        check(fd).map(|()| unsafe { OwnedFd::from_raw_fd(fd as c_int) })
    };
    // From Linux 5.19 this flag keeps a signal from interrupting a call that is being judged.
    install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))
}

/// Has a paused call and its answer change hands without waking another core, from Linux 6.6.
pub(super) fn wake_on_same_core(listener: &OwnedFd) {
    const SYNC_WAKE_UP: libc::c_ulong = 1;
    // SAFETY: this request takes a number, not a pointer.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
            SYNC_WAKE_UP,
        )
    };
}

pub(super) fn receive_call(listener: &OwnedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: all zeroes is a valid `seccomp_notif`, and is what the kernel asks for.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request writes one `seccomp_notif`.
    check(unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_RECV,
            &raw mut call,
        )
    })?;
    Ok(call)
}

/// Ends a paused call with a value or an error number. With `None` the kernel carries it out.
pub(super) fn answer_call(listener: &OwnedFd, id: u64, result: Option<Result<i32, i32>>) {
    let (val, error, flags) = match result {
        None => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Some(Ok(value)) => (value.into(), 0, 0),
        Some(Err(errno)) => (0, -errno, 0),
    };
    let answer = libc::seccomp_notif_resp {
        id,
        val,
        error,
        flags,
    };
    // SAFETY: this request reads one `seccomp_notif_resp`.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &raw const answer,
        )
    };
}

/// Gives the process of a paused call a copy of `file`. Returns its number there, or an error number.
pub(super) fn add_descriptor(listener: &OwnedFd, id: u64, file: &impl AsRawFd) -> Result<i32, i32> {
    let (srcfd, newfd_flags) = (file.as_raw_fd() as u32, libc::O_CLOEXEC as u32);
    let request = libc::seccomp_notif_addfd {
        id,
        flags: 0,
        srcfd,
        newfd: 0,
        newfd_flags,
    };
    // SAFETY: this request reads one `seccomp_notif_addfd`.
    let number = unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_ADDFD,
            &raw const request,
        )
    };
    check(number)
        .map(|()| number)
        .map_err(|error| error.raw_os_error().unwrap_or(libc::EIO))
}

/// Fills `buffer` from the memory of another process.
pub(super) fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let ours = libc::iovec {
        iov_base: buffer.as_mut_ptr().cast(),
        iov_len: buffer.len(),
    };
    let theirs = libc::iovec {
        iov_base: ptr::without_provenance_mut(address as usize),
        iov_len: buffer.len(),
    };
    // SAFETY: the kernel writes only `buffer`, and checks the other process's address itself.
    check(unsafe { libc::process_vm_readv(pid as i32, &ours, 1, &theirs, 1, 0) } as i64)
}
