//! Decides what a tool's processes can reach and what environment they get.
//!
//! Invariant: this is the only place where a tool's [`Command`] is made.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use exec::{Command, Limits, Network, Profile, Reach, Sandbox};
use policy::{CommandAccess, Policy, fold_path};
use tempfile::TempDir;
use vfs::Cancel;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::grants::below_project;
use crate::readable::{Readable, SYSTEM_PATH, is_within, project_of};
use crate::secrets::Secrets;
use crate::tool::Tool;

pub(super) type Variables = BTreeMap<String, String>;

/// SQLite keeps these files beside a database.
const SQLITE_SUFFIXES: [&str; 3] = ["-journal", "-wal", "-shm"];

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

pub(super) struct Confinement {
    pub(super) profile: Profile,
    cwd: PathBuf,
    home: PathBuf,
    path: Vec<PathBuf>,
    ours: Vec<(&'static str, OsString)>,
    /// These are the values of the tool's declared variables.
    pub(super) declared: Variables,
}

impl Confinement {
    pub(super) fn of_handler(tool: &Tool, policy: &Policy) -> Result<Self> {
        let readable = Readable::by_handler(tool, policy.environment());
        Self::new(tool, policy, "home", readable)
    }

    /// A wrapped server also gets its own program, a home for caches and, unless the tool
    /// declares hosts, the network.
    pub(super) fn of_server(tool: &Tool, program: &str, policy: &Policy) -> Result<Self> {
        let readable = Readable::by_server(tool, program, policy.environment());
        let mut confinement = Self::new(tool, policy, "server", readable)?;
        if !tool.grants.server_has_hosts_only {
            confinement.profile.network = Network::Host;
        }
        Ok(confinement)
    }

    fn new(tool: &Tool, policy: &Policy, home: &str, readable: Readable) -> Result<Self> {
        let home = tool.cache.join(home);
        disk::private_folder(&home)?;
        disk::private_folder(&tool.state)?;

        let (grants, resources) = (&tool.grants, tool.manifest.sandbox.resources);
        let Readable { mut profile, path } = readable;
        let mut writes = Vec::from_iter(grants.write.iter().filter(|it| it.is_absolute()).cloned());
        let access = policy.command_access(&writes);
        writes.extend(project_writes(tool, &access)?);
        // A linked worktree keeps its history outside the root.
        if project_of(tool).is_some_and(|root| root.join(".git").is_file()) {
            profile.read.extend(access.git_dir.clone());
        }
        profile.write.extend([tool.state.clone(), home.clone()]);
        profile.write.extend_from_slice(&writes);
        // A state file under a writable folder needs no rule, and might be a planted link.
        let uncovered = |file: &&PathBuf| !is_within(file, &writes) && !file.is_symlink();
        for file in grants.state_files.iter().filter(uncovered) {
            profile.write.push(file.clone());
            profile.creatable.extend(SQLITE_SUFFIXES.map(|suffix| {
                let mut journal = file.clone();
                journal.as_mut_os_string().push(suffix);
                journal
            }));
        }
        if writes.is_empty() {
            profile.conceal(access.hidden);
        } else {
            // A grant on the project or the home must not lead to what runs unconfined.
            profile.restrict(access);
            // The state folder is hidden, and so out of a write grant's reach already.
            if !tool.dir.starts_with(&tool.layout.home) && is_within(&tool.dir, &writes) {
                profile.protect.push(tool.dir.clone());
            }
        }
        if grants.network {
            profile.network = Network::Host;
        } else if !grants.hosts.is_empty() {
            let hosts = grants.hosts.iter().cloned();
            profile.network = Network::Loopback;
            profile.reach = Some(Reach::to_hosts(
                tool.dir.display(),
                hosts,
                policy.environment(),
            ));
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

    pub(super) fn command(&self, program: impl Into<OsString>) -> Command {
        let path =
            std::env::join_paths(&self.path).unwrap_or_else(|_| SYSTEM_PATH.join(":").into());
        Command::new(program, self.profile.clone())
            .cwd(&self.cwd)
            .envs(&self.declared)
            .envs(self.ours.clone())
            .env("HOME", &self.home)
            .env("PATH", path)
    }
}

/// Returns the declared paths in the project that may be written, and creates those that end in `/`.
///
/// The user agreed to them for any project, so none may lead through a link or open what is closed.
fn project_writes(tool: &Tool, access: &CommandAccess) -> Result<Vec<PathBuf>> {
    let Some(root) = project_of(tool) else {
        return Ok(Vec::new());
    };
    let hidden = &access.hidden;
    let closed = [
        &access.protected,
        &hidden.denied,
        &hidden.secrets,
        &hidden.state,
    ];
    let mut paths = Vec::new();
    for declared in &tool.manifest.sandbox.fs.write {
        let Some(rest) = below_project(declared) else {
            continue;
        };
        let path: PathBuf = root.join(rest).components().collect();
        let folded = fold_path(&path);
        if closed
            .iter()
            .copied()
            .flatten()
            .any(|it| folded.starts_with(fold_path(it)))
        {
            continue;
        }
        if path
            .ancestors()
            .take_while(|it| it != root)
            .any(Path::is_symlink)
        {
            return Err(Error::Denied(format!(
                "`{}` leads through a symbolic link, which is not followed here; declare its target in `sandbox.fs.write`",
                declared.display()
            )));
        }
        if declared.as_os_str().as_encoded_bytes().ends_with(b"/") && !path.exists() {
            std::fs::create_dir_all(&path).cannot("create", &path)?;
        }
        paths.push(path);
    }
    Ok(paths)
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
