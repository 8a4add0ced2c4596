//! The target `jobs:`, and the wording of a job's ports.

use workspace::{Job, Request};

use crate::memory::PathList;

const COMMAND_BYTES: usize = 100;

/// Lists the running jobs, and then those that have ended, each newest first.
pub(crate) fn list(request: &Request) -> PathList {
    let (running, ended): (Vec<_>, Vec<_>) = request
        .jobs()
        .into_iter()
        .rev()
        .partition(|it| it.outcome().is_none());
    PathList {
        header: format!(
            "==> jobs: {} running, {} ended since the daemon started",
            running.len(),
            ended.len()
        ),
        rows: running
            .iter()
            .chain(&ended)
            .map(|job| row(request, job))
            .collect(),
        next_cursor: None,
    }
}

fn row(request: &Request, job: &Job) -> String {
    let state = match job.outcome().map(|it| &it.exit) {
        None => format!("running for {} s", job.elapsed().as_secs()),
        Some(Ok(exit)) => exit.to_string(),
        Some(Err(_)) => "exit unknown".to_owned(),
    };
    let ports = ports_line(&job.ports.list()).map_or_else(String::new, |line| format!(", {line}"));
    // The command is masked first, since a secret that is cut short would not be found.
    let mut command = request
        .masker()
        .text(&job.context.command())
        .replace('\n', "; ");
    if command.len() > COMMAND_BYTES {
        command.truncate(command.floor_char_boundary(COMMAND_BYTES));
        command.push('…');
    }
    format!(
        "job {} ({state}{ports}): {command}",
        request.show_id(job.id())
    )
}

/// Says where a job's servers answer.
pub(crate) fn ports_line(ports: &[exec::Port]) -> Option<String> {
    let describe = |port: &exec::Port| match port.address {
        Some(address) if address.port() == port.number => format!("http://{address}"),
        Some(address) => format!(
            "port {} for commands and http://{address} for the user, whose own port is taken",
            port.number
        ),
        None => format!(
            "port {} for commands only, as it is privileged or granted",
            port.number
        ),
    };
    (!ports.is_empty()).then(|| {
        format!(
            "listening: {}",
            Vec::from_iter(ports.iter().map(describe)).join("; ")
        )
    })
}
