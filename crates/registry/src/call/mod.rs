//! Runs an endpoint: each stage in turn is validated, locked and confined.

mod confine;
mod outcome;
mod servers;
mod state;
mod variables;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use exec::{Command, Output};
use parking_lot::Mutex;

pub use outcome::{Failure, FailureCode, Outcome};
pub use variables::MAX_INPUT_VARIABLE_BYTES;

use crate::error::{Error, IoContext, Result};
use crate::tool::Tool;
use crate::wrapped::{MAX_OUTPUT_BYTES, SOCKET_VARIABLE, shim};
pub use confine::CallContext;
use confine::Confinement;
use servers::{Launch, ServerPool};
use state::StateLock;

/// This much of the end of stderr is kept for a log or a failure.
const STDERR_BYTES: usize = 16 << 10;
const CANCEL_CHECK: Duration = Duration::from_millis(50);

/// One call of an endpoint, with what its stages have added to its log so far.
struct Run<'a> {
    runner: &'a Runner,
    tool: &'a Tool,
    context: CallContext<'a>,
    duration: Duration,
    stderr: String,
}

pub(crate) struct Runner {
    shim: PathBuf,
    servers: Arc<ServerPool>,
    /// This holds the log of each endpoint's last run, by the tool's folder and the endpoint's
    /// name.
    logs: Mutex<HashMap<(PathBuf, String), String>>,
}

impl Runner {
    pub(crate) fn new(shim: PathBuf) -> Self {
        Self {
            shim,
            servers: Arc::default(),
            logs: Mutex::default(),
        }
    }

    pub(crate) fn call(
        &self,
        tool: &Tool,
        endpoint: &str,
        input: &[u8],
        context: CallContext,
    ) -> Result<Outcome> {
        let mut run = Run {
            runner: self,
            tool,
            context,
            duration: Duration::ZERO,
            stderr: String::new(),
        };
        let outcome = run.all_stages(endpoint, input);
        let (millis, stderr) = (run.duration.as_millis(), run.stderr);
        let exit = if outcome.is_ok() { "ok" } else { "error" };
        let log = format!("duration_ms: {millis}\nexit: {exit}\nstderr: {stderr}\n");
        let key = (tool.dir.clone(), endpoint.to_owned());
        self.logs.lock().insert(key, log);
        if outcome.is_err() && context.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(outcome)
    }

    /// Returns the log of the endpoint's last run, which is empty before the first.
    pub(crate) fn log(&self, tool: &Tool, endpoint: &str) -> String {
        let key = (tool.dir.clone(), endpoint.to_owned());
        self.logs.lock().get(&key).cloned().unwrap_or_default()
    }

    /// Ends the servers, and drops the logs, of tools that are gone.
    pub(crate) fn retain_tools(&self, tools: &[Arc<Tool>]) {
        let exists = |dir: &PathBuf| tools.iter().any(|tool| tool.dir == *dir);
        self.logs.lock().retain(|(dir, _), _| exists(dir));
        self.servers.retain_tools(tools);
    }
}

