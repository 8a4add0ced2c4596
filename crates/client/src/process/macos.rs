//! Asks macOS about a process.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use rustix::process::Pid;

/// This is `PROC_FLAG_TRACED`, from `sys/proc_info.h`.
const TRACED: u32 = 2;
/// This is `ARG_MAX`, which bounds the arguments and the environment together.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// The kernel's answer also holds for a daemon that hangs.
pub(crate) fn peer(stream: &UnixStream) -> Option<Pid> {
    let (mut pid, mut size): (c_int, _) = (0, size_of::<c_int>() as libc::socklen_t);
    let (socket, out) = (stream.as_raw_fd(), (&raw mut pid).cast());
    // SAFETY: `out` points to an integer of `size` bytes.
    let result =
        unsafe { libc::getsockopt(socket, libc::SOL_LOCAL, libc::LOCAL_PEERPID, out, &mut size) };
    Pid::from_raw(pid.max(0)).filter(|_| result == 0)
}

/// Returns a process's name, its state, and no processor time. The states of its threads are not
/// known, so one that is not stopped counts as running.
pub(super) fn sample(pid: Pid) -> Option<(String, String, u64)> {
    // SAFETY: the structure holds only integers, for which zero is valid.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    let (size, out) = (size_of_val(&info) as c_int, (&raw mut info).cast());
    // SAFETY: `out` points to `size` bytes. The third argument asks for zombies too.
    let read =
        unsafe { libc::proc_pidinfo(pid.as_raw_pid(), libc::PROC_PIDTBSDINFO, 1, out, size) };
    let state = match info.pbi_status {
        libc::SZOMB => "Z",
        libc::SSTOP if info.pbi_flags & TRACED != 0 => "t",
        libc::SSTOP => "T",
        _ => "R",
    };
    let name = info.pbi_comm.iter().take_while(|it| **it != 0);
    let name = name.map(|&it| char::from(it as u8)).collect();
    (read == size).then(|| (name, state.to_owned(), 0))
}

/// Returns a process's arguments, each ended by a NUL.
pub(super) fn arguments(pid: Pid) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.as_raw_pid()];
    let (mut block, mut size) = (vec![0u8; MAX_ARGUMENT_BYTES], MAX_ARGUMENT_BYTES);
    let (out, nothing) = (block.as_mut_ptr().cast(), std::ptr::null_mut());
    // SAFETY: `name` has three integers, `out` points to `size` bytes, and nothing is set.
    let result = unsafe { libc::sysctl(name.as_mut_ptr(), 3, out, &mut size, nothing, 0) };
    super::procargs::arguments(block.get(..size).filter(|_| result == 0)?)
}
