//! Times `search.find` beside one `rg` scan of the same tree.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mcp_cli_bench::{capture, median, median_time, show_time, table, time};
use testkit::{Project, json, memory};

/// The daemon gives back free memory a second after it falls idle.
const SETTLING_TIME: Duration = Duration::from_secs(3);
const QUESTIONS: [&str; 9] = [
    "where is a negative size rejected",
    "how is the cache invalidated when an entry is removed",
    "fix overflow when parsing a very large number",
    "which function compares two nodes for sorting",
    "retry the connection after a timeout",
    "print the matrix of values as a table",
    "the default encoding is wrong for an empty string",
    "tests for splitting a range into intervals",
    "Crash on an empty list of arguments\n\nAfter the upgrade, calling the parser with no arguments \
     fails with \"index out of range\". It used to return the default value. The error comes from the \
     loop that builds the table of symbols, which reads the first element before it checks the \
     length. Passing one argument works, and so does a tuple. I expected an empty result, or at least \
     a clear error message that names the missing parameter.",
];

pub fn run(trees: &[PathBuf]) {
    table(&[
        "Tree",
        "Files",
        "One `rg` scan",
        "First question",
        "A new question",
        "Asked again",
        "Slowest",
        "More memory",
    ]);
    trees.iter().for_each(|tree| measure(tree));
}

fn measure(tree: &Path) {
    let rg = |arguments: &[&str]| capture(Command::new("rg").args(arguments).current_dir(tree));
    let files = rg(&["--files"]).iter().filter(|it| **it == b'\n').count();
    let scan = median_time(3, || rg(&["-ic", "timeout", "."]));
    let project = Project::at(tree);
    let mut rpc = project.indexed();
    let settled_memory = || {
        std::thread::sleep(SETTLING_TIME);
        memory(project.daemon_pid(), "VmRSS")
    };
    let before = settled_memory();
    let mut ask = |query: &str| time(|| rpc.call("search.find", json!({"query": query}))).0;
    let first = ask("where does the program start");
    let new = median(Vec::from(QUESTIONS.map(&mut ask)));
    let again = QUESTIONS.map(|query| median(Vec::from_iter((0..5).map(|_| ask(query)))));
    let slowest = again.iter().max().copied().unwrap_or_default();
    let times = [scan, first, new, median(again.into()), slowest]
        .map(show_time)
        .join(" | ");
    let added = settled_memory().saturating_sub(before) as f64 / 1e6;
    let name = tree.file_name().unwrap_or_default().display();
    println!("| {name} | {files} | {times} | {added:.0} MB |");
}
