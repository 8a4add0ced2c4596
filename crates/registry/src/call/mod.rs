//! Runs an endpoint: each stage in turn is validated, locked and confined.

mod confine;
mod hints;
mod outcome;
mod servers;
mod state;
mod variables;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use exec::{Command, Exit, Output, Stdio};
use parking_lot::Mutex;
use serde_json::Value;

pub use outcome::{Failure, FailureCode, Outcome};
pub use variables::MAX_INPUT_VARIABLE_BYTES;

use crate::error::{Error, IoContext, Result};
use crate::secrets;
use crate::tool::Tool;
use crate::wrapped::{MAX_OUTPUT_BYTES, SOCKET_VARIABLE, shim};
pub use confine::CallContext;
use confine::{Confinement, Variables};
use hints::Attempt;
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

    /// Starts the tool's server if it is not running, and returns its tools' definitions.
    pub(crate) fn server_tools(&self, tool: &Tool, context: CallContext) -> Result<Vec<Value>> {
        let Some(server) = &tool.manifest.mcp else {
            return Err(Error::Invalid(format!(
                "`{}` wraps no MCP server",
                tool.name
            )));
        };
        let launch = Launch::new(tool, server, context)?;
        let listed = self.servers.list(&launch, Instant::now() + context.timeout);
        listed.map_err(Error::Server)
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
        let attempt = Attempt {
            tool,
            confinement: &confinement,
            context,
            handler: handler.unwrap_or_default(),
            exit_code: output.exit.code,
            refusals: &output.refusals,
        };
        if output.exit.success() {
            // A script may carry on after a refusal, and then only its log can tell.
            if !self.stderr.is_empty() {
                self.stderr += &attempt.explain_refusals(&self.stderr);
            }
            return Ok(output.stdout);
        }
        let mut failure = failure_of(name, timeout, output.exit, &self.stderr);
        let stdout = end_of(&context.policy.masker.bytes(&output.stdout));
        failure.message += &attempt.explain_refusals(&format!("{}\n{stdout}", self.stderr));
        failure.message += &unset_secrets(tool, &confinement.declared);
        failure.stdout = output.stdout;
        Err(failure)
    }
}

fn run_to_end(command: Command, input: &[u8], context: CallContext) -> Result<Output, Failure> {
    // Programs such as ripgrep search a pipe on stdin in place of their folder, even an empty one.
    let command = match input {
        [] => command.stdout(Stdio::Piped).stderr(Stdio::Piped),
        _ => command.piped(),
    };
    let child = context.sandbox.spawn(command);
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

fn failure_of(name: &str, timeout: Duration, exit: Exit, stderr: &str) -> Failure {
    if exit.timed_out() {
        let seconds = timeout.as_secs_f64();
        let message = format!("`{name}` did not finish within {seconds} s, and was ended");
        Failure::new(FailureCode::Timeout, message)
    } else if stderr.is_empty() {
        let message = format!("`{name}` failed ({exit}) and wrote nothing to stderr");
        Failure::new(FailureCode::Handler, message)
    } else {
        // The shim's own failures begin with the code already.
        let message = stderr.strip_prefix("[ERROR:HANDLER] ").unwrap_or(stderr);
        Failure::new(FailureCode::Handler, message)
    }
}

/// Returns a line for each required secret that the handler did not get.
fn unset_secrets(tool: &Tool, values: &Variables) -> String {
    let required = tool.manifest.env.iter().filter(|it| it.needs_value());
    let unset = required.filter(|it| values.get(&it.name).is_none_or(String::is_empty));
    let lines = unset.map(|it| format!("\n{}", secrets::describe_unset(tool, &it.name)));
    lines.collect()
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
