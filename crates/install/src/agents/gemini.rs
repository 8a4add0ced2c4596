//! What Gemini CLI's files should hold, and the rules that they already have.
//!
//! The user's scope gets a policy file. Gemini CLI reads none from a project, so that scope gets
//! `tools.allowed` and `tools.exclude`, which it calls deprecated at each start.

use std::path::PathBuf;

use serde_json::json;

use super::agent::Loader;
use super::request::{Mode, Request, Scope};
use super::server::server;
use crate::document::{strings, value_at};
use crate::setting::Setting;
use crate::tool_rules::{Action, ToolRules};
use crate::{Error, Machine, SERVER};

const PREFIX: &str = "mcp_mcp-cli_";
const REPLACED: [&str; 7] = [
    "run_shell_command",
    "list_background_processes",
    "read_background_output",
    "replace",
    "grep_search",
    "glob",
    "list_directory",
];

/// Each setting that makes rules, with their action and their priority among the user's policies.
const RULE_SETTINGS: [(&str, Action, i64); 3] = [
    ("tools.core", Action::Allow, 250),
    ("tools.allowed", Action::Allow, 300),
    ("tools.exclude", Action::Deny, 400),
];
const TRUST_PRIORITY: i64 = 200;
/// A `tools.core` list denies every tool that it lacks, with this priority.
const NOT_CORE_PRIORITY: i64 = 240;

pub const EFFECTS: [&str; 3] = [
    "Gemini CLI asks before a tool that writes, and offers none in headless mode.",
    "Gemini CLI keeps its own tools.",
    "Gemini CLI's own shell, replace, grep_search, glob and list_directory are off. It keeps read_file, \
     for PDFs and audio, and write_file, for its plans and memory.",
];

pub fn user_folder(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

pub fn settings(request: &Request) -> Vec<Setting> {
    let mut settings = server(request);
    if request.approves_server() {
        settings.push(Setting::value(&request.key("trust"), true));
    }
    if request.options.scope == Scope::Project {
        // This list also holds in plan mode, so it gets no tool that writes.
        let readers = request.approved().filter(|tool| tool.is_read_only());
        settings.extend(
            readers.map(|tool| Setting::item("tools.allowed", format!("{PREFIX}{}", tool.name))),
        );
        if request.includes(Mode::OnlyMcp) {
            settings.extend(REPLACED.map(|tool| Setting::item("tools.exclude", tool)));
        }
    }
    settings
}

pub fn policy(request: &Request) -> Vec<Setting> {
    let mut rules = Vec::new();
    for tool in request.approved() {
        // At the lowest priority, any rule that the user writes later outranks this one.
        let mut rule = json!({"toolName": format!("{PREFIX}{}", tool.name), "decision": "allow", "priority": 0});
        if !tool.is_read_only() {
            rule["modes"] = json!(["default", "autoEdit"]);
        }
        rules.push(rule);
    }
    if request.includes(Mode::OnlyMcp) {
        let message = format!("Use the tools of {SERVER}.");
        rules.push(json!({"toolName": REPLACED, "decision": "deny", "priority": 999, "denyMessage": message}));
    }
    rules
        .into_iter()
        .map(|rule| Setting::item("rule", rule))
        .collect()
}

pub fn tool_rules(machine: &Machine, scope: Scope, load: Loader) -> Result<ToolRules, Error> {
    let mut rules = Vec::new();
    let policies = user_folder(machine)
        .join("policies")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    for path in policies
        .map(|it| it.path())
        .filter(|it| it.extension().is_some_and(|it| it == "toml"))
    {
        for rule in value_at(&*load(&path)?, "rule")
            .as_array()
            .into_iter()
            .flatten()
        {
            let prefix = match rule["mcpName"].as_str() {
                None => "",
                Some("*" | SERVER) => PREFIX,
                Some(_) => continue,
            };
            let action = match rule["decision"].as_str() {
                Some("allow") => Action::Allow,
                Some("deny") => Action::Deny,
                _ => Action::Ask,
            };
            let priority = rule["priority"].as_i64().unwrap_or(0);
            let names = strings(rule.get("toolName").unwrap_or(&json!("*")));
            rules.extend(
                names
                    .iter()
                    .map(|name| (priority, format!("{prefix}{name}"), action)),
            );
        }
    }
    let project = (scope == Scope::Project).then(|| machine.project.join(".gemini"));
    for folder in [user_folder(machine)].into_iter().chain(project) {
        let document = load(&folder.join("settings.json"))?;
        let at = |key: &str| value_at(&*document, key);
        for (key, action, priority) in RULE_SETTINGS {
            rules.extend(
                strings(&at(key))
                    .into_iter()
                    .map(|name| (priority, name, action)),
            );
        }
        if at("tools.core").is_array() {
            rules.push((NOT_CORE_PRIORITY, "*".to_owned(), Action::Deny));
        }
        if at(&format!("mcpServers.{SERVER}.trust")) == true {
            rules.push((TRUST_PRIORITY, format!("{PREFIX}*"), Action::Allow));
        }
    }
    rules.sort_by_key(|(priority, _, action)| (*priority, *action == Action::Deny));
    let rules = rules
        .into_iter()
        .map(|(_, pattern, action)| (pattern, action));
    Ok(ToolRules {
        prefix: PREFIX,
        rules: rules.collect(),
    })
}
