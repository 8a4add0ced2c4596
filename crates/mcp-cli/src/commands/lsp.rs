//! Language servers, in `doctor` and `status`.

use indicatif::DecimalBytes;
use protocol::methods::daemon::Status;
use protocol::methods::lsp::ServerStatus;

use crate::check::Check;
use crate::project::Project;

/// Returns the lines for `doctor`. `status` is absent if the daemon does not answer.
pub(crate) fn checks(_project: &Project, status: Option<&Status>) -> Vec<Check> {
    let check = |server: &ServerStatus| match server.state.as_str() {
        "failed" | "silent" => {
            let fix = "repair or reinstall it, or turn it off under [lsp.servers] in config.toml";
            Check::warn(&server.name, format!("{}; {fix}", describe(server)))
        }
        // Few projects need all five, and none is required.
        _ => Check::ok(&server.name, describe(server)),
    };
    status.into_iter().flat_map(servers).map(check).collect()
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
    format!("{}{memory}{separator}{}", server.state, server.detail)
}
