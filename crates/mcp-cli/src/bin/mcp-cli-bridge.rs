use std::process::ExitCode;

use clap::Parser;
use mcp_cli::programs::BridgeArgs;

fn main() -> ExitCode {
    let BridgeArgs {
        root,
        socket,
        daemon_arg,
        read_only,
        tools,
    } = BridgeArgs::parse();
    let options = mcp_bridge::Options {
        root,
        socket,
        daemon_args: daemon_arg,
        read_only,
        tools,
    };
    let Err(error) = mcp_bridge::run(options) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
