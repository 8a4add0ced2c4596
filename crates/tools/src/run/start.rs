//! Starts a job, waits for it and ends it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use exec::{Command, Guarded};
use protocol::methods::run::RunParams;
use vfs::RelPath;

use super::{Job, KILL_PATIENCE};
use crate::{Call, Error, Kind, Result};

const DEFAULT_WAIT: Duration = Duration::from_secs(120);
/// How soon a wait notices that it was cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(50);
/// Linux's limit on one argument.
const MAX_SCRIPT_BYTES: usize = (128 << 10) - 1;

/// What a command left behind.
pub struct Aftermath {
    /// `None` if the change log could not tell.
    pub changed: Option<Vec<RelPath>>,
    /// Protected paths that the kernel could not keep it from.
    pub touched: Vec<PathBuf>,
    /// Where it ran, unless that is the root.
    pub cwd: Option<RelPath>,
}

/// Returns when the command ends, or after `wait`. Cancelling the call ends the command.
pub fn run(call: &Call, params: RunParams) -> Result<Arc<Job>> {
    if call.vfs.is_too_broad() {
        let root = call.root().display();
        let message = format!(
            "commands are refused in {root}, which is no project. Start in a project's folder, or pass --root"
        );
        return Err(Error::new(Kind::Denied, message));
    }
    let patience = seconds("wait", params.wait)?;
    let folder = folder(call, params.cwd.as_deref())?;
    let cwd = folder
        .strip_prefix(call.root())
        .ok()
        .filter(|_| folder != call.root())
        .map(RelPath::from_path);
    let command = command(call, params, folder)?;
    let guarded = Guarded::before(&command, call.sandbox.check()?.level);
    let (vfs, before) = (call.vfs.clone(), call.vfs.sync()?.cursor());
    let aftermath = move || {
        // A panic here would leave the job running for ever.
        let changes = AssertUnwindSafe(|| vfs.sync().ok().map(|view| view.changes_since(before)));
        let changes = catch_unwind(changes).ok().flatten();
        let complete = changes.filter(|changes| !changes.overflowed);
        Aftermath {
            changed: complete
                .map(|changes| changes.changes.into_iter().map(|(path, _)| path).collect()),
            touched: guarded.touched(),
            cwd,
        }
    };
    call.check_cancelled()?;
    let job = call.run.jobs.start(&call.sandbox, command, aftermath)?;
    wait_for(call, &job, patience.unwrap_or(DEFAULT_WAIT)).inspect_err(|_| kill(&job))?;
    Ok(job)
}

/// Returns when the job ends, or after `limit` seconds. Cancelling the call leaves the job alone.
pub fn wait(call: &Call, job: &Job, limit: Option<f64>) -> Result<()> {
    wait_for(call, job, seconds("wait", limit)?.unwrap_or(DEFAULT_WAIT))
}

pub fn kill(job: &Job) {
    job.kill();
    // A process in an uninterruptible call may outlast any wait; the job then shows as running.
    job.wait(KILL_PATIENCE * 3);
}

fn wait_for(call: &Call, job: &Job, limit: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = limit.checked_sub(started.elapsed())
        && job.wait(left.min(CANCEL_INTERVAL)).is_none()
    {
        call.check_cancelled()?;
    }
    Ok(())
}

fn command(call: &Call, params: RunParams, cwd: PathBuf) -> Result<Command> {
    let argv = match (params.cmd, params.argv) {
        (Some(script), None) if script.len() > MAX_SCRIPT_BYTES => {
            let message = "cmd is over 128 KiB. Nothing was run; write it to a file, and run that";
            return Err(Error::new(Kind::TooLarge, message));
        }
        (Some(script), None) if !script.trim().is_empty() => {
            vec![shell().into(), "-c".into(), "--".into(), script]
        }
        (None, Some(argv)) if !argv.is_empty() => argv,
        (Some(_), Some(_)) => return Err(bad("give cmd or argv, not both")),
        _ => return Err(bad("there is no command: give cmd")),
    };
    let extra = params.env.unwrap_or_default();
    if argv
        .iter()
        .chain(extra.keys())
        .chain(extra.values())
        .any(|text| text.contains('\0'))
    {
        return Err(bad(
            "a command and its environment cannot hold a NUL character",
        ));
    }
    if let Some(name) = extra
        .keys()
        .find(|name| name.is_empty() || name.contains('='))
    {
        return Err(bad(format!("{name:?} cannot be the name of a variable")));
    }
    let timeout = seconds("timeout", params.timeout)?.filter(|timeout| !timeout.is_zero());
    let command = call.run.workspace.command(call.vfs.policy(), &argv[0])?;
    Ok(command
        .args(&argv[1..])
        .env("PWD", &cwd)
        .envs(extra)
        .cwd(cwd)
        .timeout(timeout))
}

/// Models write for bash.
fn shell() -> &'static str {
    let shells = [
        "/bin/bash",
        "/usr/bin/bash",
        "/run/current-system/sw/bin/bash",
    ];
    shells
        .into_iter()
        .find(|shell| Path::new(shell).exists())
        .unwrap_or("/bin/sh")
}

fn folder(call: &Call, cwd: Option<&str>) -> Result<PathBuf> {
    let Some(cwd) = cwd.filter(|cwd| !cwd.is_empty()) else {
        return Ok(call.root().to_owned());
    };
    let outside = || {
        Error::new(
            Kind::OutsideRoot,
            format!(
                "cwd {cwd} is outside the project. Name a folder in it, or use cd in the command"
            ),
        )
    };
    let location = call.locate(cwd).map_err(|error| {
        if error.kind == Kind::OutsideRoot {
            outside()
        } else {
            error
        }
    })?;
    if !location.real.starts_with(call.root()) {
        return Err(outside());
    }
    if !location.real.is_dir() {
        return Err(bad(format!(
            "cwd {} is not a folder",
            call.show(&location.path)
        )));
    }
    Ok(location.real)
}

fn seconds(name: &str, value: Option<f64>) -> Result<Option<Duration>> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let duration = |value: f64| Duration::try_from_secs_f64(value.min(YEAR));
    value
        .map(duration)
        .transpose()
        .map_err(|_| bad(format!("{name} must be 0 or more seconds")))
}

fn bad(message: impl ToString) -> Error {
    Error::new(Kind::BadParams, message)
}
