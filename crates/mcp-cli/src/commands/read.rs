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
    /// Add the definitions that the targets use
    #[arg(long)]
    callees: bool,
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

pub(crate) fn run(project: &Project, args: Args) -> anyhow::Result<ExitCode> {
    let arguments = json!({
        "targets": args.targets, "fold": args.fold.then_some(true), "callees": args.callees,
        "numbers": args.numbers, "strip_noise": args.strip_noise, "max": args.max, "skip": args.skip,
    });
    project.print_tool("read", arguments)
}
