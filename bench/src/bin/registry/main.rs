//! Measures the time of a confined call of a `folder.yaml` tool, and the tokens that tools cost.

mod speed;
mod tasks;
mod tokens;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// An interpreter that has the official MCP SDK [default: $MCP_CLI_TEST_PYTHON, else python3]
    #[arg(long)]
    python: Option<String>,
    /// Timed calls for each figure
    #[arg(long, default_value_t = 500)]
    runs: usize,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    speed::report(options.runs);
    let python = options
        .python
        .or_else(|| std::env::var("MCP_CLI_TEST_PYTHON").ok());
    tokens::report(python.as_deref().unwrap_or("python3"))
}
