//! Keeps each tool's wrapped MCP server running between calls.
//!
//! A server starts at the first call that needs it. It is replaced when it has
//! exited, or when its command, secrets or grants have changed.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use exec::{Child, Level, Sandbox, Stdio};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::CallContext;
use super::confine::Confinement;
use crate::catalog::Tool;
use crate::error::Result;
use crate::grants::ToolGrants;
use crate::layout::Layout;
use crate::manifest::{Resources, Server};
use crate::wrapped::command::expand;
use crate::wrapped::relay::Relay;
use crate::wrapped::server::Connection;

/// How to start one tool's server.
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
    variables: BTreeMap<String, String>,
    /// Changes when the tool is updated.
    folder_inode: Option<u64>,
}

impl Launch {
    pub(super) fn new(
        layout: &Layout,
        tool: &Tool,
        server: &Server,
        context: CallContext,
    ) -> Result<Self> {
        let confinement = Confinement::of_server(layout, tool, &server.command, context)?;
        let variables = confinement.declared.clone();
        let args = server
            .args
            .iter()
            .map(|argument| expand(argument, |name| variables.get(name).map(String::as_str)));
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
                folder_inode: tool.dir.metadata().ok().map(|metadata| metadata.ino()),
            },
        })
    }

    fn start(&self) -> io::Result<RunningServer> {
        let temporary = self
            .confinement
            .temporary_folder()
            .map_err(io::Error::other)?;
        let command = self
            .confinement
            .clone()
            .command(&self.program)
            .args(&self.args)
            .env("TMPDIR", temporary.path());
        let command = command
            .stdin(Stdio::Piped)
            .stdout(Stdio::Piped)
            .stderr(Stdio::Piped);
        let mut process = self.sandbox.spawn(command).map_err(io::Error::other)?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (
            process.stdin.take(),
            process.stdout.take(),
            process.stderr.take(),
        ) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let connection = Connection::open(stdin, stdout, stderr)?;
        Ok(RunningServer {
            identity: self.identity.clone(),
            connection,
            _process: process,
            _temporary: temporary,
        })
    }
}

/// Ends when the last call that uses it has.
struct RunningServer {
    identity: Identity,
    connection: Connection,
    _process: Child,
    _temporary: TempDir,
}

#[derive(Default)]
pub(super) struct ServerPool {
    /// By the tool's folder.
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
        Relay::start(timeout, move |request| {
            if request.server != launch.name {
                return Err(format!(
                    "this tool can call only its own server, `{}`, not `{}`",
                    launch.name, request.server
                ));
            }
            let server = servers
                .get(&launch)
                .map_err(|error| format!("cannot start the MCP server: {error}"))?;
            server
                .connection
                .call(&request.tool, request.args, deadline)
        })
    }

    pub(super) fn retain_tools(&self, tools: &[Arc<Tool>]) {
        self.running.lock().retain(|dir, server| {
            tools
                .iter()
                .any(|tool| tool.dir == *dir && tool.grants == server.identity.grants)
        });
    }

    fn get(&self, launch: &Launch) -> io::Result<Arc<RunningServer>> {
        let mut running = self.running.lock();
        let current = running.remove(&launch.dir);
        let server = match current
            .filter(|it| it.identity == launch.identity && !it.connection.has_ended())
        {
            Some(server) => server,
            None => Arc::new(launch.start()?),
        };
        running.insert(launch.dir.clone(), Arc::clone(&server));
        Ok(server)
    }
}
