//! `mcp-cli call`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use protocol::Kind;
use protocol::methods::Effect;
use serde_json::value::RawValue;

use crate::Project;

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
    let only_reads =
        protocol::methods::all().any(|known| known.name == method && known.effect == Effect::Reads);
    let result: Box<RawValue> = match project
        .open(Project::session())?
        .call_named(&method, &params)
    {
        Err(error) if error.kind == Kind::Unavailable && only_reads => project
            .open(Project::session())?
            .call_named(&method, &params)?,
        Err(error) if error.kind == Kind::Unavailable => {
            return Err(client::outcome_unknown().into());
        }
        result => result?,
    };
    std::io::stdout().write_all(format!("{result}\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
