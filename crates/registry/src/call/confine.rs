//! Decides what a tool's processes can reach and what environment they get.
//!
//! Invariant: this is the only place where a tool's [`Command`] is made.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use exec::{Command, Limits, Network, Profile};
use tempfile::TempDir;

use super::CallContext;
use crate::catalog::Tool;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::layout::Layout;
use crate::secrets::{Environment, Secrets};
use crate::wrapped::command::installation;

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

#[derive(Clone)]
pub(super) struct Confinement {
    profile: Profile,
    cwd: PathBuf,
    home: PathBuf,
    path: Vec<PathBuf>,
    ours: Vec<(&'static str, OsString)>,
    /// The values of the tool's declared variables.
    pub(super) declared: BTreeMap<String, String>,
}

impl Confinement {
    pub(super) fn of_handler(layout: &Layout, tool: &Tool, context: CallContext) -> Result<Self> {
        Self::new(layout, tool, context, "home", Vec::new())
    }

    /// A wrapped server also gets the network, its own program and a home of its own for caches.
    pub(super) fn of_server(
        layout: &Layout,
        tool: &Tool,
        program: &str,
        context: CallContext,
    ) -> Result<Self> {
        // A tool could plant links in what it can write, and so choose what it reads.
        let planted = |path: &Path| {
            let path = disk::resolve(path.parent().unwrap_or(path));
            [&layout.home, &tool.dir]
                .into_iter()
                .chain(&tool.grants.write)
                .any(|folder| path.starts_with(folder))
                || project_to_read(layout).is_some_and(|root| path.starts_with(root))
        };
        let programs = installation(program, callers_path(context.env()), planted);
        let mut confinement = Self::new(layout, tool, context, "server", programs)?;
        confinement.profile.network = Network::Host;
        Ok(confinement)
    }

    fn new(
        layout: &Layout,
        tool: &Tool,
        context: CallContext,
        home: &str,
        programs: Vec<PathBuf>,
    ) -> Result<Self> {
        let home = tool.cache.join(home);
        disk::private_folder(&home)?;
        disk::private_folder(&tool.state)?;

        let (grants, resources) = (&tool.grants, tool.manifest.sandbox.resources);
        let mut profile = Profile::system_only();
        profile
            .read
            .extend(grants.read.iter().cloned().chain(programs));
        // Leaving out the project's folders keeps it from standing in for `curl` and seeing a secret.
        let runnable = |folder: &PathBuf| {
            profile
                .read
                .iter()
                .any(|readable| folder.starts_with(readable))
        };
        let mut path: Vec<_> = callers_path(context.env()).filter(runnable).collect();
        path.retain(|folder| !project_to_read(layout).is_some_and(|root| folder.starts_with(root)));
        for folder in SYSTEM_PATH.map(PathBuf::from) {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }

        profile.read.extend(
            [&*tool.dir]
                .into_iter()
                .chain(project_to_read(layout))
                .map(PathBuf::from),
        );
        profile.write.extend(
            [&tool.state, &home]
                .into_iter()
                .chain(&grants.write)
                .cloned(),
        );
        // One that lies under a writable folder is covered, and might be a planted link.
        let uncovered = |file: &&PathBuf| {
            !grants.write.iter().any(|folder| file.starts_with(folder)) && !file.is_symlink()
        };
        profile
            .write
            .extend(grants.state_files.iter().filter(uncovered).cloned());
        let access = context
            .policy
            .command_access(&Vec::from_iter(grants.write.iter().cloned()));
        if grants.write.is_empty() {
            profile.hide = access.hidden;
        } else {
            // A grant on the project or the home must not lead to what runs unconfined.
            profile.restrict(access);
            // The state folder is hidden, and so out of a write grant's reach already.
            if !tool.dir.starts_with(&layout.home)
                && grants
                    .write
                    .iter()
                    .any(|folder| tool.dir.starts_with(folder))
            {
                profile.protect.push(tool.dir.clone());
            }
        }
        profile.network = if grants.network {
            Network::Host
        } else {
            Network::Off
        };
        profile.limits = Limits {
            processes: resources.max_procs,
            memory_bytes: resources
                .max_memory_mb
                .map(|mebibytes| mebibytes.saturating_mul(1 << 20)),
        };

        let ours = vec![
            (
                "LANG",
                context
                    .env()
                    .get("LANG")
                    .map_or("C.UTF-8", String::as_str)
                    .into(),
            ),
            ("LIVEFOLDERS_TOOL", tool.name.clone().into()),
            ("MCP_CLI_ROOT", layout.root.clone().into()),
            ("MCP_CLI_STATE", tool.state.clone().into()),
        ];
        let declared = declared_values(layout, tool, context.env())?;
        Ok(Self {
            profile,
            cwd: tool.dir.clone(),
            home,
            path,
            ours,
            declared,
        })
    }

    /// Puts `folder` first on the PATH. Its entries are links to `target`.
    pub(super) fn add_programs(&mut self, folder: PathBuf, target: &Path) {
        self.profile
            .read
            .extend([folder.clone(), target.to_owned()]);
        self.path.insert(0, folder);
    }

    /// A folder for TMPDIR. It lies in the home, so that it costs no rule of its own.
    pub(super) fn temporary_folder(&self) -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix(".tmp")
            .tempdir_in(&self.home)
            .cannot("create a folder in", &self.home)
    }

    pub(super) fn command(self, program: impl Into<OsString>) -> Command {
        let path = std::env::join_paths(self.path).unwrap_or_else(|_| SYSTEM_PATH.join(":").into());
        Command::new(program, self.profile)
            .cwd(self.cwd)
            .envs(self.declared)
            .envs(self.ours)
            .env("HOME", self.home)
            .env("PATH", path)
    }
}

fn callers_path(context: &Environment) -> impl Iterator<Item = PathBuf> {
    context
        .get("PATH")
        .into_iter()
        .flat_map(std::env::split_paths)
        .filter(|folder| folder.is_absolute())
}

/// A root that holds the user's whole home is no project.
fn project_to_read(layout: &Layout) -> Option<&Path> {
    let holds_home =
        std::env::home_dir().is_some_and(|home| disk::resolve(&home).starts_with(&layout.root));
    Some(&*layout.root)
        .filter(|root| !holds_home && root.parent().is_some() && !root.starts_with(&layout.home))
}

fn declared_values(
    layout: &Layout,
    tool: &Tool,
    context: &Environment,
) -> Result<BTreeMap<String, String>> {
    if tool.manifest.env.is_empty() {
        return Ok(BTreeMap::new());
    }
    let secrets = Secrets::load(layout)?;
    let with_value = |variable: &crate::manifest::Variable| {
        Some((
            variable.name.clone(),
            secrets.value(tool, variable, context)?.to_owned(),
        ))
    };
    Ok(tool.manifest.env.iter().filter_map(with_value).collect())
}
