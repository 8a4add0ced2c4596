//! `mcp-cli edit`

use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ArgGroup;
use serde_json::{Value, json};

use crate::Project;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("work").required(true).args(["path", "edits", "patch", "undo"]))]
#[command(group = ArgGroup::new("change").args(["new", "to", "delete"]).requires("path"))]
pub(crate) struct Args {
    /// From the root: a.rs, a.rs:10-40 or a.rs#symbol
    #[arg(requires = "change")]
    path: Option<String>,
    /// The text to replace [default: all that PATH names]
    #[arg(
        long,
        requires = "new",
        allow_hyphen_values = true,
        value_name = "TEXT"
    )]
    old: Option<String>,
    /// The new text; - reads standard input
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    new: Option<String>,
    /// Replace every place where the old text stands
    #[arg(long, requires = "old")]
    all: bool,
    /// Move the file here
    #[arg(long, value_name = "PATH")]
    to: Option<String>,
    /// Delete the file
    #[arg(long)]
    delete: bool,
    /// Make several edits at once, from a JSON list as the edit tool takes; - reads standard input
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Apply a unified diff, or a patch in Codex's format; - reads standard input
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Reverse the project's last edit
    #[arg(long)]
    undo: bool,
    /// The transaction to reverse instead
    #[arg(long, requires = "undo", value_name = "ID")]
    transaction: Option<String>,
}

pub(crate) fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let arguments = if let Some(file) = args.patch {
        json!({"patch": read_text(file)?})
    } else if let Some(file) = args.edits {
        json!({"edits": serde_json::from_str::<Value>(&read_text(file)?).context("the edits are not JSON")?})
    } else if args.undo {
        json!({"undo": true, "transaction": args.transaction})
    } else {
        let new = if args.new.as_deref() == Some("-") {
            Some(read_text("-".into())?)
        } else {
            args.new
        };
        json!({"path": args.path, "old": args.old, "new": new, "all": args.all, "to": args.to, "delete": args.delete})
    };
    project.print_tool("edit", arguments)
}

/// Decoded as the project's files are, so that a patch to a Windows-1252 file matches it.
fn read_text(file: PathBuf) -> Result<String> {
    let mut bytes = Vec::new();
    if file.as_os_str() == "-" {
        std::io::stdin()
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
    } else {
        bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    }
    Ok(vfs::text::decode(&bytes).text.into_owned())
}
