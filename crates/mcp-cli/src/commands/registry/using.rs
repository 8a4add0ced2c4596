//! `mcp-cli tool list`, `call`, `log` and `schema`

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::methods::Empty;
use protocol::methods::registry::{
    CallParams, EntryKind, Format, Origin, ReadParams, RegistryCall, RegistryList, RegistryRead,
    RegistrySchema, RegistryServer, SchemaParams, ServerParams, Tool,
};
use registry::printable;

use crate::Project;

#[derive(clap::Args)]
pub(crate) struct ListArgs {
    /// Show this tool alone, with the tools of the MCP server that it wraps
    name: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Target {
    tool: String,
    endpoint: String,
}

#[derive(clap::Args)]
pub(crate) struct CallArgs {
    #[command(flatten)]
    target: Target,
    /// `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    input: Option<OsString>,
}

#[derive(clap::Args)]
pub(crate) struct SchemaArgs {
    /// [default: every tool]
    tool: Option<String>,
    #[arg(long, value_enum, default_value = "mcp")]
    format: View,
    /// Where the tools are mounted, for --format manifest
    #[arg(long, value_name = "DIR")]
    mount: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// Tool definitions for Anthropic's API
    Anthropic,
    /// MCP tool definitions
    Mcp,
    /// One Anthropic definition for each folder
    Unified,
    /// A system prompt that lists the mounted files
    Manifest,
    /// Each tool's how_to.md
    HowTo,
    /// Each tool's schema.json
    Json,
    /// The JSON Schema of folder.yaml itself, for editors
    Editor,
}

pub(super) fn list(project: &Project, ListArgs { name }: ListArgs) -> Result<ExitCode> {
    let daemon = project.caller()?;
    let mut listed = daemon.call::<RegistryList>(&Empty {})?;
    if let Some(name) = &name {
        listed.tools.retain(|tool| tool.name == *name);
        listed.errors.retain(|error| error.tool == *name);
        match (&listed.tools[..], &listed.errors[..]) {
            ([], []) => bail!("no tool is named `{name}`; `mcp-cli tool list` shows them all"),
            ([], [error, ..]) => bail!("{}", printable(&error.message)),
            _ => {}
        }
    } else if listed.tools.is_empty() {
        println!(
            "No tools. `mcp-cli tool new NAME` creates one, and `mcp-cli tool install SOURCE` adds one."
        );
    }
    for (index, tool) in listed.tools.iter().enumerate() {
        let mut out = io::stdout();
        write!(
            out,
            "{}{}",
            if index == 0 { "" } else { "\n" },
            section(tool)
        )?;
        let Some(server) = tool.server.as_deref().map(printable) else {
            continue;
        };
        if name.is_none() {
            let name = printable(&tool.name);
            writeln!(
                out,
                "  `mcp-cli tool list {name}` starts the server {server}, and lists its tools"
            )?;
            continue;
        }
        let reply = daemon.call::<RegistryServer>(&ServerParams {
            tool: tool.name.clone(),
        })?;
        writeln!(
            out,
            "\nThe server {server} has {} tool(s), for `livefolders mcp call`:",
            reply.tools.len()
        )?;
        for line in registry::describe_server_tools(&reply.tools).lines() {
            writeln!(out, "  {}", printable(line))?;
        }
    }
    for error in listed.errors {
        eprintln!("error: {}", printable(&error.message));
    }
    Ok(ExitCode::SUCCESS)
}

fn section(tool: &Tool) -> String {
    let described = |name: &str, description: &str| match description.trim().lines().next() {
        Some(line) => format!("{name} — {line}"),
        None => name.to_owned(),
    };
    let origin = match (&tool.source, &tool.commit) {
        (Some(source), Some(commit)) => format!("from {source} at commit {commit}"),
        (Some(source), None) => format!("from {source}"),
        _ if tool.origin == Origin::Project => format!("in this project's {}", tool.path),
        _ => format!("in {}", tool.path),
    };
    let mut lines = vec![
        described(&tool.name, &tool.description),
        format!("  {origin}"),
    ];
    lines.extend(tool.grants.iter().map(|grant| format!("  may {grant}")));
    lines.extend(tool.endpoints.iter().map(|endpoint| {
        let usage = match endpoint.kind {
            EntryKind::WriteInvoke => " INPUT",
            EntryKind::Passthrough => " [CONTENT]",
            _ => "",
        };
        described(
            &format!("  - {}{usage}", endpoint.name),
            &endpoint.description,
        )
    }));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

pub(super) fn call(project: &Project, CallArgs { target, input }: CallArgs) -> Result<ExitCode> {
    let mut input = input.map(OsString::into_vec);
    if let Some(bytes) = input.as_mut().filter(|bytes| *bytes == b"-") {
        bytes.clear();
        // A frame cannot hold even this much, so the call is refused, not cut.
        io::stdin()
            .take(protocol::frame::MAX_BYTES as u64)
            .read_to_end(bytes)?;
    }
    let params = CallParams {
        tool: target.tool,
        endpoint: target.endpoint,
        input: input.map(|bytes| BASE64_STANDARD.encode(bytes).into()),
        base64: true,
    };
    let reply = project.caller()?.call::<RegistryCall>(&params)?;
    let output = BASE64_STANDARD.decode(reply.output)?;
    if !reply.ok {
        eprintln!("{}", String::from_utf8_lossy(&output));
        return Ok(ExitCode::FAILURE);
    }
    io::stdout().write_all(&output)?;
    if reply.truncated {
        bail!(
            "the call succeeded, but its output was cut at {} bytes; have the handler write a file",
            output.len()
        );
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn log(project: &Project, Target { tool, endpoint }: Target) -> Result<ExitCode> {
    let params = ReadParams {
        path: format!("tools/{tool}/{endpoint}.log"),
        ..ReadParams::default()
    };
    let log = BASE64_STANDARD.decode(project.caller()?.call::<RegistryRead>(&params)?.data)?;
    if log.is_empty() {
        eprintln!("{tool} {endpoint} has not run since the daemon started.");
    }
    io::stdout().write_all(&log)?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn schema(project: &Project, args: SchemaArgs) -> Result<ExitCode> {
    let format = match args.format {
        View::Anthropic => Format::Anthropic,
        View::Mcp => Format::Mcp,
        View::Unified => Format::Unified,
        View::Manifest => Format::Manifest,
        View::HowTo => Format::HowTo,
        View::Json => Format::Json,
        View::Editor => {
            io::stdout().write_all(registry::manifest::json_schema().as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    let view = project.caller()?.call::<RegistrySchema>(&SchemaParams {
        format,
        tool: args.tool,
        mount: args.mount,
    })?;
    writeln!(io::stdout(), "{}", view.text.trim_end())?;
    Ok(ExitCode::SUCCESS)
}
