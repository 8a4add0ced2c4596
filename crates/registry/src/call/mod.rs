//! Runs an endpoint: each stage in turn is validated, locked and confined.

mod confine;
mod outcome;
mod servers;
mod state;
mod variables;

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use exec::{Command, Output, Sandbox, Stdio};
use parking_lot::Mutex;
use policy::Policy;
use vfs::Cancel;

pub use outcome::{Failure, FailureCode, Outcome};
pub use variables::MAX_INPUT_VARIABLE_BYTES;

use crate::catalog::Tool;
use crate::error::{Error, IoContext, Result};
use crate::layout::Layout;
use crate::manifest::Endpoint;
use crate::secrets::Environment;
use crate::wrapped::relay::Relay;
use crate::wrapped::{SOCKET_VARIABLE, shim};
use confine::Confinement;
use servers::ServerPool;
use state::StateLock;

/// What one stage may write, to stdout and stderr together.
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// How much of the end of stderr is kept for a log or a failure.
const STDERR_BYTES: usize = 16 << 10;
const CANCEL_CHECK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct CallContext<'a> {
    /// Its environment supplies PATH, LANG and the variables that a tool was granted.
    pub policy: &'a Policy,
    pub cancel: &'a Cancel,
    /// For each handler that sets none of its own.
    pub timeout: Duration,
    pub sandbox: &'a Sandbox,
}

impl<'a> CallContext<'a> {
    fn env(&self) -> &'a Environment {
        self.policy.environment().variables()
    }
}

#[derive(Default)]
struct Log {
    duration: Duration,
    stderr: String,
}

/// A declared endpoint, or an executable in the tool's folder.
struct Stage<'a> {
    name: &'a str,
    declared: Option<&'a Endpoint>,
    timeout: Duration,
}

pub(crate) struct Runner {
    layout: Layout,
    shim: PathBuf,
    servers: Arc<ServerPool>,
    /// The last run of each endpoint, by the tool's folder and the endpoint's name.
    logs: Mutex<HashMap<(PathBuf, String), String>>,
}

