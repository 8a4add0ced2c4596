//! Times a confined call against a bare spawn of the same `sh -c`, taken in turns.

use std::time::Duration;

use mcp_cli_bench::{capture, median, show_ratio, show_time, speedup, table, time};
use testkit::{Project, json};

/// The first is the worst case: it does no work that would hide the sandbox's cost.
const HANDLERS: [&str; 2] = ["echo hello", "echo hello | tr a-z A-Z"];

pub fn report(runs: usize) {
    let project = Project::new();
    let manifest = project.state.join("tools/t/folder.yaml");
    let mut rpc = project.agent("bench");
    let mut bridge = project.bridge(&[]);

    table(&[
        "Handler",
        "Bare `sh -c`",
        "Confined, by RPC",
        "Ratio",
        "Confined, by MCP",
        "Ratio",
    ]);
    for handler in HANDLERS {
        project.write(
            &manifest,
            format!("files: [{{name: run, type: read_invoke, handler: '{handler}'}}]"),
        );
        let mut times: [Vec<Duration>; 3] = Default::default();
        for _ in 0..runs {
            let mut shell = project.command("/bin/sh");
            let (bare, expected) = time(|| capture(shell.args(["-c", handler])));
            settle();
            let (by_rpc, reply) =
                time(|| rpc.call("registry.call", json!({"tool": "t", "endpoint": "run"})));
            settle();
            let (by_mcp, text) = time(|| bridge.tool("t__run", json!({})).ok());
            settle();
            assert!(
                reply["output"] == text && text.as_bytes() == expected,
                "{reply}"
            );
            times
                .iter_mut()
                .zip([bare, by_rpc, by_mcp])
                .for_each(|(all, one)| all.push(one));
        }
        let [bare, by_rpc, by_mcp] = times.map(median);
        let against_bare =
            |ours| format!("{} | {}", show_time(ours), show_ratio(speedup(ours, bare)));
        println!(
            "| `{}` | {} | {} | {} |",
            handler.replace('|', "\\|"),
            show_time(bare),
            against_bare(by_rpc),
            against_bare(by_mcp)
        );
    }

    let reloads = (0..20).map(|round| {
        bridge.tool_names();
        bridge.others.clear();
        let name = format!("round{round}");
        let (elapsed, ()) = time(|| {
            project.write(
                &manifest,
                format!("files: [{{name: {name}, type: read_invoke, handler: date}}]"),
            );
            bridge.wait_for(|message| message["method"] == "notifications/tools/list_changed");
        });
        assert!(bridge.tool_names().contains(&format!("t__{name}")));
        elapsed
    });
    let slowest = reloads.max().unwrap_or_default();
    println!(
        "\nFrom saving a manifest to `tools/list_changed`, slowest of 20: {}",
        show_time(slowest)
    );
}

/// Keeps the kernel's clean-up after one process from being charged to the next.
fn settle() {
    std::thread::sleep(Duration::from_millis(2));
}
