fn main() -> std::process::ExitCode {
    mcp_cli::main()
}
