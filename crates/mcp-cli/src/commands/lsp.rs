//! Language servers, in `doctor` and `status`.

use indicatif::DecimalBytes;
use protocol::methods::Empty;
use protocol::methods::daemon::Status;
use protocol::methods::lsp::{CodeServers, NeededServer, ServerStatus};

use crate::check::Check;
use crate::project::Project;

/// Returns `doctor`'s lines for the project's languages. `status` is absent if the daemon does not answer.
pub(crate) fn checks(project: &Project, status: Option<&Status>) -> Vec<Check> {
    let check = |NeededServer { status, files }: NeededServer| match status.state.as_str() {
        "failed" | "silent" => {
            let fix = "repair or reinstall it, or turn it off under [lsp.servers] in config.toml";
            Check::warn(&status.name, format!("{}; {fix}", describe(&status)))
        }
        "missing" => {
            let files = if files == 1 {
                "1 file".into()
            } else {
                format!("{files} files")
            };
            Check::warn(
                &status.name,
                format!("missing, for {files}; {}", status.detail),
            )
        }
        _ => Check::ok(&status.name, describe(&status)),
    };
    let needed = status.and_then(|_| project.caller().ok()?.call::<CodeServers>(&Empty {}).ok());
    needed
        .into_iter()
        .flat_map(|it| it.servers)
        .map(check)
        .collect()
}

/// Returns the lines for `status`: the servers that have been started.
pub(crate) fn summary(status: &Status) -> Vec<String> {
    let was_started = |server: &&ServerStatus| {
        !["missing", "untrusted", "stopped"].contains(&server.state.as_str())
    };
    servers(status)
        .filter(was_started)
        .map(|server| format!("{}: {}", server.name, describe(server)))
        .collect()
}

fn servers(status: &Status) -> impl Iterator<Item = &ServerStatus> {
    status.language_servers.iter().flatten()
}

fn describe(server: &ServerStatus) -> String {
    let memory = server
        .memory_bytes
        .map(|bytes| format!(", {}", DecimalBytes(bytes)))
        .unwrap_or_default();
    let separator = if server.detail.is_empty() { "" } else { "; " };
    let environment = server.environment.iter().map(|it| format!("; uses {it}"));
    let environment = String::from_iter(environment);
    format!(
        "{}{memory}{separator}{}{environment}",
        server.state, server.detail
    )
}
