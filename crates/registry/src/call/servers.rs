//! Keeps each tool's wrapped MCP server running between calls.
//!
//! A server starts at the first call that needs it. It is replaced when it has
//! exited, or when its command, secrets or grants have changed.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use exec::{Child, Level, Sandbox};
use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;

use super::confine::{CallContext, Confinement, Variables};
use super::hints::refused_hosts;
use crate::error::Result;
use crate::grants::ToolGrants;
use crate::manifest::{Resources, Server};
use crate::tool::Tool;
use crate::wrapped::RelayRequest;
use crate::wrapped::command::expand;
use crate::wrapped::relay::Relay;
use crate::wrapped::schemas::describe_server_tools;
use crate::wrapped::server::Connection;

/// Everything that is needed to start one tool's server.
pub(super) struct Launch {
    name: String,
    dir: PathBuf,
    program: String,
    args: Vec<String>,
    confinement: Confinement,
    sandbox: Sandbox,
    identity: Identity,
}

/// A running server is kept while this stays the same.
#[derive(Clone, PartialEq)]
struct Identity {
    grants: ToolGrants,
    resources: Resources,
    isolation: Level,
    variables: Variables,
    hidden: u64,
    /// The inode changes when the tool is updated.
    folder_inode: Option<u64>,
}

impl Launch {
    pub(super) fn new(tool: &Tool, server: &Server, context: CallContext) -> Result<Self> {
        let confinement = Confinement::of_server(tool, &server.command, context.policy)?;
        let variables = confinement.declared.clone();
        let value_of = |name: &str| variables.get(name).map(String::as_str);
        let args = server.args.iter().map(|it| expand(it, value_of));
        Ok(Self {
            name: server.name.clone(),
            dir: tool.dir.clone(),
            program: server.command.clone(),
            args: args.collect(),
            confinement,
            sandbox: context.sandbox.clone(),
            identity: Identity {
                grants: tool.grants.clone(),
                resources: tool.manifest.sandbox.resources,
                isolation: context.sandbox.isolation().level,
                variables,
                hidden: context.policy.hidden().fingerprint(),
                folder_inode: tool.dir.metadata().ok().map(|metadata| metadata.ino()),
            },
        })
    }

    fn start(&self) -> io::Result<RunningServer> {
        let confinement = &self.confinement;
        let temporary = confinement.temporary_folder().map_err(io::Error::other)?;
        let command = confinement.command(&self.program).args(&self.args);
        let command = command.env("TMPDIR", temporary.path()).piped();
        let mut process = self.sandbox.spawn(command).map_err(io::Error::other)?;
        let stdin = process.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = process.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let connection = Connection::open(stdin, stdout, stderr)?;
        Ok(RunningServer {
            identity: self.identity.clone(),
            connection,
            process,
            _temporary: temporary,
        })
    }
}

/// A running MCP server. Its process is killed when the last reference to it is dropped.
struct RunningServer {
    identity: Identity,
    connection: Connection,
    process: Child,
    _temporary: TempDir,
}

impl RunningServer {
    /// Adds to a failure the hosts that the server has been refused.
    fn explain(&self, message: String) -> String {
        let hints = refused_hosts(&self.identity.grants, &self.process.refusals.list());
        hints.iter().fold(message, |message, hint| {
            format!("{message}\nsandbox: {hint}")
        })
    }
}

#[derive(Default)]
pub(super) struct ServerPool {
    /// The key is the tool's folder.
    running: Mutex<HashMap<PathBuf, Arc<RunningServer>>>,
}

impl ServerPool {
    /// Serves one handler's calls to this server, and to no other.
    pub(super) fn relay(
        self: &Arc<Self>,
        launch: Launch,
        timeout: Duration,
    ) -> io::Result<(Relay, OwnedFd)> {
        let (servers, deadline) = (Arc::clone(self), Instant::now() + timeout);
        Relay::start(timeout, move |request| match request {
            RelayRequest::Call { server, .. }
            | RelayRequest::List {
                server: Some(server),
            } if server != launch.name => Err(format!(
                "this tool can call only its own server, `{}`, not `{server}`",
                launch.name
            )),
            RelayRequest::Call { call, .. } => {
                let server = servers.get(&launch)?;
                let reply = server.connection.call(call, deadline);
                reply.map_err(|message| server.explain(message))
            }
            RelayRequest::List { .. } => {
                Ok(describe_server_tools(&servers.list(&launch, deadline)?))
            }
        })
    }

    pub(super) fn list(&self, launch: &Launch, deadline: Instant) -> Result<Vec<Value>, String> {
        let server = self.get(launch)?;
        server
            .connection
            .list(deadline)
            .map_err(|message| server.explain(message))
    }

    pub(super) fn retain_tools(&self, tools: &[Arc<Tool>]) {
        self.running.lock().retain(|dir, server| {
            let is_its_tool =
                |it: &Arc<Tool>| it.dir == *dir && it.grants == server.identity.grants;
            let kept = tools.iter().any(is_its_tool);
            if !kept {
                let dir = dir.display();
                tracing::info!(
                    "stopping the MCP server of {dir}: its tool was unloaded or changed"
                );
            }
            kept
        });
    }

    fn get(&self, launch: &Launch) -> Result<Arc<RunningServer>, String> {
        let mut running = self.running.lock();
        let current = running.remove(&launch.dir).filter(|old| {
            let reason = if old.connection.has_ended() {
                "it has exited"
            } else if old.identity != launch.identity {
                "its command, secrets, grants or sandbox have changed"
            } else {
                return true;
            };
            let dir = launch.dir.display();
            tracing::info!("restarting the MCP server of {dir}: {reason}");
            false
        });
        let server = current.map_or_else(|| launch.start().map(Arc::new), Ok);
        let server = server.map_err(|error| format!("cannot start the MCP server: {error}"))?;
        running.insert(launch.dir.clone(), Arc::clone(&server));
        Ok(server)
    }
}
