//! What is known of one agent and its configuration files.

use std::path::{Path, PathBuf};

use super::request::{Mode, Request, Scope};
use crate::document::Document;
use crate::setting::Setting;
use crate::tool_rules::ToolRules;
use crate::{Error, Machine, SERVER};

/// Parses one of the agent's files.
pub(crate) type Loader<'a> = &'a dyn Fn(&Path) -> Result<Box<dyn Document>, Error>;

#[derive(Debug)]
pub struct Agent {
    /// The value of `--target`.
    pub id: &'static str,
    pub title: &'static str,
    /// Whether `install` picks it, when it is present and no target is named.
    pub by_default: bool,
    pub(crate) program: &'static str,
    /// The key above the list of MCP servers.
    pub(crate) servers: &'static str,
    /// The first file holds the server.
    pub(crate) files: &'static [ConfigFile],
    /// What each mode does besides approving tools, in the order of [`Mode`].
    /// It is `None` if the agent's files have no such settings.
    pub(crate) effects: Option<[&'static str; 3]>,
    /// Reads the rules that an approval in this scope could outrank.
    pub(crate) tool_rules: fn(&Machine, Scope, Loader) -> Result<ToolRules, Error>,
    /// Describes the user's rules that do not fully bind our tools.
    pub(crate) unenforced: fn(&Machine) -> Vec<String>,
    /// Finds our plugin for the agent, if the user has turned it on.
    pub(crate) plugin: fn(&Machine) -> Option<Plugin>,
    /// What the user must still do for a project's file to take effect.
    pub(crate) project_hint: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct ConfigFile {
    pub user: fn(&Machine) -> PathBuf,
    pub project: Option<fn(&Machine) -> PathBuf>,
    pub settings: fn(&Request) -> Vec<Setting>,
}

/// A plugin that starts the bridge without a registration.
pub(crate) struct Plugin {
    /// The settings file that turns it on.
    pub enabled_in: PathBuf,
    /// The bridge that it would start.
    pub bridge: Option<PathBuf>,
    /// The command that removes it.
    pub removal: String,
}

impl Plugin {
    /// Says how to end up with one server, when a registration in `scope` starts another.
    pub fn conflict(&self, agent: &Agent, scope: Scope) -> String {
        format!(
            "The plugin is on too, in {}, so each tool is offered twice. Run either `{}` or \
             `mcp-cli uninstall --target {} --scope {scope}`.",
            self.enabled_in.display(),
            self.removal,
            agent.id
        )
    }
}

impl Agent {
    /// Whether its program is on `$PATH`, or it has left a folder or file of its own.
    pub fn is_present(&self, machine: &Machine) -> bool {
        machine.find(self.program).is_some()
            || self
                .files
                .iter()
                .map(|file| (file.user)(machine))
                .any(|path| {
                    path.exists()
                        || path
                            .parent()
                            .is_some_and(|folder| folder != machine.home && folder.is_dir())
                })
    }

    pub fn has_scope(&self, scope: Scope) -> bool {
        scope == Scope::User || self.files[0].project.is_some()
    }

    /// Returns the key of our server's entry in the first file.
    pub(crate) fn entry_key(&self) -> [String; 2] {
        [self.servers.to_owned(), SERVER.to_owned()]
    }

    /// Says what the settings of `request` permit, in sentences for the user.
    pub(crate) fn permits(&self, request: &Request) -> Vec<String> {
        let options = request.options;
        let mut lines = Vec::new();
        match (self.effects, options.mode.flag()) {
            (Some(effects), _) => lines.extend(approvals(request, effects[options.mode as usize])),
            (None, Some(flag)) => lines.push(format!(
                "{flag} changes nothing here: approve the tools in {} itself.",
                self.title
            )),
            (None, None) => lines.push(format!(
                "No tool is approved in advance: {} decides when to ask.",
                self.title
            )),
        }
        if options.read_only {
            lines.push("Tools that write or run commands are not offered.".into());
        }
        if options.scope == Scope::Project {
            lines.extend(self.project_hint.map(str::to_owned));
        }
        lines
    }
}

fn approvals(request: &Request, effect: &str) -> Vec<String> {
    let offers_writers = !request.options.read_only;
    let mut lines = Vec::new();
    let approved = Vec::from_iter(request.approved().map(|tool| tool.name)).join(", ");
    if !approved.is_empty() {
        let later = if offers_writers && request.approves_server() {
            ", and tools that you add later"
        } else {
            ""
        };
        lines.push(format!("Runs without asking: {approved}{later}."));
    }
    let names = request.offered().map(|tool| tool.name);
    let denied = Vec::from_iter(names.filter(|name| request.rules.has_denial(name))).join(", ");
    if !denied.is_empty() {
        lines.push(format!(
            "A deny rule of yours matches {denied}, so your rules alone decide on that."
        ));
    }
    if offers_writers || request.includes(Mode::PreferMcp) {
        lines.push(effect.to_owned());
    }
    if offers_writers && request.includes(Mode::PreferMcp) {
        lines.push(
            "Edits and commands are confined by mcp-cli's sandbox, not by the agent's.".into(),
        );
    }
    lines
}

impl ConfigFile {
    pub fn path(&self, machine: &Machine, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::User => Some((self.user)(machine)),
            Scope::Project => self.project.map(|path| path(machine)),
        }
    }
}
