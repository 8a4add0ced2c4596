//! `mcp-cli code`

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use protocol::methods::code::{CodeDependencies, DependenciesParams, DependenciesReply, Edge};
use serde_json::json;

use crate::Project;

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
    let graph = project
        .connect()?
        .call::<CodeDependencies>(&DependenciesParams {
            path,
            reverse: op == Op::Rdeps,
            depth,
        })?;
    ensure!(
        !graph.truncated,
        "the graph is too large to draw. Name a smaller folder, or lower --depth"
    );
    let lines = match format {
        Format::Dot => dot(&graph),
        Format::Mermaid => mermaid(&graph),
    };
    writeln!(std::io::stdout(), "{}", lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn is_in_cycle(graph: &DependenciesReply, edge: &Edge) -> bool {
    let mut steps = graph
        .cycles
        .iter()
        .flat_map(|cycle| cycle.iter().zip(cycle.iter().cycle().skip(1)));
    steps.any(|step| step == (&edge.from, &edge.to))
}

fn dot(graph: &DependenciesReply) -> Vec<String> {
    let quoted = |path: &str| format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""));
    let edges = graph.edges.iter().map(|edge| {
        let style = if is_in_cycle(graph, edge) {
            " [color=red]"
        } else {
            ""
        };
        format!("  {} -> {}{style};", quoted(&edge.from), quoted(&edge.to))
    });
    let head = ["digraph imports {", "  rankdir=LR;", "  node [shape=box];"];
    head.map(String::from)
        .into_iter()
        .chain(edges)
        .chain(["}".to_owned()])
        .collect()
}

fn mermaid(graph: &DependenciesReply) -> Vec<String> {
    let files: BTreeSet<_> = graph
        .edges
        .iter()
        .flat_map(|edge| [&edge.from, &edge.to])
        .collect();
    let ids: BTreeMap<_, _> = files.into_iter().zip(0_usize..).collect();
    let escaped = |c: char| {
        if "#\"<>&`".contains(c) {
            format!("#{};", u32::from(c))
        } else {
            c.to_string()
        }
    };
    let nodes = ids.iter().map(|(path, id)| {
        format!(
            "  n{id}[\"{}\"]",
            path.chars().map(escaped).collect::<String>()
        )
    });
    let edges = graph.edges.iter().map(|edge| {
        let arrow = if is_in_cycle(graph, edge) {
            "==>"
        } else {
            "-->"
        };
        format!("  n{} {arrow} n{}", ids[&edge.from], ids[&edge.to])
    });
    std::iter::once("flowchart LR".to_owned())
        .chain(nodes)
        .chain(edges)
        .collect()
}
