//! What is known of one agent and its configuration files.

use std::path::PathBuf;

use super::request::{Options, Request, Scope};
use crate::Machine;
use crate::document::Document;
use crate::setting::Setting;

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
    /// What a plain install approves; `None` if it approves nothing.
    pub(crate) plain: Option<&'static str>,
    /// What else `--prefer-mcp` does; `None` if the files have no such settings.
    pub(crate) preferred: Option<&'static str>,
    /// What the user must still do for a project's file to take effect.
    pub(crate) project_hint: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct ConfigFile {
    pub user: fn(&Machine) -> PathBuf,
    pub project: Option<fn(&Machine) -> PathBuf>,
    pub settings: fn(&Request) -> Vec<Setting>,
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
        scope == Scope::User || self.files.iter().all(|file| file.project.is_some())
    }

    /// Says what the settings of `request` permit, in sentences for the user.
    pub(crate) fn permits(&self, request: &Request) -> Vec<String> {
        let options = request.options;
        let approved = request.approved().collect::<Vec<_>>().join(", ");
        let mut lines = Vec::new();
        match (options.prefer_mcp, self.preferred, self.plain) {
            (true, Some(effect), _) if options.read_only => {
                lines.push(format!("Runs without asking: {approved}. {effect}"))
            }
            (true, Some(effect), _) => {
                lines.push(format!(
                    "Runs without asking: {approved}, and tools that you add later. {effect}"
                ));
                lines.push("Edits and commands are confined by mcp-cli's sandbox and deny list, not by the agent's.".into());
            }
            (_, _, Some(_)) if options.read_only => {
                lines.push(format!("Runs without asking: {approved}."))
            }
            (_, _, Some(rest)) => lines.push(format!("Runs without asking: {approved}. {rest}")),
            (true, None, None) => lines.push(format!(
                "--prefer-mcp changes nothing here: approve the tools in {} itself.",
                self.title
            )),
            (false, _, None) => lines.push(format!(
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

impl ConfigFile {
    pub fn path(&self, machine: &Machine, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::User => Some((self.user)(machine)),
            Scope::Project => self.project.map(|path| path(machine)),
        }
    }

    /// Returns this file's settings for `request`, but with other flags.
    pub fn variant(&self, request: &Request, prefer_mcp: bool, read_only: bool) -> Vec<Setting> {
        let options = Options {
            prefer_mcp,
            read_only,
            ..request.options
        };
        (self.settings)(&Request {
            options,
            ..*request
        })
    }

    /// Returns what `document` holds of all that `--prefer-mcp` adds, if it holds the approvals.
    /// An earlier release may have added less.
    pub fn preference_in(&self, request: &Request, document: &dyn Document) -> Vec<Setting> {
        let plain = self.variant(request, false, true);
        let mut added = self.variant(request, true, true);
        added.retain(|setting| !plain.contains(setting));
        let (held, lacking): (Vec<_>, Vec<_>) =
            added.into_iter().partition(|it| it.holds(document));
        if lacking.iter().any(Setting::names_server) {
            Vec::new()
        } else {
            held
        }
    }
}
