//! Our `PreToolUse` hook in Claude Code's settings, which tells the bridge where a subagent is.
//!
//! The hook is known by its command, not by its whole entry, because the user may give it a
//! timeout or add hooks of their own to its group.

use serde_json::{Value, json};

use crate::document::{self, Document};
use crate::{BRIDGE, SERVER};

/// The list of hook groups, each of which has a matcher and a list of hooks.
pub(crate) const KEY: &str = "hooks.PreToolUse";
const FLAG: &str = "--claude-hook";

/// Returns the shell command that runs `bridge` as the hook.
pub(crate) fn command(bridge: &str) -> String {
    // Quoting fails only on a NUL byte, which no path holds.
    format!("{} {FLAG}", shlex::try_quote(bridge).unwrap_or_default())
}

/// Returns the bridge that `command` runs, if the command is our hook.
pub(crate) fn bridge_of(command: &str) -> Option<String> {
    let [program, flag] = <[String; 2]>::try_from(shlex::split(command)?).ok()?;
    (program.ends_with(BRIDGE) && flag == FLAG).then_some(program)
}

pub(crate) fn group(command: &str) -> Value {
    json!({"matcher": format!("mcp__{SERVER}__.*"), "hooks": [{"type": "command", "command": command}]})
}

/// Lists the commands of our hooks in `document`, whichever bridge they run.
pub(crate) fn commands(document: &dyn Document) -> Vec<String> {
    let groups = document::value_at(document, KEY);
    let hooks = items(&groups).flat_map(|group| items(&group["hooks"]));
    let commands = hooks.filter_map(|hook| hook["command"].as_str());
    commands
        .filter(|command| bridge_of(command).is_some())
        .map(str::to_owned)
        .collect()
}

/// Removes the hooks that run `command` from the groups at `key`, and each group that this empties.
pub(crate) fn remove(document: &mut dyn Document, key: &[String], command: &str) {
    for group in items(&document.get(key).unwrap_or_default()) {
        let (ours, others): (Vec<_>, Vec<_>) =
            items(&group["hooks"]).partition(|hook| hook["command"] == command);
        if ours.is_empty() {
            continue;
        }
        document.remove_item(key, group);
        if !others.is_empty() {
            let mut rest = group.clone();
            rest["hooks"] = json!(others);
            document.push(key, &rest);
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
