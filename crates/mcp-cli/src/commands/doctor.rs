//! `mcp-cli doctor`

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use client::Endpoint;
use protocol::methods::Empty;
use protocol::methods::daemon::{DaemonStatus, IndexState, Status};
use serde_json::{Value, json};

use super::{git, install, lsp, mount, registry, run, status};
use crate::Project;
use crate::check::Check;

const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn run(project: &Project) -> Result<ExitCode> {
    let endpoint = project.endpoint()?;
    let mut checks = vec![state_folder(&endpoint), config(&endpoint)];
    checks.push(match round_trip(&endpoint.root) {
        Ok(took) => Check::ok(
            "bridge",
            format!("an MCP call went to the daemon and back in {took:.1?}"),
        ),
        Err(error) => Check::fail("bridge", format!("{error:#}")),
    });
    let status = project
        .connect()
        .and_then(|mut daemon| Ok(daemon.call::<DaemonStatus>(&Empty {})?));
    match &status {
        Ok(status) => checks.extend(daemon(&endpoint, status)),
        Err(error) => checks.push(Check::fail("daemon", format!("{error:#}"))),
    }
    for area in [
        git::checks,
        run::checks,
        lsp::checks,
        registry::checks,
        mount::checks,
        install::checks,
    ] {
        checks.extend(area(project, status.as_ref().ok()));
    }
    for check in &checks {
        writeln!(anstream::stdout(), "{check}")?;
    }
    Ok(if checks.iter().any(Check::failed) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn state_folder(endpoint: &Endpoint) -> Check {
    let path = endpoint.home.path();
    let writable = config::Home::create_private(path)
        .and_then(|()| Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?));
    match writable {
        Ok(()) => Check::ok("state", path.display()),
        Err(error) => Check::fail(
            "state",
            format!(
                "cannot write {}: {error}. Make it writable, or set MCP_CLI_HOME",
                path.display()
            ),
        ),
    }
}

fn config(endpoint: &Endpoint) -> Check {
    let path = endpoint.home.config_path();
    match endpoint.home.config_file().load() {
        Ok(_) if path.exists() => Check::ok("config", path.display()),
        Ok(_) => Check::ok(
            "config",
            format!("the defaults; there is no {}", path.display()),
        ),
        Err(error) => Check::fail(
            "config",
            format!("{error} (calls fail until that is mended)"),
        ),
    }
}

fn daemon(endpoint: &Endpoint, status: &Status) -> Vec<Check> {
    let (identity, log) = (&status.identity, endpoint.home.log_file(&endpoint.root));
    let mut checks = vec![Check::ok(
        "daemon",
        format!(
            "pid {} serves {}, and logs to {}",
            identity.pid,
            identity.root,
            log.display()
        ),
    )];
    checks.push(
        match (&status.index_problem, status::describe_index(status)) {
            (Some(problem), _) => Check::warn(
                "index",
                format!("{problem}. It is kept in memory: free some space, or set MCP_CLI_HOME"),
            ),
            (None, state) if status.index == IndexState::Off => Check::warn(
                "index",
                format!("{state}. Start in a project, or pass --root"),
            ),
            (None, state) => Check::ok("index", state),
        },
    );
    checks.extend(
        status
            .watcher
            .as_ref()
            .map(|watcher| match &watcher.degraded {
                Some(reason) => Check::warn(
                    "watcher",
                    format!(
                        "every search walks the tree, because {reason}. Then run `mcp-cli stop`"
                    ),
                ),
                None => Check::ok("watcher", format!("{} folders", watcher.folders)),
            }),
    );
    checks
}

/// Starts the bridge as an agent would, and times one tool call.
fn round_trip(root: &Path) -> Result<Duration> {
    let program = std::env::current_exe()?.with_file_name("mcp-cli-bridge");
    let mut bridge = Command::new(&program)
        .args(["--tools", "rpc", "--root"])
        .arg(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| {
            format!(
                "install all three programs in one folder; cannot start {}",
                program.display()
            )
        })?;
    let (mut input, output) = bridge
        .stdin
        .take()
        .zip(bridge.stdout.take())
        .context("the bridge has no pipes")?;
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line).ok())
    });

    let mut request = |id: u64, method: &str, params: Value| -> Result<Duration> {
        let started = Instant::now();
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        )?;
        loop {
            let line = messages.recv_timeout(PATIENCE).map_err(|_| {
                anyhow!("no answer to {method}. Run `mcp-cli stop`, then try again")
            })?;
            let message: Value = serde_json::from_str(&line)?;
            if message["result"]["isError"] == true || message.get("error").is_some() {
                bail!(
                    "{}",
                    message["result"]["content"][0]["text"]
                        .as_str()
                        .unwrap_or(&line)
                        .trim_start_matches("error: ")
                );
            }
            if message["id"] == id {
                return Ok(started.elapsed());
            }
        }
    };
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": protocol::VERSION}});
    let ping = json!({"name": "ping", "arguments": {}});
    // The first call may have to start the daemon.
    let result = request(1, "initialize", hello)
        .and_then(|_| request(2, "tools/call", ping.clone()))
        .and_then(|_| request(3, "tools/call", ping));
    bridge.kill().and_then(|()| bridge.wait()).ok();
    result
}