impl Runner {
    pub(crate) fn new(layout: Layout, shim: PathBuf) -> Self {
        Self {
            layout,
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
        let mut log = Log::default();
        let outcome = self.run_stages(tool, endpoint, input, context, &mut log);
        let text = format!(
            "duration_ms: {}\nexit: {}\nstderr: {}\n",
            log.duration.as_millis(),
            if outcome.is_ok() { "ok" } else { "error" },
            log.stderr
        );
        self.logs
            .lock()
            .insert((tool.dir.clone(), endpoint.to_owned()), text);
        if outcome.is_err() && context.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(outcome)
    }

    /// Empty before the first call.
    pub(crate) fn log(&self, tool: &Tool, endpoint: &str) -> String {
        self.logs
            .lock()
            .get(&(tool.dir.clone(), endpoint.to_owned()))
            .cloned()
            .unwrap_or_default()
    }

    /// Ends the servers, and drops the logs, of tools that are gone.
    pub(crate) fn retain_tools(&self, tools: &[Arc<Tool>]) {
        self.logs
            .lock()
            .retain(|(dir, _), _| tools.iter().any(|tool| tool.dir == *dir));
        self.servers.retain_tools(tools);
    }

    fn run_stages(
        &self,
        tool: &Tool,
        endpoint: &str,
        input: &[u8],
        context: CallContext,
        log: &mut Log,
    ) -> Outcome {
        let entry = tool.manifest.endpoint(endpoint);
        let names = match entry.and_then(|entry| entry.pipe.as_ref()) {
            Some(stages) => stages.iter().map(String::as_str).collect(),
            None => vec![endpoint],
        };
        let mut output: Option<Vec<u8>> = None;
        for name in names {
            let declared = tool.manifest.endpoint(name);
            let timeout = [declared, entry]
                .into_iter()
                .flatten()
                .find_map(|endpoint| endpoint.timeout);
            let stage = Stage {
                name,
                declared,
                timeout: timeout.unwrap_or(context.timeout),
            };
            output = Some(self.run_stage(
                tool,
                &stage,
                output.as_deref().unwrap_or(input),
                context,
                log,
            )?);
        }
        Ok(output.unwrap_or_default())
    }

    fn run_stage(
        &self,
        tool: &Tool,
        stage: &Stage,
        input: &[u8],
        context: CallContext,
        log: &mut Log,
    ) -> Outcome {
        log.stderr.clear();
        let handler = stage
            .declared
            .and_then(|endpoint| endpoint.handler.as_deref());
        let rules = stage.declared.and_then(|endpoint| endpoint.input.as_ref());
        let input_variables = rules
            .map_or(Ok(()), |rules| rules.check(input))
            .and_then(|()| variables::for_input(handler.unwrap_or_default(), input))
            .map_err(|reason| Failure::new(FailureCode::InvalidInput, reason))?;

        let cannot_start = |error: Error| Failure::new(FailureCode::Spawn, error);
        let state = (stage
            .declared
            .and_then(|endpoint| endpoint.state_file.as_ref()))
        .map(|declared| StateLock::take(&self.layout, tool, declared, context.cancel))
        .transpose()
        .map_err(cannot_start)?;
        if context.cancel.is_cancelled() {
            return Err(cannot_start(Error::Cancelled));
        }

        let mut confinement =
            Confinement::of_handler(&self.layout, tool, context).map_err(cannot_start)?;
        let temporary = confinement.temporary_folder().map_err(cannot_start)?;
        let relay = self
            .open_way_to_server(tool, stage, context, &mut confinement)
            .map_err(cannot_start)?;
        let mut command = match handler {
            Some(handler) => confinement.command("/bin/sh").args(["-c", handler]),
            None => confinement.command(tool.dir.join(stage.name)),
        };
        command = (command.envs(input_variables))
            .envs(
                state
                    .iter()
                    .map(|state| ("LIVEFOLDERS_STATE_FILE", &state.path)),
            )
            .env("LIVEFOLDERS_ENDPOINT", stage.name)
            .env("TMPDIR", temporary.path())
            .timeout(stage.timeout);
        let _relay = match relay {
            Some((relay, socket)) => {
                command = command.pass_fd(socket).env(SOCKET_VARIABLE, "3");
                Some(relay)
            }
            None => None,
        };

        let started = Instant::now();
        let output = run_to_end(command, input, context);
        log.duration += started.elapsed();
        let output = output?;
        log.stderr = end_of(&output.stderr);
        verdict(stage, output, &log.stderr)
    }

    /// For a tool that wraps a server, puts the shim on the handler's PATH and starts listening to it.
    fn open_way_to_server(
        &self,
        tool: &Tool,
        stage: &Stage,
        context: CallContext,
        confinement: &mut Confinement,
    ) -> Result<Option<(Relay, OwnedFd)>> {
        let Some(server) = &tool.manifest.mcp else {
            return Ok(None);
        };
        confinement.add_programs(shim::folder_for(&self.layout, &self.shim)?, &self.shim);
        let launch = servers::Launch::new(&self.layout, tool, server, context)?;
        // Longer than the handler has, so that a slow server is reported as a timeout.
        let timeout = stage.timeout + Duration::from_secs(1);
        let relay = self.servers.relay(launch, timeout);
        relay.map(Some).cannot("make a socket for", &tool.dir)
    }
}

fn run_to_end(command: Command, input: &[u8], context: CallContext) -> Result<Output, Failure> {
    let command = command
        .stdin(Stdio::Piped)
        .stdout(Stdio::Piped)
        .stderr(Stdio::Piped);
    let child = context
        .sandbox
        .spawn(command)
        .map_err(|error| Failure::new(FailureCode::Spawn, error))?;
    let (killer, cancel) = (child.killer(), context.cancel.clone());
    let (_running, ended) = mpsc::channel::<()>();
    // Without this thread, the call still ends at its timeout.
    let _ = std::thread::Builder::new()
        .name("registry-cancel".into())
        .spawn(move || {
            while ended.recv_timeout(CANCEL_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if cancel.is_cancelled() {
                    return killer.kill();
                }
            }
        });
    child
        .communicate(input, MAX_OUTPUT_BYTES)
        .map_err(|error| Failure::new(FailureCode::Process, error))
}

fn verdict(stage: &Stage, output: Output, stderr: &str) -> Outcome {
    if output.exit.success() {
        Ok(output.stdout)
    } else if output.exit.timed_out() {
        let (name, seconds) = (stage.name, stage.timeout.as_secs_f64());
        Err(Failure::new(
            FailureCode::Timeout,
            format!("`{name}` did not finish within {seconds} s, and was ended"),
        ))
    } else if stderr.is_empty() {
        Err(Failure::new(
            FailureCode::Handler,
            format!(
                "`{}` failed ({}) and wrote nothing to stderr",
                stage.name, output.exit
            ),
        ))
    } else {
        // The shim's own failures begin with the code already.
        Err(Failure::new(
            FailureCode::Handler,
            stderr.strip_prefix("[ERROR:HANDLER] ").unwrap_or(stderr),
        ))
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
