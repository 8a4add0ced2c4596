//! MCP on stdio, forwarded to a daemon.
//!
//! Invariants:
//! - The handshake and the built-in tools' list never wait for a daemon.
//! - The bridge outlives its daemon, and the next call starts another.
//! - Every request gets an answer, even if it is malformed or the daemon hangs.
//! - A call that may write is sent at most once.
//!
//! It links no engine, and keeps no state but which daemon a call belongs to.

mod catalog;
mod claude_flags;
mod consent;
mod daemon;
mod envelope;
mod hook;
mod link;
mod locator;
mod names;
mod roots;
mod router;
mod server;
mod stdio;
mod termination;
mod transport;

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::PathBuf;

use client::Endpoint;
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{Client, ToolReply, ToolSet};
use protocol::{Error, Kind};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use serde_json::{Map, Value};

pub use crate::hook::run_hook;
use crate::locator::Locator;

pub struct Options {
    pub root: Option<PathBuf>,
    pub socket: Option<PathBuf>,
    pub daemon_args: Vec<OsString>,
    pub read_only: bool,
    pub tools: ToolSet,
}

/// Serves until stdin closes.
pub fn run(options: Options) -> io::Result<()> {
    let mut endpoint = Endpoint::find(options.root.as_deref()).map_err(io::Error::other)?;
    // A socket that the user named belongs to one daemon, whatever the client's roots say.
    let is_pinned = options.root.is_some()
        || options.socket.is_some() && worktree::is_too_broad(&endpoint.root);
    let locator = Locator::new(endpoint.root.clone(), is_pinned);
    endpoint.daemon_args = options.daemon_args;
    if let Some(socket) = options.socket {
        endpoint.socket = std::path::absolute(socket)?;
    }
    let session = SessionParams {
        id: format!(
            "bridge-{:016x}",
            RandomState::new().hash_one(std::process::id())
        ),
        read_only: options.read_only,
        tools: options.tools,
        notify: true,
        env: Some(client::environment()),
        ..SessionParams::default()
    };

    let runtime = runtime()?;
    let result = runtime.block_on(async {
        termination::exit_when_asked()?;
        let server = server::Server::start(endpoint, session, locator);
        let transport = transport::Lines::new(stdio::input()?, stdio::output()?);
        match server.serve(transport).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    // A thread may still be waiting for a daemon to start.
    runtime.shutdown_background();
    result
}

/// Makes one tool call, routed and retried as an agent's would be. Paths start at the current
/// folder, or at the root if the user named that.
pub fn call_once(
    endpoint: Endpoint,
    is_root_named: bool,
    session: SessionParams,
    tool: &str,
    arguments: Map<String, Value>,
) -> Result<ToolReply, Error> {
    let runtime = runtime().map_err(|error| Error::new(Kind::Io, error))?;
    // Claude Code marks the commands of its own shell, and its rules bind those too.
    let client = if std::env::var_os("CLAUDECODE").is_some() {
        Client::ClaudeCode
    } else {
        Client::Other
    };
    let caller = Locator::new(endpoint.root.clone(), is_root_named).locate(client, &[], None)?;
    let router = router::Router::new(endpoint, session, Default::default());
    let reply = runtime.block_on(router.call(&caller, tool, arguments));
    // A thread may still be checking on the daemon.
    runtime.shutdown_background();
    reply.map(|(_, reply)| reply)
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}
