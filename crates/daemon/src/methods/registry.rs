//! The `registry` methods.

use crate::dispatch::Methods;

pub(super) fn register(_methods: &mut Methods) {}

pub(crate) struct Engine;

impl Engine {
    /// `on_change` tells open bridges that the tool list changed.
    pub(crate) fn open(
        _workspace: &tools::Workspace,
        _on_change: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self
    }
}

impl tools::Service for Engine {}

/// The MCP definitions of the registry's tools, for this session's tool set.
pub(super) fn definitions(_context: &crate::dispatch::Context) -> Vec<serde_json::Value> {
    Vec::new()
}

/// `None` if the registry has no tool of that name.
pub(super) fn call_tool(
    _context: &crate::dispatch::Context,
    _name: &str,
    _arguments: serde_json::Map<String, serde_json::Value>,
) -> Option<tools::Result<protocol::methods::mcp::ToolReply>> {
    None
}
