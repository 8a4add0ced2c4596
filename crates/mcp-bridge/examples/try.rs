//! What `scripts/try` shows: an agent's first calls on a project. It only reads,
//! and its daemon and index are gone when it ends.

use std::path::PathBuf;
use std::time::Instant;

use testkit::{Bridge, Project, Value, json};

const LINES_SHOWN: usize = 16;

fn main() {
    let root = std::env::args_os()
        .nth(1)
        .map_or_else(|| ".".into(), PathBuf::from);
    let project = Project::at(&root);
    let program = testkit::program("mcp-cli-bridge");
    let mut bridge = Bridge::spawn(project.command(&program).arg("--root").arg(&project.root));

    show("initialize", || {
        bridge.initialize(json!({}))["serverInfo"].to_string()
    });
    show("tools/list", || bridge.tool_names().join(", "));
    show(
        "(the daemon indexes the project; it answers meanwhile too)",
        || {
            format!(
                "{} files",
                project.indexed().call("daemon.status", json!({}))["files"]
            )
        },
    );
    let mut call = |tool: &str, arguments: Value| {
        show(&format!("{tool} {arguments}"), || {
            bridge.tool(tool, arguments.clone()).text
        })
    };
    call("read", json!({"targets": ["."], "max": 200}));
    call("grep", json!({"pattern": r"\bmain\(|TODO", "max": 150}));
    call("read", json!({"targets": ["#main"], "max": 200}));
    if project.path(".git").exists() {
        call("git", json!({"op": "status"}));
        call("git", json!({"op": "log", "max": 100}));
    }
    println!(
        "These programs are only partly optimised, to build sooner. To give the tools to your \
         agents at full speed:\n  cargo install --locked --path crates/mcp-cli && mcp-cli install"
    );
}

fn show(request: &str, answer: impl FnOnce() -> String) {
    let started = Instant::now();
    let reply = answer();
    println!("> {request}    [{:.1?}]", started.elapsed());
    reply
        .lines()
        .take(LINES_SHOWN)
        .for_each(|line| println!("  {line}"));
    if let Some(rest @ 1..) = reply.lines().count().checked_sub(LINES_SHOWN) {
        println!("  ({rest} more lines)");
    }
    println!();
}
