//! `mcp-cli allow` and `mcp-cli revoke`. They run in the user's own process, since the daemon has no
//! method that grants anything.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use config::{Grant, StoredGrants};
use policy::{follow_links, shell_word};

use crate::project::Project;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Kind {
    /// A file or folder outside the project, or a hidden one
    Read,
    /// The same, and commands may write it too
    Write,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Grant something to this project's commands; alone, list the grants and recent refusals
    Allow {
        #[arg(requires = "value")]
        kind: Option<Kind>,
        /// The file or folder
        value: Option<PathBuf>,
        /// Grant it to every project
        #[arg(long, requires = "kind")]
        global: bool,
    },
    /// Take a grant back
    Revoke {
        kind: Kind,
        /// The file or folder
        value: PathBuf,
        /// Take back a grant to every project
        #[arg(long)]
        global: bool,
    },
}

pub(crate) fn run(project: &Project, command: Command) -> Result<ExitCode> {
    let endpoint = project.endpoint()?;
    let (home, root) = (&endpoint.home, endpoint.root.as_path());
    let scope = |global: bool| (!global).then_some(root);
    let whom = |global: bool| {
        if global {
            "every project".to_owned()
        } else {
            root.display().to_string()
        }
    };
    let unchanged = "no grant was changed. Only the user can do that, outside the sandbox";
    match command {
        Command::Allow {
            kind: Some(kind),
            value: Some(value),
            global,
        } => {
            let real = real_path(&value)?;
            let state = follow_links("/".into(), home.path()).unwrap_or_default();
            ensure!(
                !real.starts_with(state),
                "{} is in mcp-cli's own state folder, which no grant opens",
                real.display()
            );
            // A protected path of the project may be granted, so that a command can create it.
            let may_be_absent = matches!(kind, Kind::Write) && real.starts_with(root);
            ensure!(
                may_be_absent || real.exists(),
                "{} does not exist. Nothing was granted",
                real.display()
            );
            let grant = grant(kind, &real)?;
            let add = |grants: &mut Vec<Grant>| {
                grants.extend((!grants.contains(&grant)).then(|| grant.clone()))
            };
            StoredGrants::change(home, scope(global), add).context(unchanged)?;
            println!("Granted {} to {}.", words(&grant), whom(global));
        }
        Command::Allow { .. } => list(home, root)?,
        Command::Revoke {
            kind,
            value,
            global,
        } => {
            // The path as it was listed counts too, since a link may have taken its place.
            let spellings = [grant(kind, &real_path(&value)?)?, grant(kind, &value)?];
            let remove =
                |grants: &mut Vec<Grant>| grants.extract_if(.., |it| spellings.contains(it)).last();
            let removed = StoredGrants::change(home, scope(global), remove).context(unchanged)?;
            let other = StoredGrants::load(home)?
                .of(scope(!global))
                .iter()
                .any(|it| spellings.contains(it));
            let other = other.then_some(if global {
                "without --global"
            } else {
                "with --global"
            });
            let also = other.map(|how| {
                format!(
                    " It is still granted to {}; revoke that {how}.",
                    whom(!global)
                )
            });
            match removed {
                Some(grant) => println!(
                    "Revoked {} from {}.{}",
                    words(&grant),
                    whom(global),
                    also.unwrap_or_default()
                ),
                None => bail!(
                    "{} is not granted to {}.{}",
                    words(&spellings[0]),
                    whom(global),
                    also.unwrap_or(" `mcp-cli allow` lists the grants.".into())
                ),
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A grant names the real file, so that no link that is made later can lead it elsewhere.
fn real_path(path: &Path) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    let absolute =
        std::path::absolute(in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest)))?;
    follow_links("/".into(), &absolute)
        .with_context(|| format!("{} is a loop of symbolic links", path.display()))
}

fn grant(kind: Kind, path: &Path) -> Result<Grant> {
    let kind = match kind {
        Kind::Read => Grant::READ,
        Kind::Write => Grant::WRITE,
    };
    let value = path
        .to_str()
        .with_context(|| format!("{} is not UTF-8. Name a folder above it", path.display()))?;
    Ok(Grant {
        kind: kind.into(),
        value: value.into(),
    })
}

fn words(grant: &Grant) -> String {
    format!("{} {}", grant.kind, shell_word(&grant.value))
}

fn list(home: &config::Home, root: &Path) -> Result<()> {
    let stored = StoredGrants::load(home)?;
    let (own, global) = (stored.of(Some(root)), stored.of(None));
    if own.is_empty() && global.is_empty() {
        println!("Nothing is granted to {}.", root.display());
    }
    let section = |title: String, prefix: &str, grants: &[Grant]| {
        if !grants.is_empty() {
            println!("{title}:");
            grants
                .iter()
                .for_each(|grant| println!("  {prefix}{}", words(grant)));
        }
    };
    section(format!("Granted to {}", root.display()), "", own);
    section("Granted to every project".into(), "", global);
    let mut refusals = config::recent_refusals(home, root);
    refusals.retain(|it| !own.contains(it) && !global.contains(it));
    section(
        "Recent refusals, and the command that lifts each".into(),
        "mcp-cli allow ",
        &refusals,
    );
    Ok(())
}
