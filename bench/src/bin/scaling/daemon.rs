//! A daemon under a memory cap, and what its calls cost it.

use std::fs;
use std::time::Duration;

use testkit::{Output, Project, Rpc, Value, memory, program};

/// The daemon's address space is limited to this many kibibytes.
const CAP_KIB: u64 = 4 << 20;
/// Linux counts a process's time in these, whatever the kernel's own clock.
const TICK: Duration = Duration::from_millis(10);

pub struct Cost {
    /// This is the daemon's processor time, over all its threads.
    pub time: Duration,
    /// The resident memory, with mapped files, rose at most this far above where it began.
    pub memory: u64,
}

pub struct Daemon {
    pub rpc: Rpc,
    pid: u32,
}

impl Daemon {
    /// Returns once the index is ready.
    pub fn start(project: &Project) -> Self {
        let mut command = project.command("sh");
        let script = format!("ulimit -v {CAP_KIB}; exec \"$0\" --root . call ping");
        Output::of(command.args(["-c", &script]).arg(program("mcp-cli")), b"").ok();
        project.indexed();
        Self {
            rpc: project.agent("bench"),
            pid: project.daemon_pid(),
        }
    }

    pub fn processor_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid)).unwrap();
        let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
        let ticks = after_name
            .skip(11)
            .take(2)
            .map(|it| it.parse::<u32>().unwrap());
        TICK * ticks.sum::<u32>()
    }

    pub fn peak_memory(&self) -> u64 {
        memory(self.pid, "VmHWM")
    }

    /// Returns a call's cost, and its result or its error as text. It fails if the daemon ends.
    pub fn measure(&mut self, method: &str, params: Value) -> Result<(Cost, String), String> {
        const RESET_PEAK: &str = "5";
        fs::write(format!("/proc/{}/clear_refs", self.pid), RESET_PEAK).unwrap();
        let (time, resident) = (self.processor_time(), memory(self.pid, "VmRSS"));
        let reply = match self.rpc.try_call(method, params) {
            Ok(result) => result.to_string(),
            Err(failure) if failure.kind == "disconnected" => return Err("the daemon ended".into()),
            Err(failure) => failure.message,
        };
        let cost = Cost {
            time: self.processor_time() - time,
            memory: self.peak_memory().saturating_sub(resident),
        };
        Ok((cost, reply))
    }
}

pub fn show_bytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
