//! `mcp-cli grep`

use std::process::ExitCode;

use serde_json::json;

use crate::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A regular expression, in ripgrep's syntax
    pattern: String,
    /// A file or folder, from the root; or log:JOB
    path: Option<String>,
    #[arg(long = "path", hide = true, conflicts_with = "path")]
    path_by_flag: Option<String>,
    /// Only files that match; `!` excludes; repeatable
    #[arg(long, short)]
    glob: Vec<String>,
    /// Match without regard to case
    #[arg(long, short)]
    ignore_case: bool,
    /// Take the pattern literally
    #[arg(long, short = 'F')]
    fixed: bool,
    /// Match whole words only
    #[arg(long, short)]
    word: bool,
    /// Let a match span lines
    #[arg(long, short = 'U')]
    multiline: bool,
    /// Lines before and after each hit
    #[arg(long, short = 'C')]
    context: Option<usize>,
    /// Show each hit's whole symbol
    #[arg(long)]
    body: bool,
    /// Add the uses of each symbol that holds a hit
    #[arg(long)]
    callers: bool,
    /// What to show
    #[arg(long, value_parser = ["lines", "files", "count"])]
    mode: Option<String>,
    /// The budget, in tokens
    #[arg(long)]
    max: Option<usize>,
    /// Leave out this many hits, or files
    #[arg(long)]
    skip: Option<usize>,
}

pub(crate) fn run(project: &Project, args: Args) -> anyhow::Result<ExitCode> {
    let arguments = json!({
        "pattern": args.pattern, "path": args.path.or(args.path_by_flag), "glob": args.glob, "ignore_case": args.ignore_case,
        "fixed": args.fixed, "word": args.word, "multiline": args.multiline, "context": args.context, "body": args.body,
        "callers": args.callers, "mode": args.mode, "max": args.max, "skip": args.skip,
    });
    project.print_tool("grep", arguments)
}
