//! What a subcommand needs of its project: the daemon, and its tools' text.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use client::{Client, Endpoint};
use protocol::methods::daemon::SessionParams;
use protocol::methods::mcp::{Content, ToolReply};
use serde::Serialize;

use crate::{paint, progress};

pub(crate) struct Project {
    named_root: Option<PathBuf>,
}

impl Project {
    pub(crate) fn new(named_root: Option<PathBuf>) -> Self {
        Self { named_root }
    }

    /// Finds the root, the state folder and the socket.
    pub(crate) fn endpoint(&self) -> Result<Endpoint> {
        Ok(Endpoint::find(self.named_root.as_deref())?)
    }

    /// Returns a sandbox under the user's settings, for trying what this machine enforces.
    pub(crate) fn sandbox(&self) -> Result<exec::Sandbox> {
        let config = self.endpoint()?.home.config_file().load()?;
        Ok(exec::Sandbox::default().with_options(config.sandbox.options()))
    }

    /// Finds where the registry keeps this project's tools.
    pub(crate) fn tool_layout(&self) -> Result<registry::Layout> {
        let Endpoint { home, root, .. } = self.endpoint()?;
        Ok(registry::Layout::new(
            home.path(),
            &root,
            &home.trust_file(&root),
        ))
    }

    /// Returns the folder that relative paths start in.
    pub(crate) fn folder(&self) -> Result<PathBuf> {
        match self.named_root {
            Some(_) => Ok(self.endpoint()?.root),
            None => Ok(std::env::current_dir()?),
        }
    }

    /// Calls methods in the command line's session, with our environment.
    pub(crate) fn caller(&self) -> Result<Client> {
        Ok(Client::new(
            self.endpoint()?,
            Self::session_with_environment(),
        ))
    }

    fn session_with_environment() -> SessionParams {
        SessionParams {
            env: Some(client::environment()),
            ..Self::session()
        }
    }

    pub(crate) fn session() -> SessionParams {
        SessionParams {
            id: "command-line".to_owned(),
            command_line: true,
            ..SessionParams::default()
        }
    }

    /// Calls an MCP tool as the bridge would.
    pub(crate) fn tool(&self, name: &str, arguments: impl Serialize) -> Result<ToolReply> {
        let endpoint = self.endpoint()?;
        let _bar =
            protocol::tools::only_reads(name).then(|| progress::while_indexing(endpoint.clone()));
        Ok(mcp_bridge::call_once(
            endpoint,
            self.named_root.is_some(),
            Self::session_with_environment(),
            name,
            serde_json::from_value(serde_json::to_value(arguments)?)?,
        )?)
    }

    /// Prints what an agent would get, coloured on a terminal. A failure goes to stderr.
    pub(crate) fn print_tool(&self, name: &str, arguments: impl Serialize) -> Result<ExitCode> {
        print_reply(&self.tool(name, arguments)?)
    }
}

pub(crate) fn print_reply(reply: &ToolReply) -> Result<ExitCode> {
    // File text is passed on as it is, escape codes included, so `anstream` only decides on colour.
    let is_coloured =
        anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let spans = if is_coloured {
        &reply.details.spans[..]
    } else {
        &[]
    };
    let mut offset = 0;
    for content in &reply.content {
        let Content::Text { text } = content else {
            continue;
        };
        let lines = text.strip_suffix('\n').unwrap_or(text);
        match reply.is_error {
            true => anstream::eprintln!("{}", paint::error(lines)),
            false => writeln!(std::io::stdout(), "{}", paint::spans(lines, offset, spans))?,
        }
        offset += text.len();
    }
    Ok(if reply.is_error {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
