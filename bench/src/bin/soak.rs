//! Runs eight agents on one daemon, under outside edits, branch switches, `git gc`, a growing log,
//! and signals that pause, stop or kill the daemon.
//!
//! At quiet points, answers are checked against `rg` and `git`, and every
//! acknowledged edit must be on disk exactly once. Kills and lasting stops end after five
//! minutes, or halfway, so that the rest shows whether one daemon's memory and descriptors stay flat.

use std::fs;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use clap::Parser;
use fastrand::Rng;
use mcp_cli_bench::{median, show_time, table, time};
use testkit::{Output, Project, json, memory, wait_until};

const AGENTS: usize = 8;
const FILES: usize = 400;
const WORDS: [&str; 6] = ["amber", "birch", "cedar", "delta", "ember", "fjord"];
/// The log grows by this many lines, of about 100 bytes, twenty times a second.
const LOG_BATCH: u64 = 10;
const PARTS: usize = 6;
const KILLING: Duration = Duration::from_secs(300);
/// The daemon has returned its free memory after this long without a call.
const REST: Duration = Duration::from_secs(5);
const STORM: Duration = Duration::from_secs(3);

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Soak {
    project: Project,
    /// Each agent holds this for reading during a call, so that a writer can pause them all.
    pause_lock: RwLock<()>,
    is_over: AtomicBool,
    acknowledged: Mutex<Vec<String>>,
    calls: AtomicU64,
    interrupted: AtomicU64,
    /// The number of the last line that is whole in the log.
    logged: AtomicU64,
    slowest_call: Mutex<Duration>,
}

/// Counts what has been done to the project and its daemon.
#[derive(Default)]
struct Faults {
    edits: u64,
    switches: u64,
    collections: u64,
    kills: u64,
    /// A pause is a SIGSTOP that SIGCONT follows within a second.
    pauses: u64,
    /// Each lasting SIGSTOP adds the time until the bridges had ended that daemon.
    stops: Vec<Duration>,
}

fn log_line(number: u64) -> String {
    format!("request {number} served{}\n", " in good order".repeat(6))
}

fn source(rng: &mut Rng) -> String {
    let function = |_| {
        format!(
            "fn {}_{}() {{\n    call({});\n}}\n",
            WORDS[rng.usize(..WORDS.len())],
            rng.u32(..500),
            rng.u32(..)
        )
    };
    (0..150).map(function).collect()
}

fn source_path(rng: &mut Rng) -> String {
    let index = rng.usize(..FILES);
    format!("src/m{}/f{index}.rs", index % 20)
}

impl Soak {
    fn new(rng: &mut Rng) -> Self {
        let project = Project::with_files(&[(".gitignore", "/ledger\n")]);
        for branch in ["main", "other"] {
            (0..FILES).for_each(|_| project.write(source_path(rng), source(rng)));
            project.commit(branch);
            project.git(&["switch", "-qC", "other"]);
        }
        project.write("ledger", "end\n");
        project.write("server.log", log_line(0));
        let soak = Self {
            project,
            pause_lock: RwLock::new(()),
            is_over: false.into(),
            acknowledged: Mutex::default(),
            calls: 0.into(),
            interrupted: 0.into(),
            logged: 0.into(),
            slowest_call: Mutex::default(),
        };
        soak.move_anchor(rng);
        soak
    }

    /// Moves the anchor within its file. The file is replaced whole, so it always holds it once.
    fn move_anchor(&self, rng: &mut Rng) {
        let (before, after) = (source(rng).repeat(rng.usize(..4)), source(rng));
        self.project.write(
            self.project.scratch.join("anchor"),
            format!("{before}// the_anchor\n{after}"),
        );
        fs::rename(
            self.project.scratch.join("anchor"),
            self.project.path("anchor.rs"),
        )
        .unwrap();
    }

