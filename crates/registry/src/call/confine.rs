//! Decides what a tool's processes can reach and what environment they get.
//!
//! Invariant: this is the only place where a tool's [`Command`] is made.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use exec::{Command, Limits, Network, Profile, Sandbox};
use policy::Policy;
use tempfile::TempDir;
use vfs::Cancel;

use crate::disk;
use crate::error::{IoContext, Result};
use crate::layout::Layout;
use crate::secrets::Secrets;
use crate::tool::Tool;
use crate::wrapped::command::installation;

pub(super) type Variables = BTreeMap<String, String>;

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// What one call takes from the request that made it.
#[derive(Clone, Copy)]
pub struct CallContext<'a> {
    /// The policy's environment supplies PATH, LANG and the variables that a tool was granted.
    pub policy: &'a Policy,
    pub cancel: &'a Cancel,
    /// This timeout applies to each handler that sets none of its own.
    pub timeout: Duration,
    pub sandbox: &'a Sandbox,
}

#[derive(Clone)]
pub(super) struct Confinement {
    profile: Profile,
    cwd: PathBuf,
    home: PathBuf,
    path: Vec<PathBuf>,
    ours: Vec<(&'static str, OsString)>,
    /// These are the values of the tool's declared variables.
    pub(super) declared: Variables,
}

impl Confinement {
    pub(super) fn of_handler(tool: &Tool, policy: &Policy) -> Result<Self> {
        Self::new(tool, policy, "home", Vec::new())
    }

    /// A wrapped server also gets the network, its own program and a home of its own for caches.
    pub(super) fn of_server(tool: &Tool, program: &str, policy: &Policy) -> Result<Self> {
        // A tool could plant links in what it can write, and so choose what it reads.
        let planted = |path: &Path| {
            let path = disk::resolve(path.parent().unwrap_or(path));
            let own = [&tool.layout.home, &tool.dir].into_iter();
            is_within(&path, own.chain(&tool.grants.write))
                || is_within(&path, project_to_read(&tool.layout))
        };
        let programs = installation(program, callers_path(policy), planted);
        let mut confinement = Self::new(tool, policy, "server", programs)?;
        confinement.profile.network = Network::Host;
        Ok(confinement)
    }

    fn new(tool: &Tool, policy: &Policy, home: &str, programs: Vec<PathBuf>) -> Result<Self> {
        let home = tool.cache.join(home);
        disk::private_folder(&home)?;
        disk::private_folder(&tool.state)?;

        let (grants, resources) = (&tool.grants, tool.manifest.sandbox.resources);
        let project = project_to_read(&tool.layout);
        let mut profile = Profile::system_only();
        profile.read.extend(grants.read.iter().cloned());
        profile.read.extend(programs);
        // The project's folders stay off the PATH, so that it cannot replace `curl` and see a secret.
        let mut path: Vec<_> = callers_path(policy).collect();
        path.retain(|folder| is_within(folder, &profile.read) && !is_within(folder, project));
        for folder in SYSTEM_PATH.map(PathBuf::from) {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }

        profile.read.push(tool.dir.clone());
        profile.read.extend(project.cloned());
        let granted_writes = Vec::from_iter(grants.write.iter().cloned());
        profile.write.extend([tool.state.clone(), home.clone()]);
        profile.write.extend_from_slice(&granted_writes);
        // A state file under a writable folder needs no rule, and might be a planted link.
        let uncovered = |file: &&PathBuf| !is_within(file, &grants.write) && !file.is_symlink();
        let state_files = grants.state_files.iter().filter(uncovered);
        profile.write.extend(state_files.cloned());
        let access = policy.command_access(&granted_writes);
        if grants.write.is_empty() {
            profile.conceal(access.hidden);
        } else {
            // A grant on the project or the home must not lead to what runs unconfined.
            profile.restrict(access);
            // The state folder is hidden, and so out of a write grant's reach already.
            if !tool.dir.starts_with(&tool.layout.home) && is_within(&tool.dir, &grants.write) {
                profile.protect.push(tool.dir.clone());
            }
        }
        if grants.network {
            profile.network = Network::Host;
        }
        profile.limits = Limits {
            processes: resources.max_procs,
            memory_bytes: resources.max_memory_mb.map(|mb| mb.saturating_mul(1 << 20)),
        };

        let env = policy.environment().variables();
        let ours = vec![
            ("LANG", env.get("LANG").map_or("C.UTF-8", |it| it).into()),
            ("LIVEFOLDERS_TOOL", tool.name.clone().into()),
            ("MCP_CLI_ROOT", tool.layout.root.clone().into()),
            ("MCP_CLI_STATE", tool.state.clone().into()),
        ];
        let declared = declared_values(tool, env)?;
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
        self.profile.read.extend([folder.clone(), target.into()]);
        self.path.insert(0, folder);
    }

    /// Creates a folder for TMPDIR. It lies in the private home, so it needs no rule of its own.
    pub(super) fn temporary_folder(&self) -> Result<TempDir> {
        TempDir::with_prefix_in(".tmp", &self.home).cannot("create a folder in", &self.home)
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

fn is_within<'a>(path: &Path, folders: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    folders.into_iter().any(|folder| path.starts_with(folder))
}

fn callers_path(policy: &Policy) -> impl Iterator<Item = PathBuf> {
    let path = policy.environment().variables().get("PATH");
    let folders = path.into_iter().flat_map(std::env::split_paths);
    folders.filter(|folder| folder.is_absolute())
}

/// Returns the root, unless it is `/`, holds the user's home folder or lies in `$MCP_CLI_HOME`.
fn project_to_read(layout: &Layout) -> Option<&PathBuf> {
    let root = &layout.root;
    let holds_home = std::env::home_dir().is_some_and(|it| disk::resolve(&it).starts_with(root));
    (!holds_home && root.parent().is_some() && !root.starts_with(&layout.home)).then_some(root)
}

fn declared_values(tool: &Tool, env: &Variables) -> Result<Variables> {
    if tool.manifest.env.is_empty() {
        return Ok(Variables::new());
    }
    let secrets = Secrets::load(&tool.layout)?;
    let with_value = |variable| {
        let value = secrets.value(tool, variable, env)?;
        Some((variable.name.clone(), value.to_owned()))
    };
    Ok(tool.manifest.env.iter().filter_map(with_value).collect())
}
