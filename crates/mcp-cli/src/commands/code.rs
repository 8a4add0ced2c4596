//! `mcp-cli code`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use protocol::methods::code::{CodeDependencies, DependenciesParams};
use protocol::tools::{CodeArguments, CodeOp};

use crate::graph;
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    tool: CodeArguments,
    /// Draw deps or rdeps as a graph
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For Graphviz
    Dot,
    Mermaid,
}

pub(crate) fn run(project: &Project, Args { tool, format }: Args) -> Result<ExitCode> {
    let Some(format) = format else {
        return project.print_tool("code", tool);
    };
    let CodeArguments {
        op, target, depth, ..
    } = tool;
    ensure!(
        matches!(op, CodeOp::Deps | CodeOp::Rdeps),
        "--format draws imports, so it goes with deps or rdeps"
    );
    let path = target.context("name a file or folder to draw, or . for the whole project")?;
    let path =
        vfs::RelPath::from_path(&project.folder()?.join(vfs::RelPath::parse(&path).as_path()))
            .to_string()
            .into();
    let imports = project
        .caller()?
        .call::<CodeDependencies>(&DependenciesParams {
            path,
            reverse: op == CodeOp::Rdeps,
            depth,
        })?;
    ensure!(
        !imports.truncated,
        "the graph is too large to draw. Name a smaller folder, or lower --depth"
    );
    let lines = match format {
        Format::Dot => graph::dot(&imports),
        Format::Mermaid => graph::mermaid(&imports),
    };
    writeln!(std::io::stdout(), "{}", lines.join("\n"))?;
    if !imports.omitted.is_empty() {
        eprintln!(
            "note: the graph may lack edges and cycles. Without --format, the reply says why"
        );
    }
    Ok(ExitCode::SUCCESS)
}
