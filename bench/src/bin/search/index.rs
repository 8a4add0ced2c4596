//! Measures a cold start, and the index's size, time and memory.

use std::path::PathBuf;
use std::time::Duration;

use mcp_cli_bench::indexing::{scan, settled_memory, start};
use mcp_cli_bench::{median, megabytes, show_time, speedup, table, time};
use testkit::{Project, json};

use crate::peers::Peers;

/// Times each pattern from the start of a bridge to its hits, with no daemon, index or cache.
pub fn cold_start(project: &Project, peers: &Peers, patterns: &[String]) {
    let once = |pattern: &String| {
        let (rg, cold) = (peers.ripgrep(pattern).0, Project::at(&project.root));
        let (took, _bridge) = time(|| {
            let mut bridge = cold.bridge(&[]);
            bridge.tool("grep", json!({"pattern": pattern})).ok();
            bridge
        });
        (speedup(took, rg), took, rg)
    };
    let runs = Vec::from_iter(patterns.iter().map(once));
    let scans = Vec::from_iter(runs.iter().map(|it| it.0));
    let (best, worst) = (
        scans.iter().fold(f64::MAX, |a, b| a.min(*b)),
        scans.iter().fold(0f64, |a, b| a.max(*b)),
    );
    table(&["With no daemon and no index", "`rg -n`", "mcp-cli", "Scans"]);
    println!(
        "| From starting the bridge to the first hits | {} | {} | {:.2} ({best:.2} to {worst:.2}) |",
        show_time(median(runs.iter().map(|it| it.2).collect())),
        show_time(median(runs.iter().map(|it| it.1).collect())),
        median(scans),
    );
}

pub fn report(project: &Project, files: &[PathBuf]) {
    let sizes = files.iter().filter_map(|file| file.metadata().ok());
    let (source, scan) = (sizes.map(|it| it.len()).sum::<u64>(), scan(project).wall);
    let built = start(project);
    let after_build = settled_memory(built.pid);
    project.stop();
    let restarted = start(project);
    let in_scans =
        |took: Duration| format!("{}, or {:.1} scans", show_time(took), speedup(took, scan));
    let share = 100.0 * built.index_bytes as f64 / source as f64;
    table(&["Index", "Figure"]);
    println!(
        "| One scan of {} | {} |",
        megabytes(source),
        show_time(scan)
    );
    println!(
        "| Size | {}, or {share:.1}% of the source |",
        megabytes(built.index_bytes)
    );
    println!("| Built in | {} |", in_scans(built.cost.wall));
    println!(
        "| Ready after a restart in | {} |",
        in_scans(restarted.cost.wall)
    );
    println!(
        "| Anonymous memory at the build's peak | {} |",
        megabytes(built.peak)
    );
    println!(
        "| Anonymous memory after the build | {} |",
        megabytes(after_build)
    );
}
