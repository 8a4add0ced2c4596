//! `mcp-cli allow` and `mcp-cli revoke`. They run in the user's own process, since the daemon has no
//! method that grants anything.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use config::{Home, StoredGrants};
use policy::{Grant, follow_links};

use crate::project::Project;

const UNCHANGED: &str = "no grant was changed. Only the user can do that, outside the sandbox";

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Kind {
    /// HOST[:PORT] or *.DOMAIN, through the sandbox's proxy
    Host,
    /// A port of this machine's loopback
    Port,
    /// A file or folder outside the project, or a hidden one
    Read,
    /// The same, and commands may write it too
    Write,
    /// One Unix socket, such as an SSH agent's
    Socket,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Grant something to this project's commands; alone, list the grants and recent refusals
    Allow {
        #[arg(requires = "value")]
        kind: Option<Kind>,
        /// The host, port or path
        value: Option<String>,
        /// Grant it to every project
        #[arg(long, requires = "kind")]
        global: bool,
    },
    /// Take a grant back
    Revoke {
        kind: Kind,
        /// The host, port or path
        value: String,
        /// Take back a grant to every project
        #[arg(long)]
        global: bool,
    },
}

/// The projects that a grant is for.
#[derive(Clone, Copy)]
struct Scope<'a> {
    root: &'a Path,
    is_global: bool,
}

impl Scope<'_> {
    fn key(&self) -> Option<&Path> {
        (!self.is_global).then_some(self.root)
    }

    fn name(&self) -> String {
        self.key()
            .map_or("every project".into(), |root| root.display().to_string())
    }
}

