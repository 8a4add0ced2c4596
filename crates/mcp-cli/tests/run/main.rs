//! Commands, through the real daemon and the command line.

mod failures;
mod git_settings;
mod hidden;
mod input;
mod installed;
mod jobs;
mod network;
mod output;
mod ports;
mod private_folders;
mod protected;
mod sandbox;
mod secrets;
mod server;
mod toolchains;
mod undo;

use testkit::{Project, json};

/// The `run` tool's reply to an agent, less the first reply's word on what this machine lacks.
fn run(project: &Project, script: &str) -> String {
    let reply = project
        .agent("agent")
        .tool("run", json!({"cmd": script}))
        .ok();
    let lines = reply
        .lines()
        .filter(|line| !line.starts_with("warning: this machine gives"));
    lines.collect::<Vec<_>>().join("\n")
}
