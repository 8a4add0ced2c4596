//! `mcp-cli install`

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

pub(crate) fn run(
    _project: &crate::Project,
    command: Command,
) -> anyhow::Result<std::process::ExitCode> {
    match command {}
}

/// Lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(
    _project: &crate::Project,
    _status: Option<&protocol::methods::daemon::Status>,
) -> Vec<crate::check::Check> {
    Vec::new()
}

/// Lines for `status`: where the bridge is registered.
pub(crate) fn summary(_project: &crate::Project) -> Vec<String> {
    Vec::new()
}
