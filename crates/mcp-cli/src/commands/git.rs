//! `mcp-cli git`

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(project: &crate::Project, _args: Args) -> anyhow::Result<std::process::ExitCode> {
    project.print_tool("git", serde_json::json!({}))
}

/// Lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(
    _project: &crate::Project,
    _status: Option<&protocol::methods::daemon::Status>,
) -> Vec<crate::check::Check> {
    Vec::new()
}

/// Lines for `status`, from what a daemon said.
pub(crate) fn summary(_status: &protocol::methods::daemon::Status) -> Vec<String> {
    Vec::new()
}
