//! Measures the index's size, time and memory, and how they grow with the tree.

use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use mcp_cli_bench::{median, show_ratio, show_time, speedup, table, time};
use testkit::{Project, json, memory, wait_until};

use crate::{patterns, samples};

struct Built {
    took: Duration,
    index_bytes: u64,
    peak: u64,
}

/// Starts the daemon, and samples its anonymous memory until the index is ready.
fn start(project: &Project) -> Built {
    let (mut peak, mut status) = (0, json!({}));
    let (took, ()) = time(|| {
        let (pid, mut rpc) = (project.daemon_pid(), project.rpc());
        wait_until("the index is ready", || {
            peak = peak.max(memory(pid, "RssAnon"));
            status = rpc.call("daemon.status", json!({}));
            status["index"] == "ready"
        });
    });
    Built {
        took,
        index_bytes: status["index_bytes"].as_u64().unwrap(),
        peak,
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}

pub fn report(project: &Project, files: &[PathBuf], scan: Duration) {
    let source: u64 = files
        .iter()
        .filter_map(|file| file.metadata().ok())
        .map(|metadata| metadata.len())
        .sum();
    let built = start(project);
    let after_build = settled_memory(project);
    project.stop();
    let restarted = start(project);
    let in_scans = |took| format!("{}, or {:.1} scans", show_time(took), speedup(took, scan));
    table(&["Index", "Figure"]);
    println!(
        "| One `rg` scan of {} | {} |",
        megabytes(source),
        show_time(scan)
    );
    println!(
        "| Size | {}, or {:.1}% of the source |",
        megabytes(built.index_bytes),
        100.0 * built.index_bytes as f64 / source as f64
    );
    println!(
        "| Built in | {} |\n| Ready after a restart in | {} |",
        in_scans(built.took),
        in_scans(restarted.took)
    );
    println!(
        "| Anonymous memory at the build's peak | {} |\n| Anonymous memory after the build | {} |",
        megabytes(built.peak),
        megabytes(after_build)
    );
}

fn settled_memory(project: &Project) -> u64 {
    std::thread::sleep(Duration::from_secs(2));
    memory(project.daemon_pid(), "RssAnon")
}

pub fn report_memory(project: &Project) {
    println!(
        "\nAnonymous memory after these searches: {}",
        megabytes(settled_memory(project))
    );
}

/// Compares the whole tree with a copy of every tenth file.
pub fn scaling(whole: &Project, files: &[PathBuf], rng: &mut Rng) {
    let tenth = Project::new();
    let sample: Vec<_> = files.iter().step_by(10).cloned().collect();
    for file in &sample {
        tenth.write(
            file.strip_prefix(&whole.root).unwrap(),
            std::fs::read(file).unwrap(),
        );
    }
    let mut rare = samples::identifiers(&sample, rng, 300);
    let mut rpc = whole.indexed();
    rare.retain(|name| patterns::search(&mut rpc, name).1.len() <= 3);
    whole.stop();

    let [small, large] = [tenth, Project::at(&whole.root)].map(|project| {
        let built = start(&project);
        let (settled, mut rpc) = (settled_memory(&project), project.rpc());
        let [first, again] = [(); 2].map(|()| {
            median(
                rare.iter()
                    .map(|name| patterns::search(&mut rpc, name).0)
                    .collect(),
            )
        });
        (
            [built.took, first, again],
            [built.index_bytes, built.peak, settled],
        )
    });
    table(&[
        "Scaling",
        &format!("{} files", sample.len()),
        &format!("{} files", files.len()),
        "Growth",
    ]);
    for (row, name) in [
        "Build time",
        "A rare identifier, first run",
        "A rare identifier, repeated",
    ]
    .iter()
    .enumerate()
    {
        let (small, large) = (small.0[row], large.0[row]);
        println!(
            "| {name} | {} | {} | {} |",
            show_time(small),
            show_time(large),
            show_ratio(speedup(large, small))
        );
    }
    for (row, name) in ["Index size", "Peak memory", "Settled memory"]
        .iter()
        .enumerate()
    {
        let (small, large) = (small.1[row], large.1[row]);
        println!(
            "| {name} | {} | {} | {} |",
            megabytes(small),
            megabytes(large),
            show_ratio(large as f64 / small as f64)
        );
    }
}
