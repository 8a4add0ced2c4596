//! `mcp-cli read`

use std::process::ExitCode;

use serde_json::json;

use crate::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// From the root: a.rs, a.rs:10-40, a.rs#symbol, '#symbol', a.rs@REV, dir/, '**/*.md', changes: or log:JOB
    #[arg(required = true)]
    targets: Vec<String>,
    /// Keep signatures, and hide bodies
    #[arg(long)]
    fold: bool,
    /// Number the lines
    #[arg(long, short)]
    numbers: bool,
    /// Cut licence headers, data blobs and generated bodies
    #[arg(long)]
    strip_noise: bool,
    /// The budget, in tokens
    #[arg(long)]
    max: Option<usize>,
    /// Leave out this many entries of a list
    #[arg(long)]
    skip: Option<usize>,
}

pub(crate) fn run(
    project: &Project,
    Args {
        targets,
        fold,
        numbers,
        strip_noise,
        max,
        skip,
    }: Args,
) -> anyhow::Result<ExitCode> {
    let arguments = json!({"targets": targets, "fold": fold.then_some(true), "numbers": numbers, "strip_noise": strip_noise, "max": max, "skip": skip});
    project.print_tool("read", arguments)
}
