//! The part of a caller's environment that its commands may have.

use std::collections::BTreeMap;
use std::sync::Arc;

/// The agents' own credentials, which they hand to every MCP server.
const AGENT_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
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
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        let is_allowed = |(name, _): &(String, String)| !AGENT_KEYS.contains(&name.as_str());
        Self(Arc::new(variables.into_iter().filter(is_allowed).collect()))
    }
}
