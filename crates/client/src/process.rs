//! What the kernel says of the process at the other end of a socket, and how to end it.

use std::fs;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// Asks the kernel, whose answer also holds for a daemon that hangs or lives in another pid namespace.
#[cfg(target_os = "linux")]
pub(crate) fn peer(stream: &UnixStream) -> Option<Pid> {
    let peer = rustix::net::sockopt::socket_peercred(stream).ok()?;
    Some(peer.pid)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn peer(_: &UnixStream) -> Option<Pid> {
    None
}

/// A process at one moment.
pub(crate) struct Sample {
    pub name: String,
    /// The state of each thread, by the letters of `ps`.
    pub states: String,
    /// The processor time of all its threads, in clock ticks.
    pub ticks: u64,
}

impl Sample {
    /// Returns `None` if the process is gone, or there is no `/proc`.
    pub fn of(pid: Pid) -> Option<Self> {
        let folder = format!("/proc/{}", pid.as_raw_nonzero());
        let stat = fs::read_to_string(format!("{folder}/stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let times = fields.split(' ').skip(11).take(2);
        let state = |thread: std::io::Result<fs::DirEntry>| {
            let stat = fs::read_to_string(thread.ok()?.path().join("stat")).ok()?;
            stat.rsplit_once(") ")?.1.chars().next()
        };
        let threads = fs::read_dir(format!("{folder}/task")).ok()?;
        Some(Self {
            name: name.to_owned(),
            states: threads.filter_map(state).collect(),
            ticks: times.filter_map(|it| it.parse::<u64>().ok()).sum(),
        })
    }
}

/// Sends a signal, and returns whether the process then exited within a few seconds.
pub(crate) fn end(pid: Pid, signal: Signal) -> bool {
    rustix::process::kill_process(pid, signal).ok();
    let deadline = Instant::now() + EXIT_TIMEOUT;
    while !has_exited(pid) {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}

/// A zombie whose threads have all ended counts as exited, since its parent may never reap it.
pub(crate) fn has_exited(pid: Pid) -> bool {
    rustix::process::test_kill_process(pid).is_err()
        || Sample::of(pid).is_some_and(|it| it.states == "Z")
}
