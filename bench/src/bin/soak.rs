//! Runs eight agents on one daemon, under outside edits, branch switches and kills.
//!
//! At quiet points, answers are checked against `rg` and `git`, and every
//! acknowledged edit must be on disk exactly once. Kills stop after five minutes,
//! or halfway, so that the rest shows whether one daemon's memory and descriptors stay flat.

use std::fs;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use clap::Parser;
use fastrand::Rng;
use mcp_cli_bench::{median, table};
use testkit::{Output, Project, json, memory};

const AGENTS: usize = 8;
const FILES: usize = 400;
const WORDS: [&str; 6] = ["amber", "birch", "cedar", "delta", "ember", "fjord"];
const CACHES: [&str; 3] = ["results", "syntax", "shown"];
const PARTS: usize = 6;
const KILLING: Duration = Duration::from_secs(300);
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
        let soak = Self {
            project,
            pause_lock: RwLock::new(()),
            is_over: false.into(),
            acknowledged: Mutex::default(),
            calls: 0.into(),
            interrupted: 0.into(),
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

    fn agent(&self, name: usize, mut rng: Rng) {
        let mut bridge = self.project.bridge(&[]);
        for step in (0..).take_while(|_| !self.is_over.load(Relaxed)) {
            std::thread::sleep(Duration::from_millis(rng.u64(..40)));
            let _running = self.pause_lock.read().unwrap();
            let symbol = format!("{}_{}", WORDS[rng.usize(..WORDS.len())], rng.u32(..500));
            let entry = format!("agent {name} step {step}");
            let (tool, arguments, expected) = match rng.u8(..8) {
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
                _ => (
                    "edit",
                    json!({"edits": [{"path": "ledger", "old": "end\n", "new": format!("{entry}\nend\n")}]}),
                    "ledger",
                ),
            };
            let reply = bridge.tool(tool, arguments);
            self.calls.fetch_add(1, Relaxed);
            // The bridge rightly says these when a kill interrupts a write, or every try of a read.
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

    /// Returns the number of outside edits, branch switches and kills.
    fn storm(&self, rng: &mut Rng, may_kill: bool) -> [u64; 3] {
        let (started, mut done) = (Instant::now(), [0; 3]);
        while started.elapsed() < STORM {
            std::thread::sleep(Duration::from_millis(rng.u64(..20)));
            let kind = match rng.u16(..400) {
                0 | 1 if may_kill => {
                    self.project.kill_daemon();
                    2
                }
                2..=4 => {
                    self.project
                        .git(&["switch", "-qf", ["main", "other"][rng.usize(..2)]]);
                    1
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
                    0
                }
            };
            done[kind] += 1;
        }
        done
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
    /// The first size is its anonymous memory, and the rest are those of `CACHES`.
    bytes: Vec<u64>,
    descriptors: usize,
}

impl Sample {
    fn of(project: &Project) -> Self {
        let pid = project.daemon_pid();
        let status = project.rpc().call("daemon.status", json!({}));
        let cached = CACHES.map(|name| status["cached_bytes"][name].as_u64().unwrap());
        Self {
            pid,
            bytes: [memory(pid, "RssAnon")].into_iter().chain(cached).collect(),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(),
        }
    }
}

fn print_samples(samples: &[Sample]) {
    table(
        &[
            &["Part of the last daemon's life", "Anonymous memory"],
            &CACHES[..],
            &["Descriptors"],
        ]
        .concat(),
    );
    for (index, part) in samples.chunks(samples.len().div_ceil(PARTS)).enumerate() {
        let megabytes = |column: usize| {
            let bytes = median(part.iter().map(|sample| sample.bytes[column]).collect());
            format!("{:.0} MB", bytes as f64 / 1e6)
        };
        println!(
            "| {} | {} | {} |",
            index + 1,
            Vec::from_iter((0..=CACHES.len()).map(megabytes)).join(" | "),
            median(part.iter().map(|sample| sample.descriptors).collect())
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
    let (mut totals, mut checks, mut samples) = ([0; 3], 0, Vec::new());
    std::thread::scope(|scope| {
        let _end = EndOnDrop(&soak.is_over);
        for name in 0..AGENTS {
            let rng = rng.fork();
            scope.spawn(move || {
                let _end = EndOnDrop(&soak.is_over);
                soak.agent(name, rng);
            });
        }
        while started.elapsed() < length && !soak.is_over.load(Relaxed) {
            let may_kill = started.elapsed() < KILLING.min(length / 2);
            totals
                .iter_mut()
                .zip(soak.storm(&mut rng, may_kill))
                .for_each(|(total, done)| *total += done);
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
    let ([edits, switches, kills], calls, interrupted) = (
        totals,
        soak.calls.load(Relaxed),
        soak.interrupted.load(Relaxed),
    );
    println!(
        "Seed {seed}, {seconds} s: {calls} calls, {edits} outside edits, {switches} branch switches, {kills} kills, {checks} quiet points."
    );
    println!(
        "No answer was wrong. All {} acknowledged edits stand once; {interrupted} calls said that a kill had interrupted them.",
        soak.acknowledged.lock().unwrap().len()
    );
    print_samples(&samples);
}
