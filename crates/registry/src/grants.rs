//! What a tool may reach beyond its own folder, its state and the project.
//!
//! Invariant: the paths here have their links followed, and they are the ones
//! shown to the user, stored at `trust` and given to the sandbox. So a link
//! that is pointed elsewhere later counts as a new request. The exception is a
//! path that starts with [`PROJECT`], in which no link is ever followed.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use policy::HostRule;
use serde::{Deserialize, Serialize};

use crate::disk::resolve;
use crate::error::ManifestError;
use crate::layout::Layout;
use crate::manifest::{Manifest, Server};

/// A path that starts with this lies in whichever project the tool is called from.
pub(crate) const PROJECT: &str = "$MCP_CLI_ROOT";

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct ToolGrants {
    pub network: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub hosts: BTreeSet<HostRule>,
    pub read: BTreeSet<PathBuf>,
    pub write: BTreeSet<PathBuf>,
    /// These absolute state files may be read and written.
    pub state_files: BTreeSet<PathBuf>,
    /// This holds the names of the declared variables.
    pub secrets: BTreeSet<String>,
    /// This is the command line of a wrapped MCP server, which gets the network.
    pub server: Option<Vec<String>>,
    /// Whether the server gets only `hosts` instead.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub server_has_hosts_only: bool,
}

impl ToolGrants {
    /// Works out what the manifest in the folder `dir` asks for.
    pub(crate) fn requested_by(
        manifest: &Manifest,
        dir: &Path,
        layout: &Layout,
    ) -> Result<Self, ManifestError> {
        let command_line =
            |mcp: &Server| [std::slice::from_ref(&mcp.command), &mcp.args[..]].concat();
        let (network, hosts) = (manifest.sandbox.network, &manifest.sandbox.hosts);
        let mut grants = Self {
            network,
            hosts: hosts.iter().filter(|_| !network).cloned().collect(),
            server_has_hosts_only: manifest.mcp.is_some() && !network && !hosts.is_empty(),
            secrets: manifest.env.iter().map(|it| it.name.clone()).collect(),
            server: manifest.mcp.as_ref().map(command_line),
            ..Self::default()
        };
        let mut writes: Vec<_> = manifest.sandbox.fs.write.iter().collect();
        let depth = |path: &Path| absolute(path, dir).components().count();
        writes.sort_by_key(|path| (below_project(path).is_none(), depth(path)));
        for declared in writes {
            let path = match below_project(declared) {
                Some(rest) if rest.components().any(|it| it == Component::ParentDir) => {
                    return Err(refused(
                        declared,
                        "may leave the project; write it without `..`",
                    ));
                }
                Some(rest) => Some(Path::new(PROJECT).join(rest).components().collect()),
                None => grants.subtree(declared, dir, layout)?,
            };
            grants.write.extend(path);
        }
        let reads = manifest.sandbox.fs.read.iter();
        for declared in reads.filter(|path| below_project(path).is_none()) {
            let path = grants.subtree(declared, dir, layout)?;
            grants.read.extend(path);
        }
        for endpoint in &manifest.endpoints {
            if let Some(declared) = &endpoint.state_file
                && let Some((folder, name)) = grants.outside_state_file(declared, layout)
            {
                let path = folder.join(name);
                if path.starts_with(&layout.home) || path.starts_with(dir) {
                    let reason = "is out of a handler's reach; use a relative state_file";
                    return Err(refused(declared, reason));
                }
                grants.state_files.insert(path);
            }
        }
        Ok(grants)
    }

    /// Resolves a declared path. It returns `None` for the tool's own folder, which stays
    /// read-only.
    fn subtree(
        &self,
        declared: &Path,
        dir: &Path,
        layout: &Layout,
    ) -> Result<Option<PathBuf>, ManifestError> {
        let named = absolute(declared, dir);
        let path = self
            .writable_ancestor(&named, layout)
            .map_or_else(|| resolve(&named), |(folder, _)| folder);
        let in_project = dir.starts_with(&layout.root) && !dir.starts_with(&layout.home);
        if path.starts_with(dir) {
            Ok(None)
        } else if path.starts_with(&layout.home) {
            let reason = "lies in $MCP_CLI_HOME, which no tool may be granted";
            Err(refused(declared, reason))
        } else if expand_home(declared).is_relative() && !in_project {
            let reason = "leaves the tool's folder; start it with `/`, `~/` or `$MCP_CLI_ROOT/`";
            Err(refused(declared, reason))
        } else {
            Ok(Some(path))
        }
    }

