//! `mcp-cli run`, and `doctor`'s check of the sandbox.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use exec::{Level, Sandbox};
use protocol::methods::daemon::Status;
use protocol::methods::mcp::Content;
use serde_json::json;

use crate::Project;
use crate::check::Check;
use crate::project::print_reply;

/// As `timeout` exits.
const TIMED_OUT: u8 = 124;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One word is a shell script; several are a program and its arguments
    #[arg(
        id = "cmd",
        value_name = "COMMAND",
        trailing_var_arg = true,
        required_unless_present = "job",
        conflicts_with = "job"
    )]
    command: Vec<String>,
    /// From the root [default: this folder, if it is in the project]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// On a failure, add the code that the output names
    #[arg(long)]
    body: bool,
    /// Return after this long, and leave the command running as a job [default: wait to the end]
    #[arg(long, value_name = "SECS")]
    wait: Option<f64>,
    /// End the command after this long
    #[arg(long, value_name = "SECS")]
    timeout: Option<f64>,
    /// Follow a job instead
    #[arg(long)]
    job: Option<String>,
    /// End that job
    #[arg(long, requires = "job")]
    kill: bool,
    /// The budget, in tokens
    #[arg(long)]
    max: Option<usize>,
}

pub(crate) fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let Args {
        command,
        cwd,
        body,
        wait,
        timeout,
        job,
        kill,
        max,
    } = args;
    let root = project.endpoint()?.root;
    let here = || {
        std::env::current_dir()
            .ok()
            .filter(|here| here.starts_with(&root) && *here != root)
    };
    let cwd = cwd
        .or_else(here)
        .map(|cwd| cwd.to_string_lossy().into_owned());
    let cmd = match command.as_slice() {
        [script] => script.clone(),
        words => words
            .iter()
            .map(|word| quote(word))
            .collect::<Vec<_>>()
            .join(" "),
    };
    let wait = wait.unwrap_or(u32::MAX.into());
    let arguments = json!({
        "cmd": cmd, "cwd": cwd, "body": body, "wait": wait, "timeout": timeout,
        "job": job, "kill": kill, "max": max,
    });
    let reply = project.tool("run", arguments)?;
    let code = print_reply("run", &reply)?;
    Ok(match reply.content.first() {
        Some(Content::Text { text }) if !reply.is_error && !kill => exit_code(text).into(),
        _ => code,
    })
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// What a shell would give for the status at the start of a reply.
fn exit_code(reply: &str) -> u8 {
    let words: Vec<_> = reply
        .lines()
        .next()
        .unwrap_or_default()
        .split(' ')
        .collect();
    match words.strip_prefix(&["killed,"]).unwrap_or(&words) {
        ["running", ..] => 0,
        ["timed", ..] => TIMED_OUT,
        ["exit", code] => code.parse().unwrap_or(1),
        ["signal", signal, ..] => signal
            .parse()
            .map_or(1, |signal: u8| signal.saturating_add(128)),
        _ => 1,
    }
}

/// The sandbox as `config.toml` sets it, for trying out in this process.
pub(crate) fn sandbox(project: &Project) -> Result<Sandbox> {
    let config = project.endpoint()?.home.config_file().load()?;
    Ok(Sandbox::default().with_options(config.sandbox.options()))
}

/// Lines for `doctor`. A fault in `config.toml` has a line of its own.
pub(crate) fn checks(project: &Project, _status: Option<&Status>) -> Vec<Check> {
    let check = |sandbox: Sandbox| match sandbox.check() {
        Ok(isolation) if isolation.lost.is_empty() => Check::ok("sandbox", isolation),
        Ok(isolation) if isolation.level == Level::Partial => Check::warn(
            "sandbox",
            format!("{isolation}. Allow user namespaces to get the rest"),
        ),
        Ok(isolation) => Check::warn("sandbox", isolation),
        Err(error) => Check::fail("sandbox", error),
    };
    sandbox(project).into_iter().map(check).collect()
}
