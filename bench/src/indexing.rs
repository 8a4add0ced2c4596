//! What it costs a daemon to get its index ready, and the scan that this is compared with.

use std::path::Path;
use std::time::Duration;

use testkit::{Project, json, memory, wait_until};

use crate::{capture, time};

/// These make ripgrep search the files that we do.
pub const FILE_SET: [&str; 3] = ["--hidden", "--glob", "!.git"];
/// Linux reports processor time in these units on every architecture.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    pub processor: Duration,
}

pub struct Ready {
    pub cost: Cost,
    pub pid: u32,
    pub files: u64,
    pub index_bytes: u64,
    /// The most anonymous memory that the daemon was seen to have.
    pub peak: u64,
}

/// Checks a repository out into a new project, and writes that to disk.
pub fn clone_of(tree: &Path) -> Project {
    let (project, tree) = (Project::new(), tree.canonicalize().unwrap());
    let source = tree.to_str().unwrap();
    project.git(&[
        "clone",
        "-q",
        "--shared",
        "-c",
        "checkout.workers=0",
        source,
        ".",
    ]);
    capture(&mut project.command("sync"));
    project
}

/// Starts the daemon, and waits until its index is ready.
pub fn start(project: &Project) -> Ready {
    let (mut peak, mut status) = (0, json!({}));
    let (wall, pid) = time(|| {
        let (pid, mut rpc) = (project.daemon_pid(), project.rpc());
        wait_until("the index is ready", || {
            peak = peak.max(memory(pid, "RssAnon"));
            status = rpc.call("daemon.status", json!({}));
            status["index"] == "ready"
        });
        pid
    });
    let processor = processor_time(pid, Whose::Own);
    Ready {
        cost: Cost { wall, processor },
        pid,
        files: status["files"].as_u64().unwrap(),
        index_bytes: status["index_bytes"].as_u64().unwrap(),
        peak,
    }
}

/// Returns the anonymous memory of a daemon, once it has had the time to give back what is free.
pub fn settled_memory(pid: u32) -> u64 {
    std::thread::sleep(Duration::from_millis(2500));
    memory(pid, "RssAnon")
}

/// Fills the page cache, and returns the best of three `rg -n` that find nothing.
pub fn scan(project: &Project) -> Cost {
    let spent = || processor_time(std::process::id(), Whose::Children);
    let once = || {
        let (before, mut rg) = (spent(), project.command("rg"));
        let wall = time(|| capture(rg.args(FILE_SET).args(["-n", "a_text_that_is_nowhere"]))).0;
        (wall, spent() - before)
    };
    once();
    let runs = [(); 3].map(|()| once());
    Cost {
        wall: runs.iter().map(|it| it.0).min().unwrap(),
        processor: runs.iter().map(|it| it.1).min().unwrap(),
    }
}

pub enum Whose {
    Own,
    Children,
}

pub fn processor_time(pid: u32, whose: Whose) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let after_name = stat.rsplit_once(") ").unwrap().1.split(' ');
    let user_and_system = after_name.skip(11 + 2 * whose as usize).take(2);
    CLOCK_TICK * user_and_system.map(|it| it.parse::<u32>().unwrap()).sum()
}
