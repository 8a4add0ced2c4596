//! Times searches. Every answer of ours is checked against ripgrep's.

use std::path::Path;
use std::time::Duration;

use mcp_cli_bench::{capture, geometric_mean, median, show_ratio, show_time, speedup, table, time};
use testkit::{Project, Rpc, Value, json};

use crate::peers::{Counts, Peers, Tgrep, counts_of, missed};

const FIXED: &str = include_str!("../../../search-queries.txt");

fn request(pattern: &str) -> Value {
    json!({"pattern": pattern, "mode": "files", "limit": 1_000_000, "cache": false})
}

/// Times a search until its whole reply is in, as a peer is timed to the end of its output.
pub fn search(rpc: &mut Rpc, pattern: &str) -> (Duration, Counts) {
    let params = request(pattern);
    let (took, reply) = time(|| {
        rpc.send("search.grep", params)
            .and_then(|_| rpc.receive_frame())
            .unwrap()
    });
    let reply: Value = serde_json::from_slice(&reply).unwrap();
    assert!(reply["error"].is_null(), "{pattern}: {reply}");
    (took, counts_of(&reply["result"]))
}

fn check(peers: &Peers, pattern: &str, ours: &Counts, plain: &Counts) {
    assert!(
        ours == plain || *ours == peers.ripgrep_crlf(pattern),
        "our answer for {pattern} differs from ripgrep's"
    );
}

/// Returns the median of as many runs as fit in a moment, and of three at least.
fn repeated(first: Duration, mut run: impl FnMut() -> Duration) -> Duration {
    median(
        (0..(speedup(Duration::from_millis(200), first) as usize).clamp(3, 51))
            .map(|_| run())
            .collect(),
    )
}

fn cell(pattern: &str) -> String {
    format!("`{}`", pattern.replace('|', "\\|"))
}

pub fn fixed(rpc: &mut Rpc, peers: &Peers, runs: usize) {
    table(&["Pattern", "Hits", "rg", "First run", "Repeated", "Ratio"]);
    let (mut firsts, mut ratios) = (Vec::new(), Vec::new());
    for pattern in FIXED.lines() {
        let (rg, truth) = (0..runs).map(|_| peers.ripgrep(pattern)).min().unwrap();
        let (first, ours) = search(rpc, pattern);
        check(peers, pattern, &ours, &truth);
        let warm = repeated(first, || search(rpc, pattern).0);
        let [rg_time, first_time, warm_time] = [rg, first, warm].map(show_time);
        println!(
            "| {} | {} | {rg_time} | {first_time} | {warm_time} | {} |",
            cell(pattern),
            ours.values().sum::<u64>(),
            show_ratio(speedup(rg, warm))
        );
        firsts.push(speedup(rg, first));
        ratios.push(speedup(rg, warm));
    }
    let worst = ratios
        .iter()
        .chain(&firsts)
        .copied()
        .fold(f64::MAX, f64::min);
    let [warm, first, worst] =
        [geometric_mean(&ratios), geometric_mean(&firsts), worst].map(show_ratio);
    println!("\nGeometric mean: {warm} repeated, {first} on first runs. Worst: {worst}.");
}

/// Each pattern runs once, as an agent would run it, straight after ripgrep has emptied the processor's caches.
pub fn drawn(title: &str, rpc: &mut Rpc, peers: &Peers, patterns: &[String]) {
    let mut results: Vec<_> = patterns
        .iter()
        .map(|pattern| {
            let (rg, truth) = peers.ripgrep(pattern);
            let (took, ours) = search(rpc, pattern);
            check(peers, pattern, &ours, &truth);
            (speedup(rg, took), pattern, ours.values().sum::<u64>())
        })
        .collect();
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ratios: Vec<_> = results.iter().map(|result| result.0).collect();
    let hits = median(results.iter().map(|result| result.2).collect());
    println!(
        "\n{title}: geometric mean {}, median {} (median hits: {hits})",
        show_ratio(geometric_mean(&ratios)),
        show_ratio(median(ratios))
    );
    for (ratio, pattern, hits) in results.iter().take(3) {
        println!(
            "  among the slowest: {} for {pattern:?}, with {hits} hits",
            show_ratio(*ratio)
        );
    }
}

pub fn command_lines(project: &Project, peers: &Peers, tgrep: Option<&Path>) {
    let tgrep = tgrep.map(|program| Tgrep::start(project, program));
    table(&[
        "Pattern",
        "mcp-cli call",
        "git grep",
        "missed",
        "tgrep",
        "missed",
    ]);
    let (mut over_git, mut over_tgrep) = (Vec::new(), Vec::new());
    for pattern in FIXED.lines() {
        let truth = peers.ripgrep_crlf(pattern);
        let mut command = project.cli_command();
        command.args(["call", "search.grep", &request(pattern).to_string()]);
        let (first, output) = time(|| capture(&mut command));
        assert_eq!(counts_of(&serde_json::from_slice(&output).unwrap()), truth);
        let ours = repeated(first, || time(|| capture(&mut command)).0);
        let (git, found) = peers.git_grep(pattern);
        over_git.push(speedup(git, ours));
        let tgrep_cells = tgrep.as_ref().map_or("not run | ".to_owned(), |tgrep| {
            let (first, found) = tgrep.count(pattern);
            let best = if first > Duration::from_secs(2) {
                first
            } else {
                repeated(first, || tgrep.count(pattern).0)
            };
            over_tgrep.push(speedup(best, ours));
            format!("{} | {}", show_time(best), missed(&truth, &found))
        });
        println!(
            "| {} | {} | {} | {} | {tgrep_cells} |",
            cell(pattern),
            show_time(ours),
            show_time(git),
            missed(&truth, &found)
        );
    }
    println!(
        "\nGeometric mean: {} git grep.",
        show_ratio(geometric_mean(&over_git))
    );
    if !over_tgrep.is_empty() {
        println!(
            "Geometric mean: {} tgrep.",
            show_ratio(geometric_mean(&over_tgrep))
        );
    }
}
