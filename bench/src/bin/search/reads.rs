//! Times a warm read against a spawned `cat`, and counts the processes that calls start.

use std::path::PathBuf;
use std::process::Command;

use mcp_cli_bench::{capture, median, median_time, show_ratio, show_time, speedup, table};
use testkit::{Bridge, Project, json, program};

const ROUNDS: usize = 9;
const CALLS: usize = 20;

pub fn report(project: &Project, files: &[PathBuf]) {
    let is_small_text = |file: &&PathBuf| {
        std::fs::read_to_string(file).is_ok_and(|text| (2000..4000).contains(&text.len()))
    };
    let file = files
        .iter()
        .find(is_small_text)
        .expect("the tree has a small text file");
    let (path, text) = (
        file.strip_prefix(&project.root).unwrap(),
        std::fs::read_to_string(file).unwrap(),
    );
    let (mut rpc, mut bridge) = (project.indexed(), project.bridge(&[]));
    assert_eq!(rpc.call("fs.read", json!({"path": path}))["content"], text);
    assert!(
        bridge
            .tool("read", json!({"targets": [path]}))
            .ok()
            .contains(text.trim_end())
    );

    // An absolute program and no working directory let std use posix_spawn, the quickest way.
    let mut cat = Command::new("/bin/cat");
    cat.arg(file).env_clear();
    // Each request is built only once, as the command is.
    let request = |method, params| {
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
    };
    let (read, ping) = (
        request("fs.read", json!({"path": path})),
        request("ping", json!({})),
    );
    let mut exchange = |request: &str| {
        rpc.send_frame(request.as_bytes())
            .and_then(|()| rpc.receive_frame())
            .unwrap()
    };
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| {
            [
                median_time(100, || capture(&mut cat)),
                median_time(1000, || exchange(&ping)),
                median_time(1000, || exchange(&read)),
                median_time(1000, || bridge.tool("read", json!({"targets": [path]}))),
            ]
        })
        .collect();
    let times =
        [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
    table(&[&format!("Reading {} bytes", text.len()), "Time", "Ratio"]);
    for (name, took) in [
        "Spawning `cat`",
        "`ping`, the round trip alone",
        "`fs.read` over RPC",
        "`read` through the bridge",
    ]
    .iter()
    .zip(times)
    {
        println!(
            "| {name} | {} | {} |",
            show_time(took),
            show_ratio(speedup(times[0], took))
        );
    }
    println!(
        "\nThe bridge's program: {:.1} MB",
        program("mcp-cli-bridge").metadata().unwrap().len() as f64 / 1e6
    );
    println!(
        "execve calls for {CALLS} reads and {CALLS} searches: {}",
        count_execve(CALLS) - count_execve(0)
    );
}

/// Counts the `execve` calls of a bridge and its daemon, which serve `calls + 1` calls of each
/// kind.
fn count_execve(calls: usize) -> i64 {
    let project = Project::with_files(&[("a.rs", "fn main() {}\n")]);
    let trace = project.scratch.join("trace");
    let mut bridge = Bridge::spawn(
        project
            .command("strace")
            .args(["-f", "-qq", "-e", "trace=execve", "-o"])
            .arg(&trace)
            .arg(program("mcp-cli-bridge")),
    );
    bridge.initialize(json!({}));
    for _ in 0..=calls {
        bridge.tool("read", json!({"targets": ["a.rs"]})).ok();
        bridge.tool("grep", json!({"pattern": "main"})).ok();
    }
    bridge.close_input();
    project.stop();
    bridge.process.wait().unwrap();
    let count = std::fs::read_to_string(trace)
        .unwrap()
        .matches("execve(")
        .count();
    assert!(
        count >= 2,
        "strace saw neither the bridge nor the daemon start"
    );
    count as i64
}
