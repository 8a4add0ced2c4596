//! Claude Code's `PreToolUse` hook, which tells the bridge where the calling agent is.
//!
//! A subagent in a worktree of its own shares its parent's bridge, and nothing in its calls says so.
//! The hook adds one argument to each call, which the bridge takes off again. It approves nothing.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const ARGUMENT: &str = "_mcp_cli_caller";

/// A model can forge this, so its folder must be checked before it is used.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HookCaller {
    pub cwd: Option<PathBuf>,
    session_id: String,
    /// Only a subagent has an id.
    agent_id: String,
}

impl HookCaller {
    pub fn take_from(arguments: &mut Map<String, Value>) -> Option<Self> {
        serde_json::from_value(arguments.shift_remove(ARGUMENT)?).ok()
    }

    /// Returns a name that differs for each conversation, and for each subagent in one.
    pub fn agent(&self) -> String {
        format!("{}/{}", self.session_id, self.agent_id)
    }
}

#[derive(Deserialize)]
struct Event {
    tool_input: Map<String, Value>,
    #[serde(flatten)]
    caller: HookCaller,
}

/// Reads the event from stdin, and writes the call's new arguments to stdout.
pub fn run_hook() -> io::Result<()> {
    let Event {
        mut tool_input,
        caller,
    } = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    tool_input.insert(ARGUMENT.to_owned(), serde_json::to_value(caller)?);
    let output =
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": tool_input}});
    io::stdout().write_all(output.to_string().as_bytes())
}
