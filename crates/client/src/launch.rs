//! Starts the daemon that lies beside this program.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use protocol::Error;
use protocol::methods::daemon::Identity;

use crate::{Connection, Endpoint, unavailable};

const PROGRAM: &str = "mcp-cli-daemon";
const START_PATIENCE: Duration = Duration::from_secs(20);
/// The daemon's exit code when another holds the root's lock (`EX_TEMPFAIL`).
pub const ALREADY_RUNNING: u8 = 75;
/// The daemon outlives its first caller and serves others, so it keeps none of that caller's keys.
const KEPT_VARIABLES: [&str; 8] = [
    "HOME",
    "PATH",
    "LANG",
    "TMPDIR",
    "USER",
    "SHELL",
    "TZ",
    "RUST_BACKTRACE",
];
const KEPT_PREFIXES: [&str; 6] = [
    "LC_",
    "XDG_",
    "MCP_CLI_",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
];

fn program() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.with_file_name(PROGRAM))
}

/// Whether the daemon that we would start is newer than the one that runs.
pub(crate) fn supersedes(running: &Identity) -> bool {
    let numbers = |version: &str| {
        version
            .split(['.', '-'])
            .map_while(|part| part.parse().ok())
            .collect::<Vec<u64>>()
    };
    let built = program().map_or(0, |program| config::built_at(&program));
    built > 0 && (numbers(protocol::VERSION), built) > (numbers(&running.version), running.built)
}

pub(crate) fn start(endpoint: &Endpoint) -> Result<Connection, Error> {
    let started = Instant::now();
    let mut child = spawn(endpoint)?;
    let connection = loop {
        if let Some(connection) = endpoint.connect_running() {
            break Ok(connection);
        }
        if started.elapsed() > START_PATIENCE {
            let log = endpoint.home.log_file(&endpoint.root);
            break Err(unavailable(format!(
                "no daemon answered at {}. See {}",
                endpoint.socket.display(),
                log.display()
            )));
        }
        std::thread::sleep(
            (started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50)),
        );
        match child.try_wait() {
            // The lock's holder is starting, in which case we connect next, or stopping, in which case we take over.
            Ok(Some(status)) if status.code() == Some(ALREADY_RUNNING.into()) => {
                if let Some(connection) = endpoint.connect_running() {
                    break Ok(connection);
                }
                child = spawn(endpoint)?;
            }
            Ok(Some(status)) => {
                let mut reason = String::new();
                child
                    .stderr
                    .take()
                    .map(|mut stderr| stderr.read_to_string(&mut reason));
                break Err(unavailable(format!(
                    "the daemon did not start ({status}): {}",
                    reason.trim()
                )));
            }
            _ => {}
        }
    };
    std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(move || child.wait())
        .ok();
    connection
}

fn spawn(endpoint: &Endpoint) -> Result<Child, Error> {
    let program = program().unwrap_or_else(|| PROGRAM.into());
    let is_kept = |name: &str| {
        KEPT_VARIABLES.contains(&name)
            || KEPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    Command::new(&program)
        .arg("--detach")
        .args([
            "--root".as_ref(),
            endpoint.root.as_os_str(),
            "--socket".as_ref(),
            endpoint.socket.as_os_str(),
        ])
        .args(&endpoint.daemon_args)
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)))
        .env("MCP_CLI_HOME", endpoint.home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            unavailable(format!(
                "cannot start {}: {error}. Install all three programs in one folder",
                program.display()
            ))
        })
}
