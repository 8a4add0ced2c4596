//! `mcp-cli mount` and `unmount`, and `doctor`'s check of FUSE.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anstream::{print, println};
use anyhow::{Context, Result, bail};
use protocol::methods::daemon::Status;

use crate::Project;
use crate::check::Check;

const MOUNTED: &str = "mounted at ";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the registry's tools as files that a shell can write and read
    Mount {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Stay until it is unmounted or interrupted
        #[arg(long)]
        foreground: bool,
        /// Be the process that `mount` leaves behind
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// End a mount
    Unmount {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

pub(crate) fn run(project: &Project, command: Command) -> Result<ExitCode> {
    match command {
        Command::Mount {
            folder,
            foreground,
            detached,
        } if foreground || detached => serve(project, &folder, detached)?,
        Command::Mount { folder, .. } => start_detached(project, &folder)?,
        Command::Unmount { folder } => mount::unmount(&folder)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn serve(project: &Project, folder: &Path, detached: bool) -> Result<()> {
    let (daemon, folder) = (project.endpoint()?, std::path::absolute(folder)?);
    project.sandbox()?.check().context("nothing was mounted")?;
    if detached {
        rustix::process::setsid()?;
        std::env::set_current_dir("/")?;
    }
    let null = File::options().write(true).open("/dev/null")?;
    let ready = |folder: &Path| {
        println!("{MOUNTED}{}", folder.display());
        if detached {
            // Closing its pipe lets the waiting `mount` return.
            rustix::stdio::dup2_stdout(&null)
                .and_then(|()| rustix::stdio::dup2_stderr(&null))
                .ok();
        }
    };
    Ok(mount::serve(daemon, &folder, ready)?)
}

fn start_detached(project: &Project, folder: &Path) -> Result<()> {
    let (mut reader, writer) = io::pipe()?;
    let mut child = std::process::Command::new(std::env::current_exe()?)
        .arg("--root")
        .arg(project.endpoint()?.root)
        .args(["mount", "--detached", "--"])
        .arg(folder)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()
        .context("cannot start the mount's process")?;
    let mut said = String::new();
    reader.read_to_string(&mut said)?;
    if !said.starts_with(MOUNTED) {
        let status = child.wait()?;
        match said.trim().strip_prefix("error: ") {
            Some(reason) => bail!("{reason}"),
            None => bail!("the mount's process ended with {status}. {said}"),
        }
    }
    print!("{said}");
    Ok(())
}

/// Checks for `doctor` that FUSE is usable.
pub(crate) fn checks(_project: &Project, _status: Option<&Status>) -> Vec<Check> {
    vec![match mount::check() {
        Ok(()) => Check::ok("FUSE", "`mcp-cli mount` has what it needs"),
        Err(error) => Check::warn("FUSE", format!("{error}. Only `mcp-cli mount` needs it")),
    }]
}