pub(crate) fn run(project: &Project, command: Command) -> Result<ExitCode> {
    let client::Endpoint { home, root, .. } = &project.endpoint()?;
    match command {
        Command::Allow {
            kind: Some(kind),
            value: Some(value),
            global,
        } => {
            let grant = parse(kind, &value, real_path)?;
            check_enforceable(project, &grant)?;
            allow(
                home,
                Scope {
                    root,
                    is_global: global,
                },
                &grant,
            )?;
        }
        Command::Allow { .. } => list(home, root)?,
        Command::Revoke {
            kind,
            value,
            global,
        } => {
            // The path as it was listed counts too, since a link may have taken its place.
            let spellings = [
                parse(kind, &value, real_path)?,
                parse(kind, &value, |it| Ok(it.into()))?,
            ];
            revoke(
                home,
                Scope {
                    root,
                    is_global: global,
                },
                &spellings,
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn parse(kind: Kind, value: &str, resolve: fn(&Path) -> Result<PathBuf>) -> Result<Grant> {
    let name = kind
        .to_possible_value()
        .context("that is no kind of grant")?;
    let path = matches!(kind, Kind::Read | Kind::Write | Kind::Socket)
        .then(|| resolve(value.as_ref()))
        .transpose()?;
    let value = path
        .as_deref()
        .map_or(Some(value), Path::to_str)
        .context("that path is not UTF-8. Name a folder above it")?;
    Grant::parse(name.get_name(), value).map_err(anyhow::Error::msg)
}

/// A grant names the real file, so that no link that is made later can lead it elsewhere.
fn real_path(path: &Path) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    let absolute =
        std::path::absolute(in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest)))?;
    let real = follow_links("/".into(), &absolute)
        .with_context(|| format!("{} is a loop of symbolic links", path.display()))?;
    let names_new_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/") && !real.exists();
    Ok(if names_new_folder {
        real.join("")
    } else {
        real
    })
}

/// Refuses a grant that this machine could give only together with more.
fn check_enforceable(project: &Project, grant: &Grant) -> Result<()> {
    if matches!(grant, Grant::Read(_) | Grant::Write(_)) {
        return Ok(());
    }
    let sandbox = project.sandbox().context(UNCHANGED)?;
    let isolation = sandbox.isolation();
    let is_enforceable = if matches!(grant, Grant::Socket(_)) {
        isolation.has_sockets
    } else {
        isolation.has_loopback
    };
    ensure!(
        is_enforceable || isolation.level == exec::Level::Unconfined,
        "this machine's sandbox cannot open one {} without opening others. Nothing was granted; `mcp-cli doctor` gives the remedy",
        grant.kind()
    );
    Ok(())
}

fn allow(home: &Home, scope: Scope, grant: &Grant) -> Result<()> {
    if let Some(path) = grant.path() {
        let (shown, own) = (
            path.display(),
            [home.path(), &config::socket_dir()].map(|it| follow_links("/".into(), it)),
        );
        ensure!(
            !own.iter().flatten().any(|it| path.starts_with(it)),
            "{shown} is in mcp-cli's own state folder, which no grant opens"
        );
        match grant {
            _ if path.exists() => ensure!(
                !matches!(grant, Grant::Socket(_)) || policy::is_socket(path),
                "{shown} is not a Unix socket. Nothing was granted"
            ),
            Grant::Write(_) if path.starts_with(scope.root) || grant.value().ends_with('/') => {}
            Grant::Write(_) => ensure!(
                config::recent_refusals(home, scope.root).contains(grant),
                "{shown} does not exist. Nothing was granted; end the path with / to create that folder"
            ),
            _ => bail!("{shown} does not exist. Nothing was granted"),
        }
    }
    StoredGrants::grant(home, scope.key(), grant).context(UNCHANGED)?;
    config::create_granted_path(grant, scope.root)
        .with_context(|| format!("granted {grant}, but cannot create it"))?;
    println!("Granted {grant} to {}.\n{}", scope.name(), grant.effect());
    Ok(())
}

fn revoke(home: &Home, scope: Scope, spellings: &[Grant; 2]) -> Result<()> {
    let removed = spellings
        .iter()
        .map(|it| Ok(StoredGrants::revoke(home, scope.key(), it)?.then_some(it)));
    let removed = removed
        .collect::<Result<Vec<_>>>()
        .context(UNCHANGED)?
        .into_iter()
        .flatten()
        .next();
    let other = Scope {
        is_global: !scope.is_global,
        ..scope
    };
    let is_left = StoredGrants::load(home)?
        .of(other.key())
        .iter()
        .any(|it| spellings.contains(it));
    let how = if scope.is_global { "without" } else { "with" };
    let also = is_left.then(|| {
        format!(
            " It is still granted to {}; revoke that {how} --global.",
            other.name()
        )
    });
    match removed {
        Some(grant) => println!(
            "Revoked {grant} from {}.{}",
            scope.name(),
            also.unwrap_or_default()
        ),
        None => bail!(
            "{} is not granted to {}.{}",
            spellings[0],
            scope.name(),
            also.unwrap_or(" `mcp-cli allow` lists the grants.".into())
        ),
    }
    Ok(())
}

fn list(home: &Home, root: &Path) -> Result<()> {
    let stored = StoredGrants::load(home)?;
    let (own, global) = (stored.of(Some(root)), stored.of(None));
    let configured = home.config_file().load()?.sandbox.grants(root);
    let mut keys = Vec::from_iter(
        configured
            .write
            .into_iter()
            .map(|it| Grant::Write(it).to_string()),
    );
    keys.extend(configured.network.then(|| "all of the network".to_owned()));
    if own.is_empty() && global.is_empty() && keys.is_empty() {
        println!("Nothing is granted to {}.", root.display());
    }
    let section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            println!("{title}:\n  {}", lines.join("\n  "));
        }
    };
    section(
        &format!("Granted to {}", root.display()),
        own.iter().map(Grant::to_string).collect(),
    );
    section(
        "Granted to every project",
        global.iter().map(Grant::to_string).collect(),
    );
    section(
        &format!(
            "Granted to every project by {}",
            home.config_path().display()
        ),
        keys,
    );
    let refusals = config::recent_refusals(home, root)
        .into_iter()
        .filter(|it| !own.contains(it) && !global.contains(it));
    section(
        "Recent refusals, and the command that lifts each",
        refusals.map(|it| it.command()).collect(),
    );
    Ok(())
}
