//! Asks Linux about a process.

use std::fs;
use std::os::unix::net::UnixStream;

use rustix::process::Pid;

/// The kernel's answer also holds for a daemon that hangs or lives in another pid namespace.
pub(crate) fn peer(stream: &UnixStream) -> Option<Pid> {
    let peer = rustix::net::sockopt::socket_peercred(stream).ok()?;
    Some(peer.pid)
}

/// Returns a process's name, the states of its threads, and its processor time.
pub(super) fn sample(pid: Pid) -> Option<(String, String, u64)> {
    let folder = format!("/proc/{}", pid.as_raw_nonzero());
    let stat = fs::read_to_string(format!("{folder}/stat")).ok()?;
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let times = fields.split(' ').skip(11).take(2);
    let state = |thread: std::io::Result<fs::DirEntry>| {
        let stat = fs::read_to_string(thread.ok()?.path().join("stat")).ok()?;
        stat.rsplit_once(") ")?.1.chars().next()
    };
    let threads = fs::read_dir(format!("{folder}/task")).ok()?;
    let ticks = times.filter_map(|it| it.parse::<u64>().ok()).sum();
    Some((name.to_owned(), threads.filter_map(state).collect(), ticks))
}

/// Returns a process's arguments, each ended by a NUL.
pub(super) fn arguments(pid: Pid) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero())).ok()
}
