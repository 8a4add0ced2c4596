//! MCP on stdio, forwarded to a daemon.
