//! `mcp-cli code`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use protocol::methods::code::{CodeDependencies, DependenciesParams};
use serde_json::json;

use crate::{Project, graph};

#[derive(clap::Args)]
pub(crate) struct Args {
    op: Op,
    /// For refs, #name or FILE#name; otherwise a file or folder, from the root
    target: Option<String>,
    /// How many imports away deps and rdeps go [default: 1]
    #[arg(long)]
    depth: Option<usize>,
    /// Draw deps or rdeps as a graph
    #[arg(long)]
    format: Option<Format>,
    /// The budget, in tokens
    #[arg(long)]
    max: Option<usize>,
    /// Leave out this many lines of the list
    #[arg(long)]
    skip: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Op {
    /// The uses of a symbol
    Refs,
    /// What a file imports
    Deps,
    /// What imports a file
    Rdeps,
    /// The errors in a file, or in the changed files
    Diagnostics,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For Graphviz
    #[value(alias = "graphviz")]
    Dot,
    Mermaid,
}

pub(crate) fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let Args {
        op,
        target,
        depth,
        format,
        max,
        skip,
    } = args;
    let Some(format) = format else {
        let op = op
            .to_possible_value()
            .map(|value| value.get_name().to_owned());
        return project.print_tool(
            "code",
            json!({ "op": op, "target": target, "depth": depth, "max": max, "skip": skip }),
        );
    };
    ensure!(
        matches!(op, Op::Deps | Op::Rdeps),
        "--format draws imports, so it goes with deps or rdeps"
    );
    let path = target.context("name a file or folder to draw, or . for the whole project")?;
    let imports = project
        .caller()?
        .call::<CodeDependencies>(&DependenciesParams {
            path: path.into(),
            reverse: op == Op::Rdeps,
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
    Ok(ExitCode::SUCCESS)
}