impl Run<'_> {
    fn all_stages(&mut self, endpoint: &str, input: &[u8]) -> Outcome {
        let entry = self.tool.manifest.endpoint(endpoint);
        let timeout = entry.and_then(|entry| entry.timeout);
        let timeout = timeout.unwrap_or(self.context.timeout);
        let Some([first, rest @ ..]) = entry.and_then(|entry| entry.pipe.as_deref()) else {
            return self.stage(endpoint, input, timeout);
        };
        let output = self.stage(first, input, timeout)?;
        rest.iter()
            .try_fold(output, |input, name| self.stage(name, &input, timeout))
    }

    /// Runs the declared endpoint `name`, or else the executable of that name in the tool's folder.
    fn stage(&mut self, name: &str, input: &[u8], default_timeout: Duration) -> Outcome {
        let (runner, tool, context) = (self.runner, self.tool, self.context);
        self.stderr.clear();
        let declared = tool.manifest.endpoint(name);
        let handler = declared.and_then(|endpoint| endpoint.handler.as_deref());
        let rules = declared.and_then(|endpoint| endpoint.input.as_ref());
        let state_file = declared.and_then(|endpoint| endpoint.state_file.as_ref());
        let timeout = declared.and_then(|endpoint| endpoint.timeout);
        let timeout = timeout.unwrap_or(default_timeout);
        let input_variables = rules
            .map_or(Ok(()), |rules| rules.check(input))
            .and_then(|()| variables::for_input(handler.unwrap_or_default(), input))
            .map_err(|reason| Failure::new(FailureCode::InvalidInput, reason))?;

        let state = state_file.map(|path| StateLock::take(tool, path, context.cancel));
        let state = state.transpose()?;
        if context.cancel.is_cancelled() {
            return Err(Error::Cancelled.into());
        }

        let mut confinement = Confinement::of_handler(tool, context.policy)?;
        let temporary = confinement.temporary_folder()?;
        let mut relay = None;
        if let Some(server) = &tool.manifest.mcp {
            confinement.add_programs(shim::folder_for(&tool.layout, &runner.shim)?, &runner.shim);
            let launch = Launch::new(tool, server, context)?;
            // The relay waits longer than the handler may, so a slow server is reported as a timeout.
            let started = runner
                .servers
                .relay(launch, timeout + Duration::from_secs(1));
            relay = Some(started.cannot("make a socket for", &tool.dir)?);
        }
        let (_relay, socket) = relay.unzip();
        let mut command = match handler {
            Some(handler) => confinement.command("/bin/sh").args(["-c", handler]),
            None => confinement.command(tool.dir.join(name)),
        };
        command = command
            .envs(input_variables)
            .envs(state.iter().map(|it| ("LIVEFOLDERS_STATE_FILE", &it.path)))
            .env("LIVEFOLDERS_ENDPOINT", name)
            .env("TMPDIR", temporary.path())
            .timeout(timeout);
        if let Some(socket) = socket {
            command = command.pass_fd(socket).env(SOCKET_VARIABLE, "3");
        }

        let started = Instant::now();
        let output = run_to_end(command, input, context);
        self.duration += started.elapsed();
        let output = output?;
        self.stderr = end_of(&context.policy.masker.bytes(&output.stderr));
        outcome_of(name, timeout, output, &self.stderr)
    }
}

fn run_to_end(command: Command, input: &[u8], context: CallContext) -> Result<Output, Failure> {
    let child = context.sandbox.spawn(command.piped());
    let child = child.map_err(|error| Failure::new(FailureCode::Spawn, error))?;
    let (killer, cancel) = (child.killer(), context.cancel.clone());
    let (_running, ended) = mpsc::channel::<()>();
    let watcher = std::thread::Builder::new()
        .name("registry-cancel".into())
        .spawn(move || {
            while ended.recv_timeout(CANCEL_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if cancel.is_cancelled() {
                    return killer.kill();
                }
            }
        });
    if let Err(error) = watcher {
        tracing::warn!("a handler cannot be cancelled, and runs until its timeout: {error}");
    }
    child
        .communicate(input, MAX_OUTPUT_BYTES)
        .map_err(|error| Failure::new(FailureCode::Process, error))
}

fn outcome_of(name: &str, timeout: Duration, output: Output, stderr: &str) -> Outcome {
    let (exit, seconds) = (output.exit, timeout.as_secs_f64());
    if exit.success() {
        Ok(output.stdout)
    } else if exit.timed_out() {
        let message = format!("`{name}` did not finish within {seconds} s, and was ended");
        Err(Failure::new(FailureCode::Timeout, message))
    } else if stderr.is_empty() {
        let message = format!("`{name}` failed ({exit}) and wrote nothing to stderr");
        Err(Failure::new(FailureCode::Handler, message))
    } else {
        // The shim's own failures begin with the code already.
        let message = stderr.strip_prefix("[ERROR:HANDLER] ").unwrap_or(stderr);
        Err(Failure::new(FailureCode::Handler, message))
    }
}

fn end_of(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let text = text.trim();
    match text.ceil_char_boundary(text.len().saturating_sub(STDERR_BYTES)) {
        0 => text.to_owned(),
        cut => {
            let cut = text[cut..].find('\n').map_or(cut, |end| cut + end + 1);
            format!("[{cut} bytes cut]\n{}", &text[cut..])
        }
    }
}
