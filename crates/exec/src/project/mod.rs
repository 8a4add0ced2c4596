//! Builds the commands that work on a project, from its policy.
//!
//! Invariant: nothing that a command can write decides what a later command may touch.

mod caches;
mod hints;
mod private_tmp;
mod refusals;
mod snapshot;
mod temp;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use policy::{Grants, Policy, TempFolders};

pub use hints::hints;
pub use refusals::{likely_causes, refused_reads};
pub use snapshot::{ProtectedChanges, ProtectedSnapshot};
pub use temp::remove_abandoned_temp_folders;

use self::temp::TempFolder;
use crate::launcher::tunnel;
use crate::network::is_proxy_variable;
use crate::{Command, Error, Network, Profile, Reach, Result, Sandbox};

/// These variables keep a command from waiting for a person, or from holding back its output.
const UNATTENDED: &[(&str, &str)] = &[
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
];

/// The folders and the network that one project's commands share.
pub struct ProjectCommands {
    build_caches: PathBuf,
    overlay_stores: PathBuf,
    sockets: PathBuf,
    /// This gives the grants as they are now, which may be long after a job's start.
    grants: Arc<dyn Fn() -> Grants + Send + Sync>,
    temp: Mutex<Option<(TempFolder, Arc<TempFolders>)>>,
}

impl ProjectCommands {
    /// Commands keep their caches under `cache`, and get an empty folder in place of `sockets`, where
    /// daemons listen. Nothing on disk is touched until the first command.
    pub fn new(
        cache: &Path,
        sockets: PathBuf,
        grants: impl Fn() -> Grants + Send + Sync + 'static,
    ) -> Self {
        Self {
            build_caches: cache.join("build"),
            overlay_stores: cache.join("layers"),
            sockets,
            grants: Arc::new(grants),
            temp: Mutex::new(None),
        }
    }

    /// Returns the folder in which commands may keep what they build.
    pub fn cache(&self) -> &Path {
        &self.build_caches
    }

    pub fn temp_folders(&self) -> Option<Arc<TempFolders>> {
        Some(self.temp.lock().as_ref()?.1.clone())
    }

    /// Builds a command that starts in the root, with the reach and the environment of `policy`.
    pub fn command(
        &self,
        sandbox: &Sandbox,
        policy: &Policy,
        program: impl Into<OsString>,
    ) -> Result<Command> {
        let (temp, grants) = (self.create_temp_folders()?, policy.grants());
        fs::create_dir_all(&self.build_caches).map_err(Error::preparing(&self.build_caches))?;
        let mut profile = self.profile(policy, &grants, &temp.tmpdir);
        let cache_variables = caches::arrange(
            sandbox,
            &mut profile,
            policy,
            &self.build_caches,
            &self.overlay_stores,
        );
        private_tmp::arrange(sandbox, &mut profile, policy, &temp.private_tmp);
        let has_proxy = !grants.network && sandbox.isolation().has_loopback;
        let callers = policy
            .environment()
            .variables()
            .iter()
            .filter(|(name, _)| !(has_proxy && is_proxy_variable(name)));
        let ssh = (has_proxy && !grants.hosts.is_empty())
            .then(|| write_ssh_script(&temp.tmpdir))
            .flatten();
        Ok(Command::new(program, profile)
            .cwd(policy.root())
            .envs(
                ssh.into_iter()
                    .flat_map(|script| [("GIT_SSH", script), ("GIT_SSH_VARIANT", "ssh".into())]),
            )
            .envs(callers)
            .envs(UNATTENDED.iter().copied())
            .envs(cache_variables)
            .env("TMPDIR", &temp.tmpdir))
    }

    /// Deletes the commands' temporary folder, as dropping `self` does.
    pub fn remove_temp_folder(&self) {
        self.temp.lock().take();
    }

    fn create_temp_folders(&self) -> Result<Arc<TempFolders>> {
        let mut slot = self.temp.lock();
        match &*slot {
            Some((temp, folders)) if temp.is_there() && folders.tmpdir.is_dir() => {
                return Ok(folders.clone());
            }
            Some(_) => tracing::info!("replacing the commands' temporary folder, which is gone"),
            None => {}
        }
        // No other project's commands can look into the folder of sockets.
        let other = std::env::temp_dir();
        let temp = TempFolder::create_in(&self.sockets)
            .or_else(|_| TempFolder::create_in(&other))
            .map_err(Error::preparing(&other))?;
        let folders = TempFolders {
            tmpdir: temp.path().join("tmp"),
            private_tmp: temp.path().join("upper"),
        };
        fs::create_dir(&folders.tmpdir).map_err(Error::preparing(&folders.tmpdir))?;
        Ok(slot.insert((temp, Arc::new(folders))).1.clone())
    }

    fn profile(&self, policy: &Policy, grants: &Grants, temp: &Path) -> Profile {
        let (root, access) = (policy.root(), policy.command_access(&grants.write));
        let mut profile = Profile::read_anywhere();
        profile.network = if grants.network {
            Network::Host
        } else {
            Network::Loopback
        };
        profile.own_servers = true;
        profile.reach = Some(Reach {
            name: String::new(),
            grants: self.grants.clone(),
            environment: policy.environment().clone(),
        });
        // Inside an overlay, these must stay what they are.
        profile
            .read
            .extend([root.to_owned()].into_iter().chain(access.git_dir.clone()));
        profile.write = vec![self.build_caches.clone(), temp.into()];
        profile.scratch.push(self.sockets.clone());
        if policy.read_only {
            profile.conceal(access.hidden);
            return profile;
        }
        profile.write.insert(0, root.into());
        profile
            .write
            .extend(grants.write.iter().chain(grants.open_sockets()).cloned());
        let outside_git_dir = access.git_dir.clone().filter(|dir| !dir.starts_with(root));
        profile.write.extend(outside_git_dir);
        profile.restrict(access);
        profile
    }
}

/// Writes an `ssh` that uses the proxy. Git prefers the user's `core.sshCommand` to it.
fn write_ssh_script(temp: &Path) -> Option<PathBuf> {
    let script = temp.join(".mcp-cli-ssh");
    if !script.exists() {
        // A rename follows no link that a command may have put there.
        let mut staged = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o700))
            .tempfile_in(temp)
            .ok()?;
        std::io::Write::write_all(
            &mut staged,
            tunnel::ssh_script(&std::env::current_exe().ok()?).as_bytes(),
        )
        .ok()?;
        staged.into_temp_path().persist(&script).ok()?;
    }
    Some(script)
}
