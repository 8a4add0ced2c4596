//! `mcp-cli logs`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::project::Project;

/// Prints the older of the log's two files, then the newer. It starts no daemon.
pub(crate) fn run(project: &Project) -> Result<ExitCode> {
    let endpoint = project.endpoint()?;
    let newer = endpoint.log_file();
    if !newer.exists() {
        eprintln!(
            "No daemon has logged anything for {}.",
            endpoint.root.display()
        );
    }
    for file in [newer.with_extension("log.old"), newer]
        .iter()
        .filter(|it| it.exists())
    {
        let bytes =
            std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        io::stdout().write_all(&bytes)?;
    }
    Ok(ExitCode::SUCCESS)
}
