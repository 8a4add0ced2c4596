//! The six MCP tools: targets in, text within a budget out.
