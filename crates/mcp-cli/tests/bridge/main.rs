//! The real bridge, spoken to as an MCP client would.

mod consent;
mod folders;
mod hangs;
mod instructions;
mod lifetime;
mod malformed;
mod roots;
mod rules;
mod serving;
mod worktrees;

use testkit::{Bridge, Project, ToolText, json, wait_until};

fn run(bridge: &mut Bridge, cmd: &str) -> String {
    bridge.tool("run", json!({"cmd": cmd})).ok()
}

fn create(bridge: &mut Bridge, path: &str, text: &str) -> ToolText {
    bridge.tool("edit", json!({"path": path, "new": text}))
}

fn read(bridge: &mut Bridge, target: &str) -> String {
    bridge.tool("read", json!({"targets": [target]})).ok()
}

/// Starts a command that adds a line to `started`, and ends once `release` exists.
fn start_slow_call(project: &Project, bridge: &mut Bridge) -> u64 {
    let cmd = "echo once >> started; until [ -e release ]; do sleep 0.02; done";
    let id = bridge.send(
        "tools/call",
        json!({"name": "run", "arguments": {"cmd": cmd}, "_meta": {"progressToken": "slow"}}),
    );
    wait_until("the command has started", || {
        project
            .path("started")
            .metadata()
            .is_ok_and(|file| file.len() > 0)
    });
    id
}
