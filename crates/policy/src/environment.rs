//! The part of a caller's environment that its commands may have.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// The agents' own credentials, which they hand to every MCP server.
const AGENT_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_AWS_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "CURSOR_API_KEY",
    "GEMINI_API_KEY",
    "OPENAI_API_KEY",
];

/// A caller's variables, without the agents' credentials. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Environment(Arc<BTreeMap<String, String>>);

impl Environment {
    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.0
    }

    /// Returns the path in a variable, unless that is unset or empty.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0
            .get(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    }

    /// Returns the caller's home folder, or else the daemon's.
    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(std::env::home_dir)
    }

    /// Returns the folder of the user's own Claude Code settings.
    pub fn claude_folder(&self) -> Option<PathBuf> {
        self.path("CLAUDE_CONFIG_DIR")
            .or_else(|| Some(self.home()?.join(".claude")))
    }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        let is_allowed = |(name, _): &(String, String)| !AGENT_KEYS.contains(&name.as_str());
        Self(Arc::new(variables.into_iter().filter(is_allowed).collect()))
    }
}
