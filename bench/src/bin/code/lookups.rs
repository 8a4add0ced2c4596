//! Measures `#name` and labelled `grep` on the kernel, through a daemon whose index is ready.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mcp_cli_bench::{
    capture, geometric_mean, median, median_time, show_ratio, show_time, speedup, table, time,
    tokens,
};
use testkit::{Project, Rpc, json};

use crate::oracles::Corpus;

const SAMPLED_NAMES: usize = 20;
/// These names are the hard case, since each occurs in thousands of files.
const COMMON_NAMES: [&str; 5] = ["kmalloc", "kfree", "mutex_lock", "printk", "copy_from_user"];
const SAMPLED_PATTERNS: usize = 40;
const HITS: usize = 50;
const REPEATS: usize = 5;

pub fn report(kernel: &Path, functions: &Corpus) -> Result<()> {
    let project = Project::at(kernel);
    project.indexed();
    let rpc = &mut project.agent("benchmark");
    let mut random = fastrand::Rng::with_seed(1);
    let all: Vec<_> = functions
        .values()
        .flatten()
        .map(|function| function.name.as_str())
        .collect();
    let sampled: Vec<_> = (0..SAMPLED_NAMES)
        .filter_map(|_| random.choice(&all).copied())
        .collect();

    table(&[
        "`#name`",
        "`rg -w`",
        "First time",
        "Repeated",
        "Faster, first time",
        "Faster, repeated",
        "Least, repeated",
    ]);
    names(
        &project,
        rpc,
        &format!("{SAMPLED_NAMES} functions at random"),
        &sampled,
    )?;
    names(&project, rpc, "5 of the most used", &COMMON_NAMES)?;
    labels(kernel, functions, rpc, &mut random)?;

    let megabytes = |field| testkit::memory(project.daemon_pid(), field) / 1_000_000;
    println!(
        "\nThe daemon then holds {} MB of anonymous memory, and {} MB of mapped files.",
        megabytes("RssAnon"),
        megabytes("RssFile")
    );
    Ok(())
}

fn names(project: &Project, rpc: &mut Rpc, title: &str, names: &[&str]) -> Result<()> {
    let (mut peer, mut first, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let mut read = || {
            rpc.tool("read", json!({ "targets": [format!("#{name}")] }))
                .text
        };
        let (elapsed, text) = time(&mut read);
        ensure!(
            text.starts_with("==> ") && text.contains(name),
            "#{name} gave {text}"
        );
        first.push(elapsed);
        repeated.push(median_time(REPEATS, read));
        peer.push(time(|| capture(project.command("rg").args(["-w", name]))).0);
    }
    // Every ripgrep scan costs about the same, so each is credited with the median time or less.
    let typical = median(peer.clone());
    let ratios = |ours: &[Duration]| {
        Vec::from_iter(
            peer.iter()
                .zip(ours)
                .map(|(peer, ours)| speedup(typical.min(*peer), *ours)),
        )
    };
    let least = ratios(&repeated).into_iter().fold(f64::INFINITY, f64::min);
    let ratios = [
        geometric_mean(&ratios(&first)),
        geometric_mean(&ratios(&repeated)),
        least,
    ]
    .map(show_ratio);
    let times = [typical, median(first), median(repeated)].map(show_time);
    println!(
        "| {title} | {} | {} |",
        times.join(" | "),
        ratios.join(" | ")
    );
    Ok(())
}

/// Greps for words drawn from the source, and prices the same hits as `rg -n` prints them.
fn labels(
    kernel: &Path,
    functions: &Corpus,
    rpc: &mut Rpc,
    random: &mut fastrand::Rng,
) -> Result<()> {
    let files: Vec<_> = functions.keys().collect();
    let word = regex::Regex::new(r"\b[a-z]+_[a-z_]+\b")?;
    let (mut costs, mut first, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    while costs.len() < SAMPLED_PATTERNS {
        let source =
            String::from_utf8_lossy(&fs::read(random.choice(&files).context("no files")?)?)
                .into_owned();
        let Some(pattern) = random.choice(Vec::from_iter(word.find_iter(&source))) else {
            continue;
        };
        let mut grep = || {
            rpc.tool(
                "grep",
                json!({ "pattern": pattern.as_str(), "limit": HITS }),
            )
            .ok()
        };
        let (elapsed, reply) = time(&mut grep);
        let plain = as_ripgrep_prints(kernel, &reply)?;
        if plain.lines().count() == HITS {
            costs.push((tokens(&reply), tokens(&plain)));
            first.push(elapsed);
            repeated.push(median_time(REPEATS, grep));
        }
    }
    let (ours, theirs) = costs
        .iter()
        .fold((0, 0), |sums, cost| (sums.0 + cost.0, sums.1 + cost.1));
    let ratios: Vec<_> = costs
        .iter()
        .map(|&(ours, theirs)| ours as f64 / theirs as f64)
        .collect();
    let (worst, over) = (
        ratios.iter().copied().fold(0.0, f64::max),
        ratios.iter().filter(|&&ratio| ratio > 1.0).count(),
    );
    table(&[
        "Greps of 50 hits",
        "Tokens, labelled",
        "Tokens, `rg -n`",
        "Median ratio",
        "Worst ratio",
        "Dearer than `rg -n`",
        "First time",
        "Repeated",
    ]);
    let times = [median(first), median(repeated)].map(show_time).join(" | ");
    println!(
        "| {SAMPLED_PATTERNS} | {ours} | {theirs} | {:.2} | {worst:.2} | {over} | {times} |",
        median(ratios)
    );
    Ok(())
}

fn as_ripgrep_prints(kernel: &Path, reply: &str) -> Result<String> {
    let (mut path, mut text, mut printed) = ("", String::new(), String::new());
    for row in reply.lines() {
        if let Some(number) = row
            .split_once(": ")
            .and_then(|(number, _)| number.parse::<usize>().ok())
        {
            let line = text
                .lines()
                .nth(number - 1)
                .with_context(|| format!("{path} has no line {number}"))?;
            printed += &format!("{path}:{number}:{line}\n");
        } else if kernel.join(row).is_file() {
            (path, text) = (
                row,
                String::from_utf8_lossy(&fs::read(kernel.join(row))?).into_owned(),
            );
        }
    }
    Ok(printed)
}
