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
        claude_hook,
    } = BridgeArgs::parse();
    let options = mcp_bridge::Options {
        root,
        socket,
        daemon_args: daemon_arg,
        read_only,
        tools,
    };
    let result = if claude_hook {
        mcp_bridge::run_hook()
    } else {
        mcp_bridge::run(options)
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
