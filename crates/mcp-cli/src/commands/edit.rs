//! `mcp-cli edit`

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(project: &crate::Project, _args: Args) -> anyhow::Result<std::process::ExitCode> {
    project.print_tool("edit", serde_json::json!({}))
}
