//! A minimal MCP client, with which `doctor` tries the whole way to the daemon.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Starts the bridge as an agent would, and times one tool call.
pub(crate) fn round_trip(root: &Path) -> Result<Duration> {
    let program = config::own_program()?.with_file_name("mcp-cli-bridge");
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
            let line = messages.recv_timeout(TIMEOUT).map_err(|_| {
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
