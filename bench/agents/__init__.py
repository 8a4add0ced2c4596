"""Runs real coding agents on checked tasks, with their own tools and with mcp-cli."""
