//! Times a search of many minified bundles, and follows the memory after parsing large files.

use std::thread::sleep;
use std::time::Duration;

use clap::Parser;
use mcp_cli_bench::{show_time, table, time};
use testkit::{Project, json, memory};

#[derive(Parser)]
struct Args {
    /// The number of bundles, each of a megabyte
    #[arg(long, default_value_t = 100)]
    bundles: usize,
    /// The size of each of the two large files, in kilobytes
    #[arg(long, default_value_t = 3000)]
    large_kb: usize,
}

/// Returns about `bytes` of functions that differ from those of any other `file`.
fn functions(file: usize, bytes: usize, separator: &str) -> String {
    let function = |n| format!("function f{file}_{n}(a,b){{return g(a,[b,{n}])}}{separator}");
    (0..bytes / 45).map(function).collect()
}

fn main() {
    let args = Args::parse();
    table(&["Condition", "Result"]);

    let project = Project::new();
    for file in 0..args.bundles {
        project.write(
            format!("chunk{file}.js"),
            format!(
                "function needle(){{\n}}\n{}",
                functions(file, 1_000_000, "")
            ),
        );
    }
    let mut rpc = project.indexed();
    let (took, reply) = time(|| rpc.tool("grep", json!({"pattern": "needle"})).ok());
    assert!(
        reply.contains(&format!("in {} files", args.bundles)),
        "{reply}"
    );
    println!(
        "| The first `grep` with a hit in each of {} bundles | {} |",
        args.bundles,
        show_time(took)
    );

    let project = Project::new();
    for file in 0..2 {
        project.write(
            format!("{file}.js"),
            functions(file, args.large_kb * 1000, "\n"),
        );
    }
    let (mut rpc, daemon) = (project.indexed(), project.daemon_pid());
    let megabytes = |field| memory(daemon, field) / 1_000_000;
    let before = megabytes("RssAnon");
    rpc.tool("read", json!({"targets": ["0.js#f0_1", "1.js#f1_1"]}))
        .ok();
    sleep(Duration::from_secs(3));
    let (peak, after) = (megabytes("VmHWM"), megabytes("RssAnon"));
    println!(
        "| Memory before parsing two files of {} kB, at its peak, and 3 s later | {before} MB, {peak} MB, {after} MB |",
        args.large_kb
    );
}
