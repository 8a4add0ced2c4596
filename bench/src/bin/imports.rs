//! Measures `rdeps` against one `rg -n` of the tree, and what naming its tests adds to an edit.
//!
//! Usage: `bench/run imports [TREE [FILE]]`. The edits are made in a clone of the tree.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use mcp_cli_bench::indexing::{self, Whose, clone_of, processor_time};
use mcp_cli_bench::{median, show_time, table, time};
use testkit::{Bridge, Project, json};

const RUNS: usize = 5;
const CHAINS: [usize; 3] = [1000, 4000, 16000];
const EDITS: usize = 50;

#[derive(Parser)]
struct Args {
    tree: PathBuf,
    /// A C header of the tree, whose importers are asked for
    #[arg(default_value = "include/linux/fs.h")]
    file: String,
}

fn main() -> Result<()> {
    let args = Args::parse();
    in_tree(&args.tree.canonicalize()?, &args.file);
    in_chains();
    edits();
    Ok(())
}

fn rdeps(bridge: &mut Bridge, file: &str, depth: usize) -> (Duration, String) {
    let arguments = json!({"op": "rdeps", "target": file, "depth": depth});
    time(|| bridge.tool("code", arguments).ok())
}

fn in_tree(tree: &Path, file: &str) {
    let project = clone_of(tree);
    let (mut rpc, pid) = (project.indexed(), project.daemon_pid());
    let scan = indexing::scan(&project);
    let mut bridge = project.bridge(&[]);
    table(&[
        "`rdeps`, depth 10",
        "Time",
        "Scans",
        "Scans, by processor time",
    ]);
    let mut totals = String::new();
    let mut row = |name: &str, runs: usize, change: &dyn Fn(usize)| {
        let before = processor_time(pid, Whose::Own);
        let run = |round| {
            change(round);
            let (taken, text) = rdeps(&mut bridge, file, 10);
            totals = text.lines().last().unwrap_or_default().to_owned();
            taken
        };
        let taken = median((0..runs).map(run).collect());
        let work = (processor_time(pid, Whose::Own) - before) / runs as u32;
        let (scans, by_work) = (
            taken.div_duration_f64(scan.wall),
            work.div_duration_f64(scan.processor),
        );
        println!(
            "| {name} | {} | {scans:.2} | {by_work:.2} |",
            show_time(taken)
        );
    };
    let text = project.read(file);
    row("At first", 1, &|_| {});
    row("Again", RUNS, &|_| {});
    row("After an edit", RUNS, &|round| {
        project.write(file, format!("{}{text}", "\n".repeat(round + 1)))
    });
    let name = file.rsplit('/').next().unwrap_or(file);
    row("After a new include", RUNS, &|round| {
        project.write(file, format!("{text}#include \"new{round}.h\"\n"))
    });
    row("After a new file", RUNS, &|round| {
        project.write(format!("new{round}.c"), format!("#include \"{name}\"\n"))
    });
    let memory = rpc.call("daemon.memory", json!({}));
    let parts = memory["parts"].as_array().into_iter().flatten();
    let bytes = parts
        .filter(|it| it["name"] == "heap: imports")
        .filter_map(|it| it["bytes"].as_u64());
    println!(
        "\nA scan takes {}. The table takes {} MB. The last reply ends: {totals}",
        show_time(scan.wall),
        bytes.sum::<u64>() / 1_000_000
    );
}

fn in_chains() {
    table(&[
        "Files in a chain",
        "`rdeps` of its end, at first",
        "For each file",
    ]);
    for length in CHAINS {
        let project = Project::with_files(&[("h0.h", "")]);
        for n in 1..length {
            project.write(format!("h{n}.h"), format!("#include \"h{}.h\"\n", n - 1));
        }
        project.indexed();
        let (taken, _) = rdeps(&mut project.bridge(&[]), "h0.h", length);
        println!(
            "| {length} | {} | {} |",
            show_time(taken),
            show_time(taken / length as u32)
        );
    }
}

/// The same edit is made to a function that tests reach, and to a comment outside any symbol.
fn edits() {
    let project = Project::new();
    for n in 0..500 {
        let body = format!(
            "# note 0\ndef step_{n}():\n    return 0\ndef run_{n}():\n    return step_{n}()\n"
        );
        project.write(format!("app/m{n}.py"), body);
        let test = format!("from app.m{n} import run_{n}\ndef test_run():\n    run_{n}()\n");
        project.write(format!("tests/test_m{n}.py"), test);
    }
    project.indexed();
    let (mut bridge, mut times, mut named) = (project.bridge(&[]), [Vec::new(), Vec::new()], 0);
    for round in 0..EDITS {
        for (side, word) in ["note", "return"].into_iter().enumerate() {
            let edit = json!({"path": format!("app/m{round}.py"), "old": format!("{word} 0"), "new": format!("{word} 1")});
            let (taken, text) = time(|| bridge.tool("edit", edit).ok());
            times[side].push(taken);
            named += usize::from(text.contains("nearest tests"));
        }
    }
    let [plain, tested] = times.map(|it| show_time(median(it)));
    table(&[
        "An edit of a comment",
        "An edit that tests reach",
        "Replies that name them",
    ]);
    println!("| {plain} | {tested} | {named} of {EDITS} |");
}
