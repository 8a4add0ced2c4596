//! Measures what following the agent's folder adds to a call.
//!
//! Usage: `bench/run roots`

use mcp_cli_bench::{median, show_time, table, time};
use testkit::{Output, Project, json, program};

const CALLS: usize = 5000;
const HOOKS: usize = 200;

fn main() {
    let project = Project::with_files(&[("a.txt", "text\n")]);
    project.commit("first");
    let mut bridges = [project.bridge(&[]), project.client("claude-code", "")];
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..CALLS {
        for side in [round % 2, 1 - round % 2] {
            let read = || {
                bridges[side]
                    .tool("read", json!({"targets": ["a.txt"]}))
                    .ok()
            };
            times[side].push(time(read).0);
        }
    }
    let [fixed, following] = times.map(median);

    let event = json!({"cwd": project.root, "tool_name": "mcp__mcp-cli__read", "tool_input": {}})
        .to_string();
    let hook = |_| {
        let mut command = project.command(program("mcp-cli-bridge"));
        time(|| Output::of(command.arg("--claude-hook"), event.as_bytes()).ok()).0
    };
    table(&["What", "Median time"]);
    for (name, median) in [
        ("`read`, from a client without roots", fixed),
        (
            "`read`, from a client that is asked for its roots",
            following,
        ),
        (
            "One run of Claude Code's hook",
            median((0..HOOKS).map(hook).collect()),
        ),
    ] {
        println!("| {name} | {} |", show_time(median));
    }
}
