//! What the user asked to install, and what that permits.

use std::fmt;

use protocol::tools::Tool;

use crate::SERVER;
use crate::tool_rules::{Action, ToolRules};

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

/// How far our tools take the place of the agent's own. Each mode includes the one before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// Only the tools that read are approved.
    #[default]
    Plain,
    /// Every tool is approved, and the agent's closest rivals to ours are off.
    PreferMcp,
    /// Every tool of the agent's that ours replace is off.
    OnlyMcp,
}

impl Mode {
    /// Returns the flag of `mcp-cli install` that asks for this mode.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::PreferMcp => Some("--prefer-mcp"),
            Self::OnlyMcp => Some("--only-mcp"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub scope: Scope,
    pub mode: Mode,
    /// Whether to offer only the tools that read.
    pub read_only: bool,
}

/// What the settings of one file are made from.
pub(crate) struct Request<'a> {
    /// The key above the agent's list of MCP servers.
    pub servers: &'a str,
    pub command: &'a str,
    pub options: Options,
    /// The user's own rules, which no setting may override.
    pub rules: ToolRules,
}

impl<'a> Request<'a> {
    /// Makes a request for recognising what an install with `options` wrote, but for its command.
    /// A user whose rules ask about every tool gets the most settings.
    pub fn widest(servers: &'a str, options: Options) -> Self {
        let rules = ToolRules {
            prefix: "",
            rules: vec![("*".to_owned(), Action::Ask)],
        };
        Self {
            servers,
            command: "",
            options,
            rules,
        }
    }

    pub fn includes(&self, mode: Mode) -> bool {
        self.options.mode >= mode
    }

    /// Returns the dotted key of a field of our server's entry.
    pub fn key(&self, field: &str) -> String {
        format!("{}.{SERVER}.{field}", self.servers)
    }

    pub fn flags(&self) -> impl Iterator<Item = &'a str> {
        self.options.read_only.then_some("--read-only").into_iter()
    }

    pub fn offered(&self) -> impl Iterator<Item = &'a Tool> {
        protocol::tools::all()
            .iter()
            .filter(|tool| tool.is_read_only() || !self.options.read_only)
    }

    /// Lists the offered tools that no denial of the user's matches.
    pub fn undenied(&self) -> impl Iterator<Item = &'a Tool> {
        self.offered()
            .filter(|tool| !self.rules.has_denial(tool.name))
    }

    pub fn approved(&self) -> impl Iterator<Item = &'a Tool> {
        self.undenied()
            .filter(|tool| tool.is_read_only() || self.includes(Mode::PreferMcp))
    }

    /// Whether to approve the whole server, and so the tools that the user adds later.
    pub fn approves_server(&self) -> bool {
        self.includes(Mode::PreferMcp) && !self.rules.has_any_denial()
    }
}
