//! What the kernel says of the process at the other end of a socket, and how to end it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(target_os = "macos", test))]
mod procargs;

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "macos")]
use macos as os;
pub(crate) use os::peer;

const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// A process at one moment.
pub(crate) struct Sample {
    pub name: String,
    /// The state of each thread, by the letters of `ps`.
    pub states: String,
    /// The processor time of all its threads, in clock ticks.
    pub ticks: u64,
}

impl Sample {
    /// Returns `None` if the process is gone, or the kernel does not tell.
    pub fn of(pid: Pid) -> Option<Self> {
        let (name, states, ticks) = os::sample(pid)?;
        Some(Self {
            name,
            states,
            ticks,
        })
    }
}

/// Returns the command line of the process that started this one.
pub fn parent_arguments() -> Vec<String> {
    let bytes = rustix::process::getppid().and_then(os::arguments);
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    text.split('\0').map(str::to_owned).collect()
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
