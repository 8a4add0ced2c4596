//! Compares the daemon's start, its idle memory and the programs' sizes with those of another build.
//!
//! Usage: `bench/run startup FOLDER_OF_THE_OTHER_PROGRAMS`

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use mcp_cli_bench::{median, show_time, table, time};
use testkit::{Project, Rpc, json, memory, program, wait_until};

const PROGRAMS: [&str; 3] = ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"];
const STARTS: usize = 101;
const IDLE_ROUNDS: usize = 5;
/// A daemon gives back its free memory a second after its last request.
const SETTLING_TIME: Duration = Duration::from_millis(2500);
/// Pairs a field of `/proc/PID/status` with its meaning.
const MEMORY: [(&str, &str); 3] = [
    ("RssAnon", "private"),
    ("RssFile", "shared pages of programs and files"),
    ("VmRSS", "all that is resident"),
];

struct Daemon {
    child: Child,
    rpc: Rpc,
}

impl Daemon {
    /// Returns once the daemon has answered a request.
    fn start(project: &Project, folder: &Path) -> Self {
        let mut command = project.command(folder.join("mcp-cli-daemon"));
        command.arg("--root").arg(project.path(""));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let socket = project.socket();
        let mut rpc = loop {
            assert!(child.try_wait().unwrap().is_none(), "the daemon has ended");
            match Rpc::connect(&socket) {
                Ok(rpc) => break rpc,
                Err(_) => sleep(Duration::from_micros(50)),
            }
        };
        rpc.call("ping", json!({}));
        Self { child, rpc }
    }

    /// Uses one grammar, as a project in one language does.
    fn work(&mut self) {
        self.rpc.call("search.grep", json!({"pattern": "total_7"}));
        wait_until("the index is ready", || {
            self.rpc.call("daemon.status", json!({}))["index"] == "ready"
        });
        self.rpc.call("code.outline", json!({"path": "m7.py"}));
    }

    fn memory(&self) -> [u64; 3] {
        MEMORY.map(|(field, _)| memory(self.child.id(), field))
    }

    fn stop(mut self, project: &Project, folder: &Path) {
        let mut command = project.command(folder.join("mcp-cli"));
        assert!(command.arg("stop").output().unwrap().status.success());
        self.child.wait().unwrap();
    }
}

fn project() -> Project {
    let project = Project::new();
    for n in 0..200 {
        let text = format!("def total_{n}(prices):\n    return sum(prices) + {n}\n");
        project.write(format!("m{n}.py"), text.repeat(20));
    }
    project
}

fn print_row(name: &str, values: [f64; 2], show: impl Fn(f64) -> String) {
    let change = 100.0 * (values[1] / values[0] - 1.0);
    let [other, ours] = values.map(show);
    println!("| {name} | {other} | {ours} | {change:+.1}% |");
}

fn print_bytes(name: &str, bytes: [u64; 2]) {
    print_row(name, bytes.map(|it| it as f64), |it| {
        format!("{:.2} MB", it / 1e6)
    });
}

fn main() {
    let other = std::env::args_os()
        .nth(1)
        .expect("give the other build's folder");
    let ours = program("mcp-cli-daemon").with_file_name("");
    let folders = [PathBuf::from(other).canonicalize().unwrap(), ours];
    let projects = [project(), project()];
    let start = |side: usize| Daemon::start(&projects[side], &folders[side]);
    let stop = |side: usize, daemon: Daemon| daemon.stop(&projects[side], &folders[side]);
    table(&["What", "The other build", "This build", "Change"]);

    let mut times = [Vec::new(), Vec::new()];
    for side in (0..STARTS).flat_map(|round| [round % 2, 1 - round % 2]) {
        let (elapsed, daemon) = time(|| start(side));
        times[side].push(elapsed.as_secs_f64());
        stop(side, daemon);
    }
    print_row("From start to first answer", times.map(median), |it| {
        show_time(Duration::from_secs_f64(it))
    });

    let stages = ["Idle after the start", "Idle after a search and an outline"];
    let mut samples = stages.map(|_| [Vec::new(), Vec::new()]);
    for _ in 0..IDLE_ROUNDS {
        let mut daemons = [0, 1].map(start);
        for stage in &mut samples {
            sleep(SETTLING_TIME);
            for (daemon, samples) in daemons.iter_mut().zip(stage) {
                samples.push(daemon.memory());
                daemon.work();
            }
        }
        (0..)
            .zip(daemons)
            .for_each(|(side, daemon)| stop(side, daemon));
    }
    for (stage, sides) in stages.iter().zip(&samples) {
        for (index, (_, meaning)) in MEMORY.iter().enumerate() {
            let of_side = |side: &Vec<[u64; 3]>| median(side.iter().map(|it| it[index]).collect());
            print_bytes(
                &format!("{stage}: {meaning}"),
                sides.each_ref().map(of_side),
            );
        }
    }
    for name in PROGRAMS {
        let size = |folder: &PathBuf| folder.join(name).metadata().unwrap().len();
        print_bytes(&format!("Size of `{name}`"), folders.each_ref().map(size));
    }
}
