//! Builds the commands that work on a project, from its policy.
//!
//! Invariant: nothing that a command can write decides what a later command may touch.

mod hints;
mod refusals;
mod snapshot;
mod temp;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use policy::Policy;

pub use hints::hints;
pub use refusals::{read_hint, refused_reads};
pub use snapshot::{ProtectedChanges, ProtectedSnapshot};
pub use temp::remove_abandoned_temp_folders;

use self::temp::TempFolder;
use crate::{Command, Error, Network, Profile, Result};

/// Builds must write these caches. Each project has its own, because the user's would carry a
/// command's work into unconfined builds. `XDG_CACHE_HOME` is left alone, because fetched
/// dependencies live there too.
const CACHES: &[(&str, &str)] = &[
    ("CCACHE_DIR", "ccache"),
    ("GOCACHE", "go-build"),
    ("GOLANGCI_LINT_CACHE", "golangci-lint"),
    ("npm_config_cache", "npm"),
    ("PIP_CACHE_DIR", "pip"),
    ("SCCACHE_DIR", "sccache"),
    ("STATICCHECK_CACHE", "staticcheck"),
    ("UV_CACHE_DIR", "uv"),
    ("ZIG_GLOBAL_CACHE_DIR", "zig"),
];

/// These variables keep a command from waiting for a person, or from holding back its output.
const UNATTENDED: &[(&str, &str)] = &[
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
];

/// The folders that one project's commands share.
pub struct ProjectCommands {
    cache: PathBuf,
    sockets: PathBuf,
    temp: Mutex<Option<TempFolder>>,
}

impl ProjectCommands {
    /// Commands keep build caches in `cache`, and get an empty folder in place of `sockets`, where
    /// daemons listen. Nothing on disk is touched until the first command.
    pub fn new(cache: PathBuf, sockets: PathBuf) -> Self {
        Self {
            cache,
            sockets,
            temp: Mutex::new(None),
        }
    }

    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// Builds a command that starts in the root, with the reach and the environment of `policy`.
    pub fn command(&self, policy: &Policy, program: impl Into<OsString>) -> Result<Command> {
        let temp = self.temp_folder()?;
        fs::create_dir_all(&self.cache).map_err(Error::preparing(&self.cache))?;
        let mut command = Command::new(program, self.profile(policy, &temp))
            .cwd(policy.root())
            .envs(policy.environment().variables())
            .envs(UNATTENDED.iter().copied())
            .env("TMPDIR", temp);
        for (variable, folder) in CACHES {
            let chosen = command.env.get(OsStr::new(variable)).map(Path::new);
            let writable = |path: &Path| command.profile.write.iter().any(|w| path.starts_with(w));
            if !chosen.is_some_and(writable) {
                command = command.env(variable, self.cache.join(folder));
            }
        }
        Ok(command)
    }

    /// Deletes the commands' temporary folder, as dropping `self` does.
    pub fn remove_temp_folder(&self) {
        self.temp.lock().take();
    }

    fn temp_folder(&self) -> Result<PathBuf> {
        let mut slot = self.temp.lock();
        match &*slot {
            Some(temp) if temp.is_there() => return Ok(temp.path().into()),
            Some(_) => tracing::info!("replacing the commands' temporary folder, which is gone"),
            None => {}
        }
        let parent = std::env::temp_dir();
        let temp = TempFolder::create_in(&parent).map_err(Error::preparing(&parent))?;
        Ok(slot.insert(temp).path().into())
    }

    fn profile(&self, policy: &Policy, temp: &Path) -> Profile {
        let (root, grants) = (policy.root(), policy.grants());
        let access = policy.command_access(&grants.write);
        let mut profile = Profile::read_anywhere();
        profile.network = if grants.network {
            Network::Host
        } else {
            Network::Loopback
        };
        profile.write = vec![self.cache.clone(), temp.into()];
        profile.scratch.push(self.sockets.clone());
        if policy.read_only {
            profile.conceal(access.hidden);
            return profile;
        }
        profile.write.insert(0, root.into());
        profile.write.extend(grants.write.iter().cloned());
        let outside_git_dir = access.git_dir.clone().filter(|dir| !dir.starts_with(root));
        profile.write.extend(outside_git_dir);
        profile.restrict(access);
        profile
    }
}
