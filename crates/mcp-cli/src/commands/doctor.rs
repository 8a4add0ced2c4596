//! `mcp-cli doctor`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use client::Endpoint;
use protocol::methods::Empty;
use protocol::methods::daemon::{DaemonStatus, IndexState, Status};

use super::{git, install, lsp, mount, registry, run, status};
use crate::check::Check;
use crate::probe;
use crate::project::Project;

pub(crate) fn run(project: &Project) -> Result<ExitCode> {
    let endpoint = project.endpoint()?;
    let mut checks = vec![state_folder(&endpoint), config(&endpoint)];
    checks.push(match probe::round_trip(&endpoint.root) {
        Ok(took) => Check::ok(
            "bridge",
            format!("an MCP call went to the daemon and back in {took:.1?}"),
        ),
        Err(error) => Check::fail("bridge", format!("{error:#}")),
    });
    let status = project
        .caller()
        .and_then(|daemon| Ok(daemon.call::<DaemonStatus>(&Empty {})?));
    match &status {
        Ok(status) => checks.extend(daemon(&endpoint, status)),
        Err(error) => checks.push(Check::fail("daemon", format!("{error:#}"))),
    }
    for area in [
        git::checks,
        run::checks,
        lsp::checks,
        registry::checks,
        mount::checks,
        install::checks,
    ] {
        checks.extend(area(project, status.as_ref().ok()));
    }
    for check in &checks {
        writeln!(anstream::stdout(), "{check}")?;
    }
    Ok(if checks.iter().any(Check::failed) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn state_folder(endpoint: &Endpoint) -> Check {
    let path = endpoint.home.path();
    let writable = config::Home::create_private(path)
        .and_then(|()| Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?));
    match writable {
        Ok(()) => Check::ok("state", path.display()),
        Err(error) => Check::fail(
            "state",
            format!(
                "cannot write {}: {error}. Make it writable, or set MCP_CLI_HOME",
                path.display()
            ),
        ),
    }
}

fn config(endpoint: &Endpoint) -> Check {
    let path = endpoint.home.config_path();
    match endpoint.home.config_file().load() {
        Ok(_) if path.exists() => Check::ok("config", path.display()),
        Ok(_) => Check::ok(
            "config",
            format!("the defaults; there is no {}", path.display()),
        ),
        Err(error) => Check::fail(
            "config",
            format!("{error} (calls fail until that is mended)"),
        ),
    }
}

fn daemon(endpoint: &Endpoint, status: &Status) -> Vec<Check> {
    let (identity, log) = (&status.identity, endpoint.log_file());
    let mut checks = vec![Check::ok(
        "daemon",
        format!(
            "pid {} serves {}, and logs to {}",
            identity.pid,
            identity.root,
            log.display()
        ),
    )];
    checks.push(
        match (&status.index_problem, status::describe_index(status)) {
            (Some(problem), _) => Check::warn(
                "index",
                format!("{problem}. It is kept in memory: free some space, or set MCP_CLI_HOME"),
            ),
            (None, state) if status.index == IndexState::Off => Check::warn(
                "index",
                format!("{state}. Start in a project, or pass --root"),
            ),
            (None, state) => Check::ok("index", state),
        },
    );
    checks.extend(
        status
            .watcher
            .as_ref()
            .map(|watcher| match &watcher.degraded {
                Some(reason) => Check::warn(
                    "watcher",
                    format!(
                        "every search walks the tree, because {reason}. Then run `mcp-cli stop`"
                    ),
                ),
                None => Check::ok("watcher", format!("{} folders", watcher.folders)),
            }),
    );
    checks
}
