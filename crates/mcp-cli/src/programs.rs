//! The flags of the daemon and the bridge. They live here so that man pages can be made from them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use protocol::methods::mcp::ToolSet;

/// Serves one project to mcp-cli's clients. They start it themselves.
#[derive(Parser)]
#[command(name = "mcp-cli-daemon", version, args_override_self = true)]
pub struct DaemonArgs {
    /// The project [default: the top of this git worktree, else this folder]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Listen here instead of at the root's usual socket
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
    /// Exit after this long without a request or a job; 0 is never
    #[arg(long, value_name = "SECS", default_value_t = 1800)]
    pub idle_timeout: u64,
    #[arg(long, hide = true)]
    pub detach: bool,
}

/// An MCP server on stdio that forwards to the project's daemon, and starts it when needed.
#[derive(Parser)]
#[command(name = "mcp-cli-bridge", version)]
pub struct BridgeArgs {
    /// Stay in this project, and start relative paths there [default: follow the agent]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Use this socket instead of the root's usual one
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
    /// Pass this to a daemon that the bridge starts; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub daemon_arg: Vec<OsString>,
    /// No edit, no run and no registry tools
    #[arg(long)]
    pub read_only: bool,
    /// Which tools to list
    #[arg(long, value_enum, default_value = "agent")]
    pub tools: ToolSet,
    /// Answer one PreToolUse event of Claude Code and exit; `mcp-cli install` sets this up
    #[arg(long, exclusive = true)]
    pub claude_hook: bool,
}
