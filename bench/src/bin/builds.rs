//! Compares this build with another one, such as the last release, on the same tree.
//!
//! Usage: `bench/run builds [TREE] FOLDER_OF_THE_OTHER_PROGRAMS`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mcp_cli_bench::{geometric_mean, median, show_time, speedup, table, time};
use testkit::{Bridge, Project, Rpc, json, program};

const PATTERNS: &str = include_str!("../../search-queries.txt");
const SCRATCH_FILE: &str = "mcp-cli-bench-scratch.txt";
/// A comparison that has taken this long ends early, once it has had the fewest rounds.
const ENOUGH: Duration = Duration::from_secs(3);
const MIN_ROUNDS: usize = 3;

struct Build {
    bridge: Bridge,
    rpc: Rpc,
    _project: Project,
}

impl Build {
    /// Each build has its own state folder, and so its own daemon and index.
    fn start(tree: &Path, bridge: &Path) -> Self {
        let project = Project::at(tree);
        let mut bridge = Bridge::spawn(&mut project.command(bridge));
        bridge.initialize(json!({}));
        bridge.tool("git", json!({"op": "status"})).ok();
        let mut rpc = Rpc::connect(&project.socket()).unwrap();
        while rpc.call("daemon.status", json!({}))["index"] != "ready" {
            std::thread::sleep(Duration::from_millis(200));
        }
        Self {
            bridge,
            rpc,
            _project: project,
        }
    }
}

/// Returns each build's median time. The builds take turns, and swap places after every round.
fn compare(
    builds: &mut [Build; 2],
    rounds: usize,
    prepare: impl Fn(usize),
    call: impl Fn(&mut Build, usize),
) -> [Duration; 2] {
    let mut times = [Vec::new(), Vec::new()];
    let started = Instant::now();
    for round in (0..rounds).take_while(|&it| it < MIN_ROUNDS || started.elapsed() < ENOUGH) {
        prepare(round);
        for side in [round % 2, 1 - round % 2] {
            times[side].push(time(|| call(&mut builds[side], round)).0);
        }
    }
    times.map(median)
}

fn print_row(name: &str, samples: &[[Duration; 2]]) {
    let mean = |side: usize| {
        let seconds: Vec<_> = samples.iter().map(|it| it[side].as_secs_f64()).collect();
        Duration::from_secs_f64(geometric_mean(&seconds))
    };
    let (other, ours) = (mean(0), mean(1));
    let change = 100.0 * (speedup(ours, other) - 1.0);
    println!(
        "| {name} | {} | {} | {change:+.1}% |",
        show_time(other),
        show_time(ours)
    );
}

fn main() {
    let [tree, other] = [1, 2].map(|index| {
        PathBuf::from(
            std::env::args_os()
                .nth(index)
                .expect("give a tree, and the other build's folder"),
        )
    });
    let bridges = [other.join("mcp-cli-bridge"), program("mcp-cli-bridge")];
    let builds = &mut bridges.map(|bridge| Build::start(&tree, &bridge));
    table(&["Call", "The other build", "This build", "Change in time"]);

    let each_pattern = |builds: &mut [Build; 2], call: fn(&mut Build, &str)| -> Vec<_> {
        // The spaces change nothing that matches, but keep each round out of the result cache.
        let fresh = |pattern: &str, round: usize| format!("{pattern}(?x:{})", " ".repeat(round));
        let measure = |pattern| {
            compare(builds, 15, drop, |build, round| {
                call(build, &fresh(pattern, round))
            })
        };
        PATTERNS.lines().map(measure).collect()
    };
    let counts = each_pattern(builds, |build, pattern| {
        build
            .rpc
            .call("search.grep", json!({"pattern": pattern, "mode": "count"}));
    });
    print_row("`search.grep`, counting", &counts);
    let lines = each_pattern(builds, |build, pattern| {
        build.bridge.tool("grep", json!({"pattern": pattern})).ok();
    });
    print_row("The `grep` tool", &lines);

    let edit = |round: usize| {
        std::fs::write(tree.join(SCRATCH_FILE), round.to_string().repeat(700)).unwrap()
    };
    let status = compare(builds, 400, edit, |build, _| {
        build.rpc.call("git.status", json!({}));
    });
    print_row("`git.status` after an edit", &[status]);
    let status = compare(builds, 400, edit, |build, _| {
        build.bridge.tool("git", json!({"op": "status"})).ok();
    });
    print_row("The `git` tool's status after an edit", &[status]);
    let read = compare(builds, 20_000, drop, |build, _| {
        build.rpc.call("fs.read", json!({"path": SCRATCH_FILE}));
    });
    print_row("`fs.read`", &[read]);
    let read = compare(builds, 20_000, drop, |build, _| {
        build
            .bridge
            .tool("read", json!({"targets": [SCRATCH_FILE]}))
            .ok();
    });
    print_row("The `read` tool", &[read]);
    std::fs::remove_file(tree.join(SCRATCH_FILE)).unwrap();
}
