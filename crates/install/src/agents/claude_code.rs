//! What Claude Code's files should hold. A denial of the user's always outranks an approval here.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use policy::{ClaudeRules, SettingsFile};

use super::agent::Plugin;
use super::request::{Mode, Request, Scope};
use super::server::typed_server;
use crate::setting::Setting;
use crate::{BRIDGE, Machine, SERVER, copy, document, hook, location};

pub const EFFECTS: [&str; 3] = [
    "Claude Code's own rules decide on the other tools.",
    "Claude Code's own Grep and Glob are denied.",
    "Claude Code's own Bash, Edit, Grep and Glob are denied. It keeps Read, for PDFs and files outside \
     the project, Write, for its plans and memory, and NotebookEdit.",
];

/// The plugin's name, then its marketplace's.
const PLUGIN: &str = "mcp-cli@mcp-cli";

/// Where `plugin/scripts/bridge` looks after `$PATH`. A relative folder is in the home folder.
const PLUGIN_FOLDERS: [&str; 5] = [
    ".local/bin",
    ".cargo/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    copy::FOLDER,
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

pub fn plugin(machine: &Machine) -> Option<Plugin> {
    // The first file that mentions the plugin decides.
    let files = [
        (
            "local",
            machine.working_folder.join(".claude/settings.local.json"),
        ),
        ("local", machine.project.join(".claude/settings.local.json")),
        (
            "project",
            machine.working_folder.join(".claude/settings.json"),
        ),
        ("user", folder(machine).join("settings.json")),
    ];
    let (scope, enabled_in, is_on) = files.into_iter().find_map(|(scope, path)| {
        let plugins = document::value_at(&*document::load(&path).ok()?, "enabledPlugins");
        Some((scope, path, plugins[PLUGIN].as_bool()?))
    })?;
    let mut elsewhere = PLUGIN_FOLDERS
        .iter()
        .map(|folder| machine.home.join(folder).join(BRIDGE));
    // `npx` and `uvx` put their caches on the PATH of this process, but not on the agent's.
    let on_path = machine.find(BRIDGE).filter(|it| location::is_stable(it));
    is_on.then(|| Plugin {
        enabled_in,
        bridge: on_path.or_else(|| elsewhere.find(|it| it.is_file())),
        removal: format!("claude plugin uninstall {PLUGIN} --scope {scope}"),
    })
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
