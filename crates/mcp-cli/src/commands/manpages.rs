//! Man pages, from the flags' own declarations.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};

use crate::programs::{BridgeArgs, DaemonArgs};

pub(crate) fn run(cli: Command, folder: &Path) -> Result<ExitCode> {
    let write = || {
        std::fs::create_dir_all(folder)?;
        [cli, DaemonArgs::command(), BridgeArgs::command()]
            .into_iter()
            .try_for_each(|command| clap_mangen::generate_to(command, folder))
    };
    write().with_context(|| format!("cannot write man pages to {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
