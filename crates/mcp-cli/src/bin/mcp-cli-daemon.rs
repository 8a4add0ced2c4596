use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mcp_cli::programs::DaemonArgs;

#[global_allocator]
static ALLOCATOR: daemon::Allocator = daemon::Allocator;

fn main() -> ExitCode {
    registry::shim::run_if_invoked();
    exec::run_launcher_if_asked();
    let DaemonArgs {
        root,
        socket,
        idle_timeout,
        detach,
    } = DaemonArgs::parse();
    let idle_timeout = (idle_timeout > 0).then(|| Duration::from_secs(idle_timeout));
    let Err(error) = daemon::run(daemon::Options {
        root,
        socket,
        idle_timeout,
        detach,
    }) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<daemon::AlreadyRunning>() {
        client::ALREADY_RUNNING
    } else {
        1
    })
}
