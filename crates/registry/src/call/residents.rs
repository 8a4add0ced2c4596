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

use super::Caller;
use super::confine::Confinement;
use crate::catalog::Tool;
use crate::error::Result;
use crate::grants::Grants;
use crate::manifest::{Resources, Server};
use crate::places::Places;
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
    grants: Grants,
    resources: Resources,
    isolation: Level,
    variables: BTreeMap<String, String>,
    /// Changes when the tool is updated.
    folder_inode: Option<u64>,
}

impl Launch {
    pub(super) fn new(
        places: &Places,
        tool: &Tool,
        server: &Server,
        caller: Caller,
    ) -> Result<Self> {
        let confinement = Confinement::of_server(places, tool, &server.command, caller)?;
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
            sandbox: caller.sandbox.clone(),
            identity: Identity {
                grants: tool.grants.clone(),
                resources: tool.manifest.sandbox.resources,
                isolation: caller.sandbox.isolation().level,
                variables,
                folder_inode: tool.dir.metadata().ok().map(|metadata| metadata.ino()),
            },
        })
    }

    fn start(&self) -> io::Result<Resident> {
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
        Ok(Resident {
            identity: self.identity.clone(),
            connection,
            _process: process,
            _temporary: temporary,
        })
    }
}

/// Ends when the last call that uses it has.
struct Resident {
    identity: Identity,
    connection: Connection,
    _process: Child,
    _temporary: TempDir,
}

#[derive(Default)]
pub(super) struct Residents {
    /// By the tool's folder.
    running: Mutex<HashMap<PathBuf, Arc<Resident>>>,
}

impl Residents {
    /// Serves one handler's calls to this server, and to no other.
    pub(super) fn relay(
        self: &Arc<Self>,
        launch: Launch,
        patience: Duration,
    ) -> io::Result<(Relay, OwnedFd)> {
        let (residents, deadline) = (Arc::clone(self), Instant::now() + patience);
        Relay::start(patience, move |request| {
            if request.server != launch.name {
                return Err(format!(
                    "this tool can call only its own server, `{}`, not `{}`",
                    launch.name, request.server
                ));
            }
            let resident = residents
                .get(&launch)
                .map_err(|error| format!("cannot start the MCP server: {error}"))?;
            resident
                .connection
                .call(&request.tool, request.args, deadline)
        })
    }

    pub(super) fn retire_all_but(&self, tools: &[Arc<Tool>]) {
        self.running.lock().retain(|dir, resident| {
            tools
                .iter()
                .any(|tool| tool.dir == *dir && tool.grants == resident.identity.grants)
        });
    }

    fn get(&self, launch: &Launch) -> io::Result<Arc<Resident>> {
        let mut running = self.running.lock();
        let current = running.remove(&launch.dir);
        let resident = match current
            .filter(|it| it.identity == launch.identity && !it.connection.has_ended())
        {
            Some(resident) => resident,
            None => Arc::new(launch.start()?),
        };
        running.insert(launch.dir.clone(), Arc::clone(&resident));
        Ok(resident)
    }
}
