//! Runs each operation at its usual size and at ten times that, under a memory cap.

mod conditions;
mod daemon;
mod operations;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mcp_cli_bench::{show_ratio, show_time, table};
use testkit::Project;

use daemon::{Cost, Daemon, show_bytes};
use operations::{OPERATIONS, Operation};

/// Ten times the input may cost this many times as much, which allows for sorting and for caches.
const MAX_GROWTH: f64 = 20.0;
/// Costs below these are mostly noise, so they count as these.
const MIN_TIME: Duration = Duration::from_millis(30);
const MIN_BYTES: u64 = 10_000_000;

#[derive(Parser)]
struct Options {
    /// Run only the rows whose names hold one of these texts.
    only: Vec<String>,
    /// Divide every size by this, for a debug build.
    #[arg(long, default_value_t = 1)]
    divide: usize,
}

fn main() -> ExitCode {
    let Options { only, divide } = Options::parse();
    let is_chosen = |name: &str| only.is_empty() || only.iter().any(|it| name.contains(it));
    table(&[
        "Operation",
        "N",
        "Time at N",
        "At 10 N",
        "Growth",
        "Memory at N",
        "At 10 N",
    ]);
    let mut failures = Vec::new();
    for operation in OPERATIONS.iter().filter(|it| is_chosen(it.name)) {
        if !compare(operation, (operation.size / divide).max(1)) {
            failures.push(operation.name);
        }
    }
    table(&["Condition", "Result"]);
    for (name, measure) in conditions::ALL.iter().filter(|it| is_chosen(it.0)) {
        let (result, holds) = measure(divide);
        println!("| {name} | {result} |");
        failures.extend((!holds).then_some(name));
    }
    if failures.is_empty() {
        return ExitCode::SUCCESS;
    }
    eprintln!("\nOver their bounds: {failures:#?}");
    ExitCode::FAILURE
}

/// Prints an operation's row, and returns whether it grew no faster than its input.
fn compare(operation: &Operation, size: usize) -> bool {
    let name = operation.name;
    let (usual, large) = match [size, 10 * size].map(|size| run(operation, size)) {
        [Ok(usual), Ok(large)] => (usual, large),
        [Err(problem), _] | [_, Err(problem)] => {
            println!("| {name} | {size} | failed: {problem:.200} |");
            return false;
        }
    };
    let growth = (large.time.max(MIN_TIME)).div_duration_f64(usual.time.max(MIN_TIME));
    println!(
        "| {name} | {size} | {} | {} | {} | {} | {} |",
        show_time(usual.time),
        show_time(large.time),
        show_ratio(growth),
        show_bytes(usual.memory),
        show_bytes(large.memory),
    );
    growth <= MAX_GROWTH && large.memory as f64 <= MAX_GROWTH * usual.memory.max(MIN_BYTES) as f64
}

/// Each run has a new project and a new daemon, so that no cache serves it.
fn run(operation: &Operation, size: usize) -> Result<Cost, String> {
    let project = Project::new();
    let call = (operation.prepare)(&project, size);
    let mut daemon = Daemon::start(&project);
    if let Some((method, params)) = call.first {
        daemon.measure(method, params)?;
    }
    let (cost, reply) = daemon.measure(call.method, call.params)?;
    match reply.contains(call.expected) {
        true => Ok(cost),
        false => Err(format!("the reply lacks {:?}: {reply}", call.expected)),
    }
}
