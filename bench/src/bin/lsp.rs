//! Measures what a resident language server saves the second agent.
//!
//! Each agent is a new bridge that asks for references until the answer is exact.
//! The project is loaded once beforehand, so that the first agent pays for a server's
//! start, as it would without a daemon, but not for compiling build scripts.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use mcp_cli_bench::{show_ratio, show_time, speedup, table, time};
use testkit::{Project, json};

#[derive(Parser)]
struct Args {
    /// A project whose language server is on PATH, and whose dependencies are fetched
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."))]
    root: PathBuf,
    /// One for each agent, in turn
    #[arg(default_values = [
        "crates/vfs/src/lib.rs#Vfs.resolve",
        "crates/vfs/src/lib.rs#Vfs.resolve",
        "crates/edit/src/text/lines.rs#LineIndex.count",
        "crates/exec/src/child.rs#Child.kill",
    ])]
    targets: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let project = Project::at(&args.root);
    project.cli(&["trust", "--yes"]).ok();
    let (unbuilt, answer) = time(|| first_exact_answer(&project, &args.targets[0]));
    answer?;
    println!("With an empty build cache: {}", show_time(unbuilt));
    project.stop();
    table(&[
        "Agent",
        "Target",
        "To its first exact answer",
        "Faster than the first",
        "Answer",
    ]);
    let mut first = None;
    for (index, target) in args.targets.iter().enumerate() {
        let (elapsed, answer) = time(|| first_exact_answer(&project, target));
        let ratio = show_ratio(speedup(*first.get_or_insert(elapsed), elapsed));
        println!(
            "| {} | `{target}` | {} | {ratio} | {} |",
            index + 1,
            show_time(elapsed),
            answer?
        );
    }
    let status = project.rpc().call("daemon.status", json!({}));
    for server in status["language_servers"].as_array().into_iter().flatten() {
        if let Some(bytes) = server["memory_bytes"].as_u64() {
            println!(
                "\n{} holds {} MB",
                server["name"].as_str().unwrap_or_default(),
                bytes / 1_000_000
            );
        }
    }
    Ok(())
}

/// Returns the last line of the first exact reply.
fn first_exact_answer(project: &Project, target: &str) -> Result<String> {
    let mut agent = project.bridge(&[]);
    loop {
        let reply = agent
            .tool("code", json!({"op": "refs", "target": target}))
            .ok();
        let summary = reply.lines().last().unwrap_or_default();
        if summary.contains("(exact, from") {
            return Ok(summary.to_owned());
        }
        ensure!(
            summary.contains("ask again shortly") || summary.contains("not answering"),
            "no exact answer will come: {summary}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
