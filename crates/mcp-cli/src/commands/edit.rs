//! `mcp-cli edit`

use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ArgGroup;
use protocol::tools::EditArguments;

use crate::project::Project;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("work").required(true).multiple(true).args(["path", "edits", "patch", "undo"]))]
#[command(group = ArgGroup::new("action").multiple(true).args(["new", "rename", "to", "delete", "job"]))]
#[command(group = ArgGroup::new("change").args(["new", "rename", "to", "delete"]).requires("path"))]
pub(crate) struct Args {
    #[command(flatten)]
    tool: EditArguments,
    /// Make several edits at once, from a JSON list as the edit tool takes; - reads standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["path", "patch", "undo"])]
    edits: Option<PathBuf>,
    /// Apply a unified diff, or a patch in Codex's format; - reads standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["path", "undo"])]
    patch: Option<PathBuf>,
}

pub(crate) fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let mut tool = args.tool;
    tool.patch = args.patch.map(read_text).transpose()?.map(Into::into);
    if tool.item.new.as_deref() == Some("-") {
        tool.item.new = Some(read_text("-".into())?);
    }
    let mut arguments = serde_json::to_value(tool)?;
    // The list goes as it is, since the tool accepts more spellings than its declared ones.
    if let Some(file) = args.edits {
        arguments["edits"] =
            serde_json::from_str(&read_text(file)?).context("the edits are not JSON")?;
    }
    project.print_tool("edit", arguments)
}

/// Decodes a file as the project's files are, so that a patch to a Windows-1252 file matches it.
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
