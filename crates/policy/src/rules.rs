//! The settings that a policy is made from. Every path in them is absolute.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{ClaudeRules, Grants};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// `$MCP_CLI_HOME`, which no caller or command may see.
    pub state_dir: Option<PathBuf>,
    /// The file whose presence means that the user trusts this project.
    pub trust_file: Option<PathBuf>,
    /// The folders outside the root that may be read.
    pub read_roots: Vec<PathBuf>,
    /// The patterns that the user added to the deny list.
    pub deny: Vec<String>,
    /// The patterns that the user took off the deny list.
    pub allow: Vec<String>,
    /// The rules in the root's `.claude/settings*.json`, which bind every caller.
    pub project_settings: Vec<ClaudeRules>,
    pub grants: Grants,
    pub sandbox: SandboxOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SandboxOptions {
    pub mode: SandboxMode,
    /// False makes the sandbox work as it does on a system that forbids user namespaces.
    pub namespaces: bool,
}

impl Default for SandboxOptions {
    fn default() -> Self {
        Self {
            mode: SandboxMode::Strict,
            namespaces: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxMode {
    /// Commands are refused on a machine that cannot confine them.
    Strict,
    /// Commands run unconfined on such a machine.
    Warn,
    /// Commands run unconfined on every machine.
    Disabled,
}