    fn grow_log(&self) {
        let path = self.project.path("server.log");
        let mut log = fs::File::options().append(true).open(path).unwrap();
        while !self.is_over.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
            let _running = self.pause_lock.read().unwrap();
            let last = self.logged.load(Relaxed);
            let lines = String::from_iter((last + 1..=last + LOG_BATCH).map(log_line));
            log.write_all(lines.as_bytes()).unwrap();
            self.logged.store(last + LOG_BATCH, Relaxed);
        }
    }

    fn agent(&self, name: usize, mut rng: Rng) {
        let mut bridge = self.project.bridge(&[]);
        for step in (0..).take_while(|_| !self.is_over.load(Relaxed)) {
            std::thread::sleep(Duration::from_millis(rng.u64(..40)));
            let _running = self.pause_lock.read().unwrap();
            let symbol = format!("{}_{}", WORDS[rng.usize(..WORDS.len())], rng.u32(..500));
            let entry = format!("agent {name} step {step}");
            let last_logged = format!("request {} served", self.logged.load(Relaxed));
            let (tool, arguments, expected) = match rng.u8(..10) {
                0 => (
                    "grep",
                    json!({"pattern": "the_anchor", "mode": "files"}),
                    "anchor.rs",
                ),
                1 | 2 => ("grep", json!({"pattern": symbol, "max": 300}), ""),
                3 => (
                    "read",
                    json!({"targets": ["anchor.rs:1-3", "changes:"]}),
                    "anchor.rs",
                ),
                4 => ("git", json!({"op": "status"}), "anchor.rs"),
                5 => (
                    "read",
                    json!({"targets": ["anchor.rs"], "fold": true, "max": 500}),
                    "fn ",
                ),
                6 => ("run", json!({"cmd": "echo ran"}), "ran"),
                7 => ("grep", json!({"pattern": last_logged}), "server.log"),
                8 => ("git", json!({"op": "log", "rev": "other"}), "main"),
                _ => (
                    "edit",
                    json!({"edits": [{"path": "ledger", "old": "end\n", "new": format!("{entry}\nend\n")}]}),
                    "ledger",
                ),
            };
            let (taken, reply) = time(|| bridge.tool(tool, arguments));
            let mut slowest = self.slowest_call.lock().unwrap();
            *slowest = taken.max(*slowest);
            drop(slowest);
            self.calls.fetch_add(1, Relaxed);
            // The bridge rightly says these when a kill or a stop interrupts a write, or every try of a read.
            let was_killed = ["outcome is unknown", "times in a row"]
                .iter()
                .any(|words| reply.text.contains(words));
            if reply.is_error && was_killed {
                self.interrupted.fetch_add(1, Relaxed);
                continue;
            }
            assert!(
                !reply.is_error && reply.text.contains(expected),
                "{tool} answered: {}",
                reply.text
            );
            if tool == "edit" {
                self.acknowledged.lock().unwrap().push(entry);
            }
        }
    }

    fn storm(&self, rng: &mut Rng, may_kill: bool, done: &mut Faults) {
        let started = Instant::now();
        while started.elapsed() < STORM {
            std::thread::sleep(Duration::from_millis(rng.u64(..20)));
            match rng.u16(..2000) {
                0..10 if may_kill => {
                    self.project.kill_daemon();
                    done.kills += 1;
                }
                10..25 => {
                    let branch = ["main", "other"][rng.usize(..2)];
                    self.project.git(&["switch", "-qf", branch]);
                    done.switches += 1;
                }
                choice => {
                    match choice % 8 {
                        0 => drop(fs::remove_file(self.project.path(source_path(rng)))),
                        1 => drop(fs::rename(
                            self.project.path(source_path(rng)),
                            self.project.path(source_path(rng)),
                        )),
                        2 | 3 => self.move_anchor(rng),
                        _ => self.project.write(source_path(rng), source(rng)),
                    }
                    done.edits += 1;
                }
            }
        }
    }

    /// Brings the rarer faults in turn, one after each storm, so that a short run has them all.
    fn upset(&self, round: u64, rng: &mut Rng, may_kill: bool, done: &mut Faults) {
        match round % 6 {
            0 if may_kill => {
                let pid = self.project.daemon_pid();
                testkit::suspend(pid);
                let replaced = || wait_until("a bridge ends it", || !testkit::is_alive(pid));
                done.stops.push(time(replaced).0);
            }
            1 | 4 => {
                // A new object gives the pack a new name, so the old one is deleted.
                let message = format!("round {round}");
                self.project.git(&["tag", "-fam", &message, "round"]);
                self.project.git(&["gc", "-q", "--prune=now"]);
                done.collections += 1;
            }
            2 => {
                let pid = self.project.daemon_pid();
                testkit::suspend(pid);
                std::thread::sleep(Duration::from_millis(rng.u64(..1000)));
                testkit::resume(pid);
                done.pauses += 1;
            }
            _ => {}
        }
    }

    fn check(&self, rng: &mut Rng) {
        let mut rpc = self.project.rpc();
        let sorted = |text: String| {
            let mut lines: Vec<_> = text
                .lines()
                .map(|line| line.trim_start_matches("./").to_owned())
                .collect();
            lines.sort();
            lines
        };
        let text = |value: &testkit::Value| value.as_str().unwrap().to_owned();
        for pattern in [
            "the_anchor".to_owned(),
            r"amber_1\d\b".to_owned(),
            r"request \d*777 ".to_owned(),
            format!("{}_{}", WORDS[rng.usize(..WORDS.len())], rng.u32(10..500)),
        ] {
            let found = rpc.call(
                "search.grep",
                json!({"pattern": pattern, "limit": 1_000_000}),
            );
            let ours = found["hits"].as_array().unwrap().iter().map(|hit| {
                format!(
                    "{}:{}:{}\n",
                    text(&hit["path"]),
                    hit["line"],
                    text(&hit["text"])
                )
            });
            let theirs = Output::of(
                self.project
                    .command("rg")
                    .args(["-n", "--hidden", "--glob", "!.git", &pattern, "."]),
                b"",
            )
            .stdout;
            assert_eq!(sorted(ours.collect()), sorted(theirs), "{pattern}");
        }
        let status = rpc.call("git.status", json!({}));
        let ours = status["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| format!("{} {}\n", text(&entry["xy"]), text(&entry["path"])));
        assert_eq!(
            sorted(ours.collect()),
            sorted(self.project.git(&["status", "--porcelain", "-uall"]))
        );

        let ledger = sorted(self.project.read("ledger"));
        assert!(
            ledger.is_sorted_by(|a, b| a < b),
            "an edit was applied twice"
        );
        for entry in self.acknowledged.lock().unwrap().iter() {
            assert!(
                ledger.binary_search(entry).is_ok(),
                "the edit {entry:?} was lost"
            );
        }
    }
}

