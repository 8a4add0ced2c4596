//! What the user asked to install, and what that permits.

use std::fmt;

use protocol::tools::Tool;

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
    /// Whether to approve every tool, and turn off the agent's own that ours replace.
    pub prefer_mcp: bool,
    /// Whether to offer only the tools that read.
    pub read_only: bool,
}

/// What the settings of one file are made from.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The key above the agent's list of MCP servers.
    pub servers: &'a str,
    pub command: &'a str,
    pub options: Options,
}

impl<'a> Request<'a> {
    /// Returns the dotted key of a field of our server's entry.
    pub fn key(&self, field: &str) -> String {
        format!("{}.{SERVER}.{field}", self.servers)
    }

    pub fn entry_key(&self) -> [String; 2] {
        [self.servers.to_owned(), SERVER.to_owned()]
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
}
