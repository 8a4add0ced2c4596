//! `mcp-cli tool` and `mcp-cli trust`
//!
//! What grants power (installing, trusting) is done here, by the user's own
//! process. The daemon has no method for it.

mod ask;
mod manage;
mod trust;
mod using;

use std::process::ExitCode;

use anyhow::Result;
use protocol::methods::daemon::Status;
use registry::Origin;
use registry::doctor::{Finding, Verdict};

use crate::Project;
use crate::check::Check;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create, install, list and call tools described by a folder.yaml
    #[command(subcommand)]
    Tool(ToolCommand),
    /// Let this project's own tools, git filters and language servers run
    Trust(trust::Args),
}

#[derive(clap::Subcommand)]
pub(crate) enum ToolCommand {
    /// Create a small working tool to edit
    New(manage::NewArgs),
    /// Install a tool from GitHub, a git URL or a folder
    Install(manage::InstallArgs),
    /// Fetch installed tools again, keeping their state and secrets
    Update(manage::UpdateArgs),
    /// Remove a tool
    Remove(manage::RemoveArgs),
    /// List the tools, and the manifests that do not load
    List(using::ListArgs),
    /// Run an endpoint, and print its output
    Call(using::CallArgs),
    /// Print the duration, outcome and stderr of an endpoint's last run
    Log(using::Target),
    /// Print tool definitions or guides
    Schema(using::SchemaArgs),
}

pub(crate) fn run(project: &Project, command: Command) -> Result<ExitCode> {
    match command {
        Command::Trust(args) => trust::run(project, args),
        Command::Tool(ToolCommand::New(args)) => manage::new(&project.tool_layout()?, args),
        Command::Tool(ToolCommand::Install(args)) => manage::install(&project.tool_layout()?, args),
        Command::Tool(ToolCommand::Update(args)) => manage::update(&project.tool_layout()?, args),
        Command::Tool(ToolCommand::Remove(args)) => manage::remove(&project.tool_layout()?, args),
        Command::Tool(ToolCommand::List(args)) => using::list(project, args),
        Command::Tool(ToolCommand::Call(args)) => using::call(project, args),
        Command::Tool(ToolCommand::Log(target)) => using::log(project, target),
        Command::Tool(ToolCommand::Schema(args)) => using::schema(project, args),
    }
}

/// Returns the lines for `status`, without a daemon.
pub(crate) fn summary(project: &Project) -> Vec<String> {
    let Ok(catalog) = project.tool_layout().map(|it| registry::Catalog::load(&it)) else {
        return Vec::new();
    };
    let loaded = catalog.tools.iter().map(|tool| {
        let origin = match tool.origin {
            Origin::User => "your own",
            Origin::Installed(_) => "installed",
            Origin::Project => "this project's",
        };
        let count = tool.manifest.visible().count();
        let plural = if count == 1 { "" } else { "s" };
        format!("{}: {count} endpoint{plural}, {origin}", tool.name)
    });
    let errors = catalog
        .errors
        .iter()
        .map(|it| format!("{}: not loaded: {it}", it.tool));
    let mut lines = Vec::from_iter(loaded.chain(errors).map(|it| registry::printable(&it)));
    if lines.is_empty() {
        lines.push("no tools; `mcp-cli tool new NAME` creates one".into());
    }
    lines
}

/// Checks the manifests, programs and secrets for `doctor`, without a daemon.
pub(crate) fn checks(project: &Project, _status: Option<&Status>) -> Vec<Check> {
    let as_check = |finding: Finding| {
        let name = registry::printable(&finding.subject);
        let detail = registry::printable(&finding.detail);
        match finding.verdict {
            Verdict::Ok => Check::ok(name, detail),
            Verdict::Warn => Check::warn(name, detail),
            Verdict::Fail => Check::fail(name, detail),
        }
    };
    let env = client::environment().into_iter().collect();
    let findings = project
        .tool_layout()
        .map(|layout| registry::doctor::check(&layout, &env));
    findings.into_iter().flatten().map(as_check).collect()
}