/// Holds the daemon's figures at a quiet point.
struct Sample {
    pid: u32,
    /// Each figure has its name. They are in megabytes, except the counts at the end.
    figures: Vec<(String, f64)>,
}

impl Sample {
    fn of(project: &Project) -> Self {
        let pid = project.daemon_pid();
        let report = project.rpc().call("daemon.memory", json!({}));
        let parts = report["parts"].as_array().unwrap().iter();
        let sizes = parts
            .map(|it| (it["name"].as_str().unwrap(), it["bytes"].as_u64().unwrap()))
            .chain([
                ("Sum of these", report["resident_bytes"].as_u64().unwrap()),
                ("Resident, by the kernel", memory(pid, "VmRSS")),
                ("Of which anonymous", memory(pid, "RssAnon")),
            ]);
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
        let counts = [
            ("Descriptors", descriptors.count()),
            (
                "Deleted packs still mapped",
                maps.matches(".pack (deleted)").count(),
            ),
        ];
        let figures = sizes
            .map(|(name, bytes)| (name.to_owned(), bytes as f64 / 1e6))
            .chain(counts.map(|(name, count)| (name.to_owned(), count as f64)));
        Self {
            pid,
            figures: figures.collect(),
        }
    }
}

/// Prints each figure's median in each part of the last daemon's life, and then its value at rest.
fn print_samples(samples: &[Sample], at_rest: &Sample) {
    let mut parts = Vec::from_iter(samples.chunks(samples.len().div_ceil(PARTS).max(1)));
    let numbers = Vec::from_iter((1..=parts.len()).map(|it| it.to_string()));
    let numbers = Vec::from_iter(numbers.iter().map(String::as_str));
    table(&[&["MB, in part"], &numbers[..], &["At rest"]].concat());
    parts.push(std::slice::from_ref(at_rest));
    for (row, (name, _)) in at_rest.figures.iter().enumerate() {
        let cell = |part: &&[Sample]| {
            let figure = median(part.iter().map(|it| it.figures[row].1).collect());
            format!("{figure:.1}").replace(".0", "")
        };
        println!(
            "| {name} | {} |",
            Vec::from_iter(parts.iter().map(cell)).join(" | ")
        );
    }
}

/// Ends the agents, also when a check has failed.
struct EndOnDrop<'a>(&'a AtomicBool);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

fn main() {
    let Args { seconds, seed } = Args::parse();
    let mut rng = Rng::with_seed(seed);
    let (soak, length, started) = (
        &Soak::new(&mut rng),
        Duration::from_secs(seconds),
        Instant::now(),
    );
    let (mut done, mut checks, mut samples) = (Faults::default(), 0, Vec::new());
    std::thread::scope(|scope| {
        let _end = EndOnDrop(&soak.is_over);
        for name in 0..AGENTS {
            let rng = rng.fork();
            scope.spawn(move || {
                let _end = EndOnDrop(&soak.is_over);
                soak.agent(name, rng);
            });
        }
        scope.spawn(|| soak.grow_log());
        while started.elapsed() < length && !soak.is_over.load(Relaxed) {
            let may_kill = started.elapsed() < KILLING.min(length / 2);
            soak.storm(&mut rng, may_kill, &mut done);
            soak.upset(checks, &mut rng, may_kill, &mut done);
            let _quiet = soak.pause_lock.write().unwrap();
            soak.check(&mut rng);
            checks += 1;
            samples.extend((!may_kill).then(|| Sample::of(&soak.project)));
        }
    });
    assert!(
        samples.iter().all(|sample| sample.pid == samples[0].pid),
        "the daemon died by itself"
    );
    let Faults {
        edits,
        switches,
        collections,
        kills,
        pauses,
        stops,
    } = done;
    let [calls, interrupted, logged] =
        [&soak.calls, &soak.interrupted, &soak.logged].map(|it| it.load(Relaxed));
    println!(
        "Seed {seed}, {seconds} s: {calls} calls, {edits} outside edits, {switches} branch switches, \
         {collections} runs of git gc, {logged} lines logged, {kills} kills, {pauses} pauses, {} lasting stops, {checks} quiet points.",
        stops.len()
    );
    println!(
        "No answer was wrong. All {} acknowledged edits stand once; {interrupted} calls said that they were interrupted.",
        soak.acknowledged.lock().unwrap().len()
    );
    println!(
        "A stopped daemon was ended within {}, and the slowest call took {}.",
        show_time(stops.into_iter().max().unwrap_or_default()),
        show_time(*soak.slowest_call.lock().unwrap())
    );
    std::thread::sleep(REST);
    print_samples(&samples, &Sample::of(&soak.project));
}
