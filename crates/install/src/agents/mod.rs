//! The agents that can be registered with.
//!
//! To support another, add a row to `table` and, if none fits, a function to `settings`.

mod request;
mod settings;
mod table;

use std::path::PathBuf;

pub(crate) use request::Request;
pub use request::{Options, Scope};
pub use table::AGENTS;

use crate::document::Document;
use crate::setting::Setting;
use crate::{Machine, SERVER};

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
    plain: Option<&'static str>,
    /// What else `--prefer-mcp` does; `None` if the files have no such settings.
    preferred: Option<&'static str>,
    /// What the user must still do for a project's file to take effect.
    project_hint: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct ConfigFile {
    user: fn(&Machine) -> PathBuf,
    project: Option<fn(&Machine) -> PathBuf>,
    pub settings: fn(&Request) -> Vec<Setting>,
}

impl Agent {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        AGENTS.iter().find(|agent| agent.id == id)
    }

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

    pub(crate) fn entry_key(&self) -> [String; 2] {
        [self.servers.to_owned(), SERVER.to_owned()]
    }
}

impl ConfigFile {
    pub fn path(&self, machine: &Machine, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::User => Some((self.user)(machine)),
            Scope::Project => self.project.map(|path| path(machine)),
        }
    }

    /// This file's settings for `request`, but with other flags.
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

    /// What `document` holds of all that `--prefer-mcp` adds, if it holds the approvals.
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
