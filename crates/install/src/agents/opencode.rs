//! What opencode's file should hold, and the rules that it already has.
//!
//! The last matching key of `permission` wins, so a key that we append outranks all of the user's.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::agent::Loader;
use super::request::{Mode, Request, Scope};
use crate::document::value_at;
use crate::setting::Setting;
use crate::tool_rules::{Action, ToolRules};
use crate::{Error, Machine};

const PREFIX: &str = "mcp-cli_";
/// opencode merges a folder's files in this order.
const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// These built-in agents are meant to change nothing.
const READING_AGENTS: [&str; 2] = ["plan", "explore"];

pub const EFFECTS: [&str; 3] = [
    "opencode asks before edit and run, unless your own rules cover them. Its plan and explore agents get neither.",
    "opencode's own grep and glob are denied. Its plan and explore agents get neither edit nor run.",
    "opencode's own bash, edit, write, grep, glob and list are denied. It keeps read, for PDFs and files outside \
     the project. Its plan and explore agents get neither edit nor run.",
];

pub fn user_folder(machine: &Machine) -> PathBuf {
    machine.xdg_config().join("opencode")
}

pub fn file_in(folder: &Path) -> PathBuf {
    let [json, jsonc] = FILE_NAMES.map(|name| folder.join(name));
    if jsonc.exists() { jsonc } else { json }
}

pub fn settings(request: &Request) -> Vec<Setting> {
    let command = Vec::from_iter([request.command].into_iter().chain(request.flags()));
    let mut settings = vec![
        Setting::value(&request.key("type"), "local"),
        Setting::value(&request.key("command"), command),
    ];
    let rule = |tool: &str| format!("permission.{PREFIX}{tool}");
    // A file that says `"permission": "deny"` has no table to add to, and needs nothing added.
    let denies_all = request.rules.rules == [("*".to_owned(), Action::Deny)];
    let deny = |tool| Setting::value(&format!("permission.{tool}"), "deny");
    if request.includes(Mode::PreferMcp) {
        settings.extend(
            request
                .approved()
                .map(|tool| Setting::value(&rule(tool.name), "allow")),
        );
    } else {
        // opencode runs any tool unasked, unless a rule says otherwise.
        let writers = request.undenied().filter(|tool| !tool.is_read_only());
        settings.extend(writers.map(|tool| Setting::default(&rule(tool.name), "ask")));
    }
    // A wildcard would also give added tools to the explore agent, so it is written only if needed.
    if request.approves_server() && request.rules.action("*") == Some(Action::Ask) {
        settings.push(Setting::value(&rule("*"), "allow"));
    }
    if request.includes(Mode::PreferMcp) && !denies_all {
        settings.extend(["grep", "glob"].map(deny));
    }
    if request.includes(Mode::OnlyMcp) && !denies_all {
        settings.extend(["bash", "edit", "list"].map(deny));
    }
    for tool in request.offered().filter(|tool| !tool.is_read_only()) {
        let key = |agent| format!("agent.{agent}.{}", rule(tool.name));
        settings.extend(READING_AGENTS.map(|agent| Setting::default(&key(agent), "deny")));
    }
    settings
}

pub fn tool_rules(machine: &Machine, scope: Scope, load: Loader) -> Result<ToolRules, Error> {
    let mut folders = vec![user_folder(machine)];
    if scope == Scope::Project {
        folders.extend([machine.project.clone(), machine.project.join(".opencode")]);
    }
    let files = folders
        .iter()
        .flat_map(|folder| FILE_NAMES.map(|name| folder.join(name)));
    // A key that a later file repeats keeps its first place, in opencode as in these maps.
    let (mut tools, mut permission) = (Map::new(), Map::new());
    for path in [user_folder(machine).join("config.json")]
        .into_iter()
        .chain(files)
    {
        let document = load(&path)?;
        tools.extend(by_pattern(value_at(&*document, "tools")));
        permission.extend(by_pattern(value_at(&*document, "permission")));
    }
    tools.extend(permission);
    // Taking `?` as `*` can only find more denials.
    let rules = tools
        .iter()
        .map(|(pattern, value)| (pattern.replace('?', "*"), action(value)));
    Ok(ToolRules {
        prefix: PREFIX,
        rules: rules.collect(),
    })
}

/// A lone action applies to every tool.
fn by_pattern(rules: Value) -> Map<String, Value> {
    match rules {
        Value::Object(rules) => rules,
        Value::Null => Map::new(),
        action => Map::from_iter([("*".to_owned(), action)]),
    }
}

/// A table of actions by argument counts as its strictest.
fn action(value: &Value) -> Action {
    let actions = Vec::from_iter(by_pattern(value.clone()).into_values());
    if actions.contains(&json!("deny")) || actions.contains(&json!(false)) {
        Action::Deny
    } else if actions.contains(&json!("ask")) {
        Action::Ask
    } else {
        Action::Allow
    }
}
