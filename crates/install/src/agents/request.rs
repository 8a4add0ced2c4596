//! What the user asked to install, and what that permits.

use std::fmt;

use protocol::tools::Tool;

use super::Agent;
use crate::SERVER;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// Every project of this user.
    #[default]
    User,
    /// One project, in files that its team may share.
    Project,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::User => "user",
            Self::Project => "project",
        })
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub scope: Scope,
    /// Approve every tool, and turn off the agent's own that ours replace.
    pub prefer_mcp: bool,
    /// Offer only the tools that read.
    pub read_only: bool,
}

/// What the settings of one file are made from.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub agent: &'a Agent,
    pub command: &'a str,
    pub options: Options,
}

impl<'a> Request<'a> {
    /// The dotted key of a field of our server's entry.
    pub fn key(&self, field: &str) -> String {
        format!("{}.{SERVER}.{field}", self.agent.servers)
    }

    pub fn flags(&self) -> impl Iterator<Item = &'a str> {
        self.options.read_only.then_some("--read-only").into_iter()
    }

    pub fn offered(&self) -> impl Iterator<Item = &'a Tool> {
        protocol::tools::all()
            .iter()
            .filter(|tool| tool.is_read_only() || !self.options.read_only)
    }

    pub fn approved(&self) -> impl Iterator<Item = &'a str> {
        self.offered()
            .filter(|tool| tool.is_read_only() || self.options.prefer_mcp)
            .map(|tool| tool.name)
    }

    /// What these settings permit, in sentences for the user.
    pub fn permits(&self) -> Vec<String> {
        let Self { agent, options, .. } = self;
        let approved = self.approved().collect::<Vec<_>>().join(", ");
        let mut lines = Vec::new();
        match (options.prefer_mcp, agent.preferred, agent.plain) {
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
                agent.title
            )),
            (false, _, None) => lines.push(format!(
                "No tool is approved in advance: {} decides when to ask.",
                agent.title
            )),
        }
        if options.read_only {
            lines.push("Tools that write or run commands are not offered.".into());
        }
        if options.scope == Scope::Project {
            lines.extend(agent.project_hint.map(str::to_owned));
        }
        lines
    }
}
