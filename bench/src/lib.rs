//! What the benchmarks share: timing side by side, token counts and tables.

pub mod indexing;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

pub fn median<T: Copy + PartialOrd>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).expect("no value is NaN"));
    values[values.len() / 2]
}

pub fn median_time<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    median((0..runs).map(|_| time(&mut work).0).collect())
}

/// Runs a program to its end and takes its output, as an agent would.
pub fn capture(command: &mut Command) -> Vec<u8> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output();
    output
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
        .stdout
}

/// Returns how many times faster `ours` is than `peer`.
pub fn speedup(peer: Duration, ours: Duration) -> f64 {
    peer.as_secs_f64() / ours.as_secs_f64()
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Counts tokens with the o200k tokenizer.
pub fn tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}

/// Prints the head of a Markdown table.
pub fn table(headings: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        headings.join(" | "),
        " --- |".repeat(headings.len())
    );
}

/// Formats a time with three significant digits, in a unit that suits it.
pub fn show_time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 1e-3 => format!("{} µs", significant(seconds * 1e6)),
        seconds if seconds < 1.0 => format!("{} ms", significant(seconds * 1e3)),
        seconds => format!("{} s", significant(seconds)),
    }
}

pub fn show_ratio(ratio: f64) -> String {
    format!("{}×", significant(ratio))
}

fn significant(value: f64) -> String {
    format!(
        "{value:.*}",
        usize::from(value < 100.0) + usize::from(value < 10.0)
    )
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
