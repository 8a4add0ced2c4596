"""The live trial: any model works turn by turn, with a shell, with mcp-cli, or with both."""