    /// Splits `path` at a folder that handlers may write. Links below that folder are not followed,
    /// because a handler could have planted them.
    fn writable_ancestor(&self, path: &Path, layout: &Layout) -> Option<(PathBuf, PathBuf)> {
        if self.write.is_empty() {
            return None;
        }
        let is_writable = |folder: &Path| {
            let in_project = folder.strip_prefix(&layout.root);
            self.write.contains(folder)
                || in_project.is_ok_and(|rest| self.write.contains(&Path::new(PROJECT).join(rest)))
        };
        let ancestors: Vec<_> = path.ancestors().skip(1).collect();
        ancestors.into_iter().rev().find_map(|ancestor| {
            let (folder, rest) = (resolve(ancestor), path.strip_prefix(ancestor).ok()?);
            let is_below = is_writable(&folder) && !rest.starts_with("..");
            is_below.then(|| (folder, rest.to_owned()))
        })
    }

    /// Splits an absolute state file into a folder that is safe to open and the path below it.
    pub(crate) fn outside_state_file(
        &self,
        declared: &Path,
        layout: &Layout,
    ) -> Option<(PathBuf, PathBuf)> {
        let path = Some(expand_home(declared)).filter(|path| path.is_absolute())?;
        self.writable_ancestor(&path, layout)
            .or_else(|| Some((resolve(path.parent()?), path.file_name()?.into())))
    }

    /// Returns the part of these grants that `granted` does not cover.
    pub fn beyond(&self, granted: &Self) -> Self {
        let uncovered = |asked: &BTreeSet<PathBuf>, held: &BTreeSet<PathBuf>| {
            let is_new = |path: &&PathBuf| !held.iter().any(|folder| path.starts_with(folder));
            asked.iter().filter(is_new).cloned().collect()
        };
        let server_differs = self.server != granted.server
            || granted.server_has_hosts_only && !self.server_has_hosts_only;
        let is_new = |host: &&HostRule| !granted.may_reach(host);
        Self {
            network: self.network && !granted.network,
            hosts: self.hosts.iter().filter(is_new).cloned().collect(),
            server_has_hosts_only: self.server_has_hosts_only && server_differs,
            read: uncovered(&self.read, &granted.read),
            write: uncovered(&self.write, &granted.write),
            state_files: &self.state_files - &granted.state_files,
            secrets: &self.secrets - &granted.secrets,
            server: self.server.clone().filter(|_| server_differs),
        }
    }

    pub(crate) fn may_reach(&self, host: &HostRule) -> bool {
        self.network || self.hosts.iter().any(|rule| rule.covers(host))
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Describes each grant in a phrase that can follow "it may", and is safe to print on a
    /// terminal.
    pub fn describe(&self) -> Vec<String> {
        let mut phrases = Vec::from_iter(self.network.then(|| "use the network".to_owned()));
        phrases.extend(self.hosts.iter().map(|it| format!("connect to {it}")));
        for (verb, paths) in [
            ("read", &self.read),
            ("write", &self.write),
            ("read and write the state file", &self.state_files),
        ] {
            phrases.extend(
                paths
                    .iter()
                    .map(|it| format!("{verb} {}", describe_path(it))),
            );
        }
        phrases.extend(self.secrets.iter().map(|it| format!("see the secret {it}")));
        let network = if self.server_has_hosts_only {
            "the tool's hosts"
        } else {
            "the network"
        };
        phrases.extend(self.server.iter().map(|command| {
            format!(
                "keep the MCP server `{}` running, with {network} and a private cache",
                command.join(" ")
            )
        }));
        phrases.iter().map(|phrase| printable(phrase)).collect()
    }
}

/// Returns the rest of a path that starts with [`PROJECT`].
pub(crate) fn below_project(path: &Path) -> Option<&Path> {
    let rest = path.strip_prefix(PROJECT);
    rest.or_else(|_| path.strip_prefix("${MCP_CLI_ROOT}")).ok()
}

fn describe_path(path: &Path) -> String {
    const PLACE: &str = "in the project that it is called from";
    match below_project(path) {
        Some(rest) if rest.as_os_str().is_empty() => PLACE.into(),
        Some(rest) => format!("{} {PLACE}", rest.display()),
        None => path.display().to_string(),
    }
}

/// Escapes control characters, with which a manifest could redraw a prompt.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn refused(declared: &Path, reason: &str) -> ManifestError {
    ManifestError::new(format!("the path `{}` {reason}", declared.display()))
}

pub(crate) fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

fn absolute(declared: &Path, dir: &Path) -> PathBuf {
    dir.join(expand_home(declared))
}
