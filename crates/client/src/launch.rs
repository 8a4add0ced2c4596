//! Starts the daemon that lies beside this program.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use config::Home;
use protocol::Error;
use protocol::methods::daemon::Identity;

use crate::Connection;
use crate::error::unavailable;
use crate::watchdog::DAEMON_PROGRAM;

const START_TIMEOUT: Duration = Duration::from_secs(15);
/// A daemon exits with this code when another holds the root's lock (`EX_TEMPFAIL`).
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
    let beside = config::own_program().ok()?.with_file_name(DAEMON_PROGRAM);
    if beside.exists() {
        return Some(beside);
    }
    upgraded_program().or(Some(beside))
}

/// An upgrade may remove the folder of a running bridge. The name that it was started by then
/// leads to the new programs.
fn upgraded_program() -> Option<PathBuf> {
    let name = PathBuf::from(std::env::args_os().next()?);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join(&name));
    // A relative path would start in the project, whose files must not run unconfined.
    let candidates = std::iter::once(name.clone()).chain(on_path);
    let started = candidates
        .filter(|it| it.is_absolute())
        .find_map(|it| it.canonicalize().ok())?;
    Some(started.with_file_name(DAEMON_PROGRAM)).filter(|it| it.exists())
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

/// Starts a daemon, and calls `connect` until that succeeds. Returns `None` if it never does.
pub(crate) fn start(
    command: &mut Command,
    connect: impl Fn() -> Option<Connection>,
) -> Result<Option<Connection>, Error> {
    let started = Instant::now();
    let mut child = spawn(command)?;
    let connection = loop {
        if let Some(connection) = connect() {
            break Ok(Some(connection));
        }
        if started.elapsed() > START_TIMEOUT {
            break Ok(None);
        }
        std::thread::sleep(
            (started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50)),
        );
        match child.try_wait() {
            // The daemon that has the lock is starting, in which case we connect next, or stopping, in which case we take over.
            Ok(Some(status)) if status.code() == Some(ALREADY_RUNNING.into()) => {
                if let Some(connection) = connect() {
                    break Ok(Some(connection));
                }
                child = spawn(command)?;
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

pub(crate) fn command(home: &Home, root: &Path, socket: &Path) -> Command {
    let is_kept = |name: &str| {
        KEPT_VARIABLES.contains(&name)
            || KEPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let mut command = Command::new(program().unwrap_or_else(|| DAEMON_PROGRAM.into()));
    command
        .args([
            "--detach".as_ref(),
            "--root".as_ref(),
            root,
            "--socket".as_ref(),
            socket,
        ])
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)))
        .env("MCP_CLI_HOME", home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

fn spawn(command: &mut Command) -> Result<Child, Error> {
    command.spawn().map_err(|error| {
        let program = command.get_program().display();
        unavailable(format!(
            "cannot start {program}: {error}. Install all three programs in one folder"
        ))
    })
}
