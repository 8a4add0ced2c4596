//! `mcp-cli tool new`, `install`, `update` and `remove`

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, bail};
use registry::install::{self, StagedTool};
use registry::manifest::FILE_NAME;
use registry::{Catalog, InstallRecord, Layout, Secrets, printable};

use super::ask;

/// A refusal names this many of the files that the user has changed.
const MAX_NAMED_FILES: usize = 5;

#[derive(clap::Args)]
pub(crate) struct NewArgs {
    name: String,
    /// Create it in this project's .mcp-cli/tools, to be committed
    #[arg(long)]
    project: bool,
}

#[derive(clap::Args)]
pub(crate) struct InstallArgs {
    /// github.com/OWNER/REPO[/tree/REF/FOLDER], a git URL or a folder
    source: String,
    /// Install it under this name [default: the manifest's]
    #[arg(long)]
    name: Option<String>,
    /// Ask nothing: agree to the grants, and take secrets from the environment
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
pub(crate) struct UpdateArgs {
    /// [default: every installed tool]
    names: Vec<String>,
    /// Ask nothing: agree to new grants, and take new secrets from the environment
    #[arg(long, short)]
    yes: bool,
    /// Update a tool that you have changed, and keep your version as a backup
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub(crate) struct RemoveArgs {
    name: String,
    /// Delete its state and its secrets too
    #[arg(long)]
    purge: bool,
}

pub(super) fn new(layout: &Layout, NewArgs { name, project }: NewArgs) -> Result<ExitCode> {
    let (own, shared) = (layout.user_tools(), layout.project_tools());
    let (tools, others) = match shared {
        Some(shared) if project => (shared, Some(own)),
        None if project => {
            bail!("this is your home folder, so nothing was created; leave out --project")
        }
        shared => (own, shared),
    };
    // One of your own tools would keep a project's tool of its name from loading.
    if let Some(other) = others
        .map(|it| it.join(&name))
        .filter(|it| it.join(FILE_NAME).exists())
    {
        bail!(
            "{} has this name, so nothing was created; choose another",
            other.display()
        );
    }
    println!("Created {}", install::create(&tools, &name)?.display());
    if !project && install::has_data(layout, &name) {
        println!("It takes over the state and secrets that are stored for the name {name}.");
    }
    if Catalog::load(layout).tool(&name).is_err() {
        println!("It runs once you have run `mcp-cli trust`.");
    }
    println!("Try it: mcp-cli tool call {name} greet world");
    Ok(ExitCode::SUCCESS)
}

pub(super) fn install(layout: &Layout, args: InstallArgs) -> Result<ExitCode> {
    let staged = StagedTool::fetch(layout, &args.source, args.name.as_deref())?;
    let name = staged.name.clone();
    println!("{name}, from {}", origin(&staged.record));
    if let Some(description) = &staged.manifest.description {
        println!("{}", printable(description.trim()));
    }
    println!("It runs in a sandbox, where it can read the project and keep state of its own.");
    if !staged.record.grants.is_empty() {
        println!("It may also:");
        ask::show_grants(&staged.record.grants);
    }
    if staged.destination().exists() {
        println!("It replaces {}.", staged.destination().display());
    }
    if install::has_data(layout, &name) {
        println!("It takes over the state and secrets that are stored for the name {name}.");
    }
    if !args.yes {
        ask::confirm(&format!("Install {name}?"), "nothing was installed")?;
    }
    let backup = commit(layout, staged, args.yes)?;
    println!("Installed {name}. `mcp-cli tool list` shows its endpoints.");
    report_backup(backup);
    Ok(ExitCode::SUCCESS)
}

pub(super) fn update(layout: &Layout, args: UpdateArgs) -> Result<ExitCode> {
    let mut tools = install::installed(layout);
    let is_installed = |name: &String| tools.iter().any(|(installed, _)| installed == name);
    if let Some(name) = args.names.iter().find(|name| !is_installed(name)) {
        bail!("{name} was not installed from a source; `mcp-cli tool list` shows which tools were");
    }
    tools.retain(|(name, _)| args.names.is_empty() || args.names.contains(name));
    if tools.is_empty() {
        println!("No tool was installed from a source.");
    }
    let mut code = ExitCode::SUCCESS;
    for (name, record) in tools {
        if let Err(error) = update_one(layout, &name, &record, &args) {
            eprintln!("error: {name} stays as it was: {error:#}");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

fn update_one(layout: &Layout, name: &str, old: &InstallRecord, args: &UpdateArgs) -> Result<()> {
    let staged = StagedTool::fetch(layout, &old.source, Some(name))?;
    let changed = staged.overwritten_changes()?;
    if !changed.is_empty() && !args.force {
        let mut named = changed[..changed.len().min(MAX_NAMED_FILES)].join(", ");
        if changed.len() > MAX_NAMED_FILES {
            named += &format!(" and {} more", changed.len() - MAX_NAMED_FILES);
        }
        bail!(
            "you have changed {} in {}. `mcp-cli tool update {name} --force` updates it, and keeps your version as a backup",
            printable(&named),
            staged.destination().display()
        );
    }
    let more = staged.record.grants.beyond(&old.grants);
    if !more.is_empty() {
        println!("{name} now also asks to:");
        ask::show_grants(&more);
        if !args.yes {
            ask::confirm(&format!("Update {name}?"), "it was not updated")?;
        }
    }
    let origin = origin(&staged.record);
    let backup = commit(layout, staged, args.yes)?;
    println!("Updated {name} from {origin}.");
    report_backup(backup);
    Ok(())
}

pub(super) fn remove(layout: &Layout, RemoveArgs { name, purge }: RemoveArgs) -> Result<ExitCode> {
    let removal = install::remove(layout, &name, purge)?;
    println!("Removed {name}.");
    report_backup(removal.backup);
    if removal.purged {
        println!("Its state and secrets were deleted.");
    } else if install::has_data(layout, &name) {
        println!(
            "Its state and secrets are kept; `mcp-cli tool remove {name} --purge` deletes them."
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn report_backup(backup: Option<PathBuf>) {
    if let Some(path) = backup {
        println!(
            "The old folder may hold your own work, so it is kept as {}",
            path.display()
        );
    }
}

fn origin(record: &InstallRecord) -> String {
    printable(&match &record.commit {
        Some(commit) => format!("{} at commit {commit}", record.shown_source()),
        None => record.shown_source(),
    })
}

/// Gathers the required secrets that are not stored yet, and installs.
fn commit(layout: &Layout, staged: StagedTool, unattended: bool) -> Result<Option<PathBuf>> {
    let (name, stored) = (&staged.name, Secrets::load(layout)?);
    for warning in &staged.manifest.warnings {
        eprintln!("warning: {}", printable(warning));
    }
    let mut secrets = Vec::new();
    for variable in &staged.manifest.env {
        let key = &variable.name;
        if !variable.needs_value() || stored.scoped(name, key).or(stored.bare(key)).is_some() {
            continue;
        }
        let value = if unattended {
            std::env::var(key).unwrap_or_default()
        } else {
            let about = variable
                .description
                .as_ref()
                .map(|text| format!(" ({})", printable(text.trim())));
            ask::secret(&format!("{key}{}: ", about.unwrap_or_default()))?
        };
        if value.is_empty() {
            eprintln!(
                "warning: {name} needs {key}. Add `{name}.{key}=VALUE` to {}",
                layout.secrets_file().display()
            );
        } else {
            secrets.push((key.clone(), value));
        }
    }
    let backup = staged.commit(&secrets)?;
    for (key, _) in &secrets {
        println!("Stored {key} in {}.", layout.secrets_file().display());
    }
    Ok(backup)
}
