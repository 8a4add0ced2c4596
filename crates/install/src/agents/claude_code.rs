//! What Claude Code's files should hold. A denial of the user's always outranks an approval here.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use policy::{ClaudeRules, SettingsFile};

use super::request::{Mode, Request, Scope};
use super::server::typed_server;
use crate::setting::Setting;
use crate::{Machine, SERVER, hook};

pub const EFFECTS: [&str; 3] = [
    "Claude Code's own rules decide on the other tools.",
    "Claude Code's own Grep and Glob are denied.",
    "Claude Code's own Bash, Edit, Grep and Glob are denied. It keeps Read, for PDFs and files outside \
     the project, Write, for its plans and memory, and NotebookEdit.",
];

pub fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

pub fn entry(request: &Request) -> Vec<Setting> {
    let mut settings = typed_server(request);
    // Without this, the tools hide behind a search step and go unused.
    settings.push(Setting::value(&request.key("alwaysLoad"), true));
    settings
}

pub fn settings(request: &Request) -> Vec<Setting> {
    let allow = |tool: &str| Setting::item("permissions.allow", format!("mcp__{SERVER}__{tool}"));
    let deny = |tool| Setting::item("permissions.deny", tool);
    let mut settings: Vec<_> = request.approved().map(|tool| allow(tool.name)).collect();
    if request.includes(Mode::PreferMcp) {
        settings.push(allow("*"));
        settings.extend(["Grep", "Glob"].map(deny));
    }
    if request.includes(Mode::OnlyMcp) {
        settings.extend(["Bash", "Edit"].map(deny));
    }
    if request.options.scope == Scope::Project {
        settings.push(Setting::item("enabledMcpjsonServers", SERVER));
    }
    settings.push(Setting::hook(hook::command(request.command)));
    settings
}

pub fn unenforced(machine: &Machine) -> Vec<String> {
    let variables = [(
        "CLAUDE_CONFIG_DIR".to_owned(),
        folder(machine).to_string_lossy().into_owned(),
    )];
    let files = [
        SettingsFile::of_user(&variables.into_iter().collect()),
        SettingsFile::of_project(&machine.project),
        SettingsFile::of_project(&machine.working_folder),
    ];
    let mut seen = BTreeSet::new();
    let describe = |file: SettingsFile| {
        let text = fs::read_to_string(&file.path).unwrap_or_default();
        ClaudeRules::parse(file, Vec::new(), text.trim_start_matches('\u{feff}'))
            .not_fully_enforced()
    };
    files
        .into_iter()
        .flatten()
        .filter(|file| seen.insert(file.path.clone()))
        .flat_map(describe)
        .collect()
}
