//! Measures `rdeps` against one `rg -n` of the tree, and what naming its tests adds to an edit.
//!
//! Usage: `bench/run imports [TREE [FILE]]`. The edits are made in a copy of the tree, of hard links.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use mcp_cli_bench::{capture, median, median_time, show_time, table, time};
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
    in_tree(&args.tree.canonicalize()?, &args.file)?;
    in_chains();
    edits();
    Ok(())
}

fn rdeps(bridge: &mut Bridge, file: &str, depth: usize) -> (Duration, String) {
    let arguments = json!({"op": "rdeps", "target": file, "depth": depth});
    time(|| bridge.tool("code", arguments).ok())
}

/// Returns the processor time of a process, or that of the children which it has waited for.
fn processor_time(pid: u32, of_children: bool) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks = fields.skip(if of_children { 13 } else { 11 }).take(2);
    Duration::from_millis(10 * ticks.flat_map(str::parse::<u64>).sum::<u64>())
}

fn in_tree(tree: &Path, file: &str) -> Result<()> {
    let project = Project::new();
    let copy = |flags| {
        project
            .command("cp")
            .arg(flags)
            .arg(tree.join("."))
            .arg(".")
            .status()
    };
    ensure!(
        copy("-Rl")?.success() || copy("-R")?.success(),
        "cannot copy the tree"
    );
    // A new file takes the place of the link, so the original tree stays as it is.
    let replace = |path: &str, text: String| {
        std::fs::remove_file(project.path(path)).ok();
        project.write(path, text);
    };
    let scan = || {
        capture(
            project
                .command("rg")
                .args(["-n", "no_such_identifier", "."]),
        )
    };
    scan();
    let (mut rpc, pid) = (project.indexed(), project.daemon_pid());
    let before = processor_time(std::process::id(), true);
    let scan = median_time(RUNS, scan);
    let scan_work = (processor_time(std::process::id(), true) - before) / RUNS as u32;
    let mut bridge = project.bridge(&[]);
    table(&[
        "`rdeps`, depth 10",
        "Time",
        "Scans",
        "Scans, by processor time",
    ]);
    let mut totals = String::new();
    let mut row = |name: &str, runs: usize, change: &dyn Fn(usize)| {
        let before = processor_time(pid, false);
        let run = |round| {
            change(round);
            let (taken, text) = rdeps(&mut bridge, file, 10);
            totals = text.lines().last().unwrap_or_default().to_owned();
            taken
        };
        let taken = median((0..runs).map(run).collect());
        let work = (processor_time(pid, false) - before) / runs as u32;
        let (scans, by_work) = (
            taken.div_duration_f64(scan),
            work.div_duration_f64(scan_work),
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
        replace(file, format!("{}{text}", "\n".repeat(round + 1)))
    });
    let name = file.rsplit('/').next().unwrap_or(file);
    row("After a new include", RUNS, &|round| {
        replace(file, format!("{text}#include \"new{round}.h\"\n"))
    });
    row("After a new file", RUNS, &|round| {
        replace(&format!("new{round}.c"), format!("#include \"{name}\"\n"))
    });
    let memory = rpc.call("daemon.memory", json!({}));
    let parts = memory["parts"].as_array().into_iter().flatten();
    let bytes = parts
        .filter(|it| it["name"] == "heap: imports")
        .filter_map(|it| it["bytes"].as_u64());
    println!(
        "\nA scan takes {}. The table takes {} MB. The last reply ends: {totals}",
        show_time(scan),
        bytes.sum::<u64>() / 1_000_000
    );
    Ok(())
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
