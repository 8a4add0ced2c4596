//! Commands and their jobs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Id, Omissions, Target};

methods! {
    /// Runs a command in the sandbox. One that outlasts `wait` goes on as a job.
    ToolRun: "tool.run", Writes, RunParams => JobReply;
    /// Sends text to the stdin of a job that was started with `input`, and gives the output that follows.
    ToolInput: "tool.input", Writes, InputParams => JobReply;
    /// A job's state, and lines of its whole output.
    ToolLogs: "tool.logs", Reads, LogsParams => JobReply;
    /// Lists this daemon's jobs, oldest first.
    ToolJobs: "tool.jobs", Reads, super::Empty => JobsReply;
    /// Ends a job's whole process tree, and returns once it is gone.
    ToolKill: "tool.kill", Writes, KillParams => JobReply;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunParams {
    /// A script for the shell. Give this or `argv`.
    pub cmd: Option<String>,
    /// A program and its arguments, run with no shell.
    pub argv: Option<Vec<String>>,
    /// A folder in the project. Default: the root.
    pub cwd: Option<Target>,
    /// Added to the session's environment; without a session, to PATH, HOME and LANG.
    pub env: Option<BTreeMap<String, String>>,
    /// Text for stdin, which then stays open for `tool.input`. An empty one counts as none, unless `wait` is 0.
    pub input: Option<String>,
    /// Seconds until the call returns. Default 120. With `input`, it also returns when the command waits for more.
    pub wait: Option<f64>,
    /// Seconds until the command is ended. Default: never.
    pub timeout: Option<f64>,
    /// The budget of `output`, in tokens. Default 2500.
    pub max: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InputParams {
    pub job: Id,
    /// It is sent as it is, so end a line with a newline. An empty text closes stdin.
    pub input: String,
    /// Seconds until the call returns, unless the job ends or waits for more input. Default 120.
    pub wait: Option<f64>,
    /// The budget of `output`, in tokens.
    pub max: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogsParams {
    pub job: Id,
    /// Seconds to wait for the job's end first. Default 0.
    pub wait: Option<f64>,
    /// In lines. Default 2000.
    pub limit: Option<usize>,
    pub skip: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KillParams {
    pub job: Id,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct JobReply {
    pub job: String,
    pub running: bool,
    /// It has read all of its input, and is blocked for more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waits_for_input: bool,
    /// Absent while it runs, after a signal, and for a job of an earlier daemon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub timed_out: bool,
    /// Both streams, as plain text. Except from `tool.logs`, long output is cut to what matters most, with each cut marked.
    pub output: String,
    pub truncated: bool,
    /// In the whole output so far.
    pub total_lines: usize,
    /// The files whose content or mode changed while it ran, by path. Empty until it ends.
    pub changed: Vec<String>,
    /// The files whose uncommitted work it overwrote or deleted. `fs.undo` with `job` restores them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overwritten: Vec<String>,
    /// The ports that it listens on, while it runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<JobPort>,
    /// The grants that it seems to have lacked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusal>,
    /// Warnings, advice on the sandbox, and what it destroyed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub omitted: Omissions,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobPort {
    pub port: u16,
    /// Where it answers outside the sandbox. Null for a privileged port, or one that is granted to a project.
    pub address: Option<String>,
}

/// The arguments of the `mcp-cli allow` that would lift a refusal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub kind: String,
    pub value: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobsReply {
    pub jobs: Vec<JobSummary>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobSummary {
    pub job: String,
    pub command: String,
    pub running: bool,
    /// Null while it runs, and after a signal.
    pub exit_code: Option<i32>,
    pub ports: Vec<JobPort>,
}
