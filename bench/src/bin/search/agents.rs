//! Measures eight agents that search at once.

use std::time::Duration;

use mcp_cli_bench::{show_time, table, time};
use testkit::Project;

use crate::patterns::search;
use crate::peers::Peers;

const AGENTS: usize = 8;

pub fn report(project: &Project, peers: &Peers, patterns: &[String]) {
    table(&[
        "Eight agents at once",
        "Searches a second",
        "Median",
        "99th percentile",
    ]);
    row("mcp-cli", patterns, |own| {
        let mut rpc = project.rpc();
        own.iter()
            .map(|pattern| search(&mut rpc, pattern).0)
            .collect()
    });
    row("rg", &patterns[..patterns.len().min(2 * AGENTS)], |own| {
        own.iter().map(|pattern| peers.ripgrep(pattern).0).collect()
    });
}

fn row(name: &str, patterns: &[String], agent: impl Fn(&[String]) -> Vec<Duration> + Sync) {
    let (took, mut times) = time(|| {
        std::thread::scope(|scope| {
            let agents: Vec<_> = patterns
                .chunks(patterns.len().div_ceil(AGENTS))
                .map(|own| scope.spawn(|| agent(own)))
                .collect();
            agents
                .into_iter()
                .flat_map(|agent| agent.join().unwrap())
                .collect::<Vec<_>>()
        })
    });
    times.sort();
    let [median, tail] =
        [50, 99].map(|percent| show_time(times[(times.len() - 1) * percent / 100]));
    println!(
        "| {name} | {:.1} | {median} | {tail} |",
        times.len() as f64 / took.as_secs_f64()
    );
}
