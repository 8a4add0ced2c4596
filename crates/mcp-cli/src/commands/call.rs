//! `mcp-cli call`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use client::Client;
use serde_json::value::RawValue;

use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as search.grep
    method: String,
    /// The parameters, as an object; `-` reads them from stdin
    #[arg(default_value = "{}")]
    json: String,
}

pub(crate) fn run(project: &Project, Args { method, json }: Args) -> Result<ExitCode> {
    let json = if json == "-" {
        std::io::read_to_string(std::io::stdin())?
    } else {
        json
    };
    let params: &RawValue = serde_json::from_str(&json)
        .context(r#"the parameters must be JSON, such as '{"path": "README.md"}'"#)?;
    // Our environment is left out, so that a command gets what any client of the socket would.
    let caller = Client::new(project.endpoint()?, Project::session());
    let result: Box<RawValue> = caller.call_named(&method, &params)?;
    std::io::stdout().write_all(format!("{result}\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
