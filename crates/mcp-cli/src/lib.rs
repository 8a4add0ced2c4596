//! The command line, and the flags of all three programs.

mod check;
mod commands;
mod graph;
mod paint;
mod probe;
pub mod programs;
mod progress;
mod project;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use protocol::tools::{FindArguments, GrepArguments, ReadArguments};

use commands::{
    call, code, completions, doctor, edit, git, grants, install, logs, manpages, mount, registry,
    run, stats, status,
};
use project::Project;

/// A sidecar that reads, searches, edits and runs for coding agents, from one hot daemon for each project.
#[derive(Parser)]
#[command(name = "mcp-cli", version)]
struct Cli {
    /// The project [default: the top of this git worktree, else this folder]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Install(install::Command),
    /// Show daemons, indexes and registrations
    Status,
    /// End this project's daemon
    Stop,
    /// Check the set-up, and name a fix for each problem
    Doctor,
    /// Show this daemon's calls, latencies and compaction
    Stats,
    /// Print this project's daemon log; MCP_CLI_LOG sets its level
    Logs,
    /// Call an RPC method, and print its result as JSON
    Call(call::Args),
    /// Read files, ranges, symbols, folders and globs
    Read(ReadArguments),
    /// Search the project
    #[command(mut_arg("skip", |flag| flag.help("Leave out this many hits, or files")))]
    Grep(GrepArguments),
    /// Find the code that a question or a bug report is about
    Find(FindArguments),
    /// Status, diff, log, show and blame
    Git(git::Args),
    /// References, dependencies and diagnostics
    Code(code::Args),
    /// Edit files in one transaction, apply a patch, or undo
    Edit(edit::Args),
    /// Run a command in the sandbox
    Run(run::Args),
    #[command(flatten)]
    Grants(grants::Command),
    #[command(flatten)]
    Registry(registry::Command),
    #[command(flatten)]
    Mount(mount::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the three man pages
    #[command(hide = true)]
    Manpages { folder: PathBuf },
}

pub fn main() -> ExitCode {
    exec::run_launcher_if_asked();
    let Cli { root, command } = Cli::parse();
    match dispatch(&Project::new(root), command) {
        Ok(code) => code,
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            anstream::eprintln!("{}", paint::error(&format!("error: {error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(project: &Project, command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Install(command) => install::run(project, command),
        Command::Status => status::run(project),
        Command::Stop => status::stop(project),
        Command::Doctor => doctor::run(project),
        Command::Stats => stats::run(project),
        Command::Logs => logs::run(project),
        Command::Call(args) => call::run(project, args),
        Command::Read(args) => project.print_tool("read", args),
        Command::Grep(args) => project.print_tool("grep", args),
        Command::Find(args) => project.print_tool("find", args),
        Command::Git(args) => git::run(project, args),
        Command::Code(args) => code::run(project, args),
        Command::Edit(args) => edit::run(project, args),
        Command::Run(args) => run::run(project, args),
        Command::Grants(command) => grants::run(project, command),
        Command::Registry(command) => registry::run(project, command),
        Command::Mount(command) => mount::run(project, command),
        Command::Completions { shell } => completions::run(Cli::command(), shell),
        Command::Manpages { folder } => manpages::run(Cli::command(), &folder),
    }
}
