//! Times searches. Every answer of ours is checked against ripgrep's.

use std::time::Duration;

use mcp_cli_bench::{geometric_mean, median, show_ratio, show_time, speedup, table, time};
use testkit::{Bridge, Project, Rpc, Value, json};

use crate::peers::{Counts, Peers};

const FIXED: &str = include_str!("../../../search-queries.txt");
/// An agent narrows a search that has more hits than this.
const MANY_HITS: u64 = 20_000;

/// Times a count over RPC, with no result cache, until its whole reply is in.
pub fn search(rpc: &mut Rpc, pattern: &str) -> (Duration, Counts) {
    let params = json!({"pattern": pattern, "mode": "files", "limit": 1_000_000, "cache": false});
    let (took, reply) = time(|| {
        rpc.send("search.grep", params)
            .and_then(|_| rpc.receive_frame())
            .unwrap()
    });
    let reply: Value = serde_json::from_slice(&reply).unwrap();
    assert_eq!(reply["result"]["truncated"], false, "{pattern}: {reply}");
    let files = reply["result"]["files"].as_array().unwrap().iter();
    let entry = |it: &Value| Some((it["path"].as_str()?.to_owned(), it["count"].as_u64()?));
    (took, files.filter_map(entry).collect())
}

/// One pattern, which each side has run once.
struct Trial<'a> {
    pattern: &'a str,
    hits: u64,
    rg: Duration,
    ours: Duration,
    /// The time and the hits of each other index.
    others: Vec<(Duration, u64)>,
}

pub struct Trials<'a> {
    peers: &'a Peers<'a>,
    bridge: Bridge,
    rpc: Rpc,
    done: Vec<Trial<'a>>,
}

impl<'a> Trials<'a> {
    pub fn new(project: &Project, peers: &'a Peers) -> Self {
        let (rpc, mut bridge) = (project.indexed(), project.bridge(&[]));
        // The answer shows that the bridge has connected.
        bridge.tool("read", json!({"targets": ["jobs:"]})).ok();
        let (took, ()) = time(|| project.wait_until_parsed());
        println!("\nParsing ahead took {}.", show_time(took));
        Self {
            peers,
            rpc,
            bridge,
            done: Vec::new(),
        }
    }

    /// Our call comes straight after ripgrep has emptied the processor's caches, as an agent's finds them.
    fn run(&mut self, pattern: &'a str) -> &Trial<'a> {
        let (rg, truth) = self.peers.ripgrep(pattern);
        let (ours, reply) = time(|| self.bridge.tool("grep", json!({"pattern": pattern})));
        let others = self
            .peers
            .indexed
            .iter()
            .map(|it| it.search(pattern))
            .collect();
        let counts = search(&mut self.rpc, pattern).1;
        assert!(
            counts == truth || counts == self.peers.ripgrep_crlf(pattern),
            "our answer for {pattern} differs from ripgrep's"
        );
        let (hits, reply) = (counts.values().sum(), reply.ok());
        let total = if hits == 0 {
            "no hits".to_owned()
        } else {
            format!("{hits} hit")
        };
        assert!(
            reply.contains(&total),
            "the tool's total for {pattern} is not {hits}"
        );
        self.done.push_mut(Trial {
            pattern,
            hits,
            rg,
            ours,
            others,
        })
    }

    fn table(&self, headings: &[&str]) {
        let others = self.peers.indexed.iter().map(|it| it.name);
        table(&Vec::from_iter(headings.iter().copied().chain(others)));
    }

    pub fn drawn(&mut self, identifiers: &'a [String], common: &'a [String]) {
        let first = self.done.len();
        for pattern in identifiers.iter().chain(common) {
            self.run(pattern);
        }
        let (identifiers, common) = self.done[first..].split_at(identifiers.len());
        let (usual, broad): (Vec<_>, Vec<_>) = common.iter().partition(|it| it.hits <= MANY_HITS);
        self.table(&[
            "The `grep` tool, once for each of",
            "Median hits",
            "Median time",
            "Slowest against `rg -n`",
            "`rg -n`",
        ]);
        summarise("identifiers of several words", &Vec::from_iter(identifiers));
        summarise("words, phrases and regexes, with up to 20,000 hits", &usual);
        summarise("such patterns with more hits", &broad);
    }

    pub fn fixed(&mut self) {
        self.table(&[
            "Pattern",
            "Hits",
            "`rg -n`",
            "The `grep` tool",
            "Faster",
            "A count over RPC, repeated",
        ]);
        let (mut firsts, mut counts) = (Vec::new(), Vec::new());
        for pattern in FIXED.lines() {
            let Trial {
                hits,
                rg,
                ours,
                ref others,
                ..
            } = *self.run(pattern);
            let others =
                String::from_iter(others.iter().map(|it| format!(" {} |", show_time(it.0))));
            let runs = (speedup(Duration::from_millis(200), ours) as usize).clamp(1, 51);
            let count = median(
                (0..runs)
                    .map(|_| search(&mut self.rpc, pattern).0)
                    .collect(),
            );
            let [rg_time, our_time, count_time] = [rg, ours, count].map(show_time);
            let (pattern, ratio) = (cell(pattern), show_ratio(speedup(rg, ours)));
            println!(
                "| {pattern} | {hits} | {rg_time} | {our_time} | {ratio} | {count_time} |{others}"
            );
            firsts.push(speedup(rg, ours));
            counts.push(speedup(rg, count));
        }
        let [tool, count] = [firsts, counts].map(|it| show_ratio(geometric_mean(&it)));
        println!("\nThe geometric means are {tool} for the tool, and {count} for repeated counts.");
    }

    /// Says where another index was quicker, over all the patterns so far.
    pub fn compare_indexes(&self) {
        for (index, peer) in self.peers.indexed.iter().enumerate() {
            let quicker = self.done.iter().filter(|it| it.others[index].0 < it.ours);
            let quicker = Vec::from_iter(quicker.map(|it| cell(it.pattern)));
            let incomplete = self.done.iter().filter(|it| it.others[index].1 < it.hits);
            println!(
                "\nOf these {} searches, {} missed hits in {} and was quicker in {}. {}",
                self.done.len(),
                peer.name,
                incomplete.count(),
                quicker.len(),
                quicker.join(", ")
            );
        }
    }
}

/// Prints a row. Its ratios are geometric means.
fn summarise(title: &str, trials: &[&Trial]) {
    let over_rg = |it: &Trial| speedup(it.rg, it.ours);
    let Some(slowest) = trials
        .iter()
        .min_by(|a, b| over_rg(a).total_cmp(&over_rg(b)))
    else {
        return;
    };
    let mean = |ratio: &dyn Fn(&Trial) -> f64| {
        show_ratio(geometric_mean(&Vec::from_iter(
            trials.iter().map(|it| ratio(it)),
        )))
    };
    let other = |index: usize| format!(" {} |", mean(&|it| speedup(it.others[index].0, it.ours)));
    println!(
        "| {} {title} | {} | {} | {}, for {} | **{}** |{}",
        trials.len(),
        median(trials.iter().map(|it| it.hits).collect()),
        show_time(median(trials.iter().map(|it| it.ours).collect())),
        show_ratio(over_rg(slowest)),
        cell(slowest.pattern),
        mean(&over_rg),
        String::from_iter((0..slowest.others.len()).map(other)),
    );
}

fn cell(pattern: &str) -> String {
    format!("`{}`", pattern.replace('|', "\\|"))
}
