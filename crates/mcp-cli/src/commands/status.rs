//! `mcp-cli status` and `stop`. Neither starts a daemon.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use client::Endpoint;
use indicatif::{DecimalBytes, HumanDuration};
use protocol::methods::Empty;
use protocol::methods::daemon::{DaemonStatus, IndexState, Status};

use super::{git, install, lsp, registry};
use crate::paint;
use crate::project::Project;

pub(crate) fn run(project: &Project) -> Result<ExitCode> {
    let own = project.endpoint()?;
    let mut out = anstream::stdout();
    let mut section = |title: &str, lines: Vec<String>| {
        let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
        if lines.is_empty() {
            Ok(())
        } else {
            write!(out, "{}\n{body}", paint::styled(paint::HEADING, title))
        }
    };
    let mut lines = describe(&own);
    lines.push(format!("socket: {}", own.socket.display()));
    if let Err(error) = own.home.config_file().load() {
        lines.push(paint::error(&format!("error: {error}")));
    }
    section(&own.root.display().to_string(), lines)?;
    let others = own
        .home
        .known_roots()
        .into_iter()
        .filter(|root| *root != own.root && root.exists());
    let others = others.map(|root| {
        format!(
            "{}: {}",
            root.display(),
            describe(&Endpoint::new(own.home.clone(), root.clone()))[..2].join("; ")
        )
    });
    section("Other projects", others.collect())?;
    section("Registry", registry::summary(project))?;
    section("Agents", install::summary(project))?;
    Ok(ExitCode::SUCCESS)
}

/// Gives a line on the daemon, one on the index, then any others.
fn describe(endpoint: &Endpoint) -> Vec<String> {
    let on_disk = || match folder_bytes(&endpoint.home.index_dir(&endpoint.root)) {
        0 => "index: none".to_owned(),
        bytes => format!("index: {} on disk", DecimalBytes(bytes)),
    };
    let status = match endpoint.ask_running::<DaemonStatus>(&Empty {}) {
        Some(Ok(status)) => status,
        Some(Err(error)) => return vec![format!("daemon: {error}"), on_disk()],
        None => return vec!["daemon: not running".to_owned(), on_disk()],
    };
    let uptime = HumanDuration(Duration::from_secs(status.uptime_seconds));
    let mut lines = vec![
        format!(
            "daemon: running, pid {}, version {}, up {uptime}",
            status.identity.pid, status.identity.version
        ),
        format!("index: {}", describe_index(&status)),
    ];
    lines.extend(
        status
            .watcher
            .as_ref()
            .and_then(|watcher| Some(format!("watcher: {}", watcher.degraded.as_ref()?))),
    );
    lines.extend(git::summary(&status));
    lines.extend(lsp::summary(&status));
    lines
}

pub(super) fn describe_index(status: &Status) -> String {
    match status.index {
        IndexState::Off => "off, since a home folder or / is never crawled".to_owned(),
        IndexState::Building => format!(
            "building, {} of {} files",
            status.files.saturating_sub(status.unindexed_files),
            status.files
        ),
        IndexState::Ready => format!(
            "ready, {} files, {}",
            status.files,
            DecimalBytes(status.index_bytes)
        ),
    }
}

fn folder_bytes(folder: &Path) -> u64 {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .map(|metadata| metadata.len())
        .sum()
}

pub(crate) fn stop(project: &Project) -> Result<ExitCode> {
    let endpoint = project.endpoint()?;
    let outcome = if endpoint.stop()? {
        "Stopped the daemon of"
    } else {
        "No daemon serves"
    };
    writeln!(std::io::stdout(), "{outcome} {}", endpoint.root.display())?;
    Ok(ExitCode::SUCCESS)
}
