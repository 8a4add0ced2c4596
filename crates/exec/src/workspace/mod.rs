//! The policy and environment of commands that work on a project.
//!
//! Invariant: nothing that a command can write decides what a later command may touch.

mod git;
mod guarded;
mod hints;
mod temp;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

pub use guarded::Guarded;
pub use temp::remove_abandoned_temp_folders;

use self::temp::TempFolder;
use crate::{Command, Error, Network, Policy, Result};

/// The agent's own credentials, which it hands to every MCP server.
pub const AGENT_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "CURSOR_API_KEY",
    "GEMINI_API_KEY",
    "OPENAI_API_KEY",
];

/// Caches that builds must write. They are kept apart for each project, because the user's
/// own would carry a command's work into unconfined builds. `XDG_CACHE_HOME` is left alone:
/// fetched dependencies live there too.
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

/// Nobody is there to page or to type a password.
const UNATTENDED: &[(&str, &str)] = &[
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
];

/// Settings whose content other programs run unconfined, relative to the root.
const PROJECT_SETTINGS: &[&str] = &[
    ".claude",
    ".codex",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini",
    ".mcp-cli",
    ".mcp.json",
    ".vscode/mcp.json",
    ".zed/settings.json",
    "opencode.json",
    "opencode.jsonc",
];

/// The same in the user's home folder, for when a grant covers it.
const USER_SETTINGS: &[&str] = &[
    ".claude",
    ".claude.json",
    ".codex",
    ".config/git",
    ".cursor",
    ".gemini",
    ".gitconfig",
];

/// What must stay read-only under any grant that covers `root` or the user's home folder.
pub fn protected_paths(root: &Path) -> Vec<PathBuf> {
    let mut policy = Policy::default();
    protect(root, std::env::home_dir().as_deref(), &mut policy);
    policy.protect
}

/// Also grants the git directory, where that lies outside the root.
fn protect(root: &Path, user_home: Option<&Path>, policy: &mut Policy) {
    git::add_rules(root, policy);
    policy
        .protect
        .extend(PROJECT_SETTINGS.iter().map(|name| root.join(name)));
    if let Some(user) = user_home {
        policy
            .protect
            .extend(USER_SETTINGS.iter().map(|name| user.join(name)));
    }
}

#[derive(Clone, Debug)]
pub struct Places {
    /// The project, with links resolved.
    pub root: PathBuf,
    /// `$MCP_CLI_HOME`, which commands cannot see.
    pub home: PathBuf,
    /// This project's build caches. It may lie inside `home`.
    pub cache: PathBuf,
    /// Where daemons listen. Commands get an empty folder of their own in its place.
    pub sockets: PathBuf,
}

/// What the user has changed from the defaults.
#[derive(Clone, Debug, Default)]
pub struct Grants {
    /// Naming a protected path, or one inside it, lifts the protection there.
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    pub network: bool,
}

pub struct Workspace {
    places: Places,
    grants: Box<dyn Fn() -> Grants + Send + Sync>,
    temp: Mutex<Option<TempFolder>>,
}

impl Workspace {
    /// Touches nothing on disk until the first command.
    pub fn new(places: Places, grants: Grants) -> Self {
        Self::following(places, move || grants.clone())
    }

    /// Asks for the grants anew at each command.
    pub fn following(places: Places, grants: impl Fn() -> Grants + Send + Sync + 'static) -> Self {
        Self {
            places,
            grants: Box::new(grants),
            temp: Mutex::new(None),
        }
    }

    /// The folder that commands may keep build caches in.
    pub fn cache(&self) -> &Path {
        &self.places.cache
    }

    /// A command in the root, with the caller's environment less the agent's keys.
    pub fn command(
        &self,
        program: impl Into<OsString>,
        caller_env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Result<Command> {
        let temp = self.temp_folder()?;
        fs::create_dir_all(self.cache()).map_err(Error::preparing(self.cache()))?;
        let mut command = Command::new(program, self.policy(&temp))
            .cwd(&self.places.root)
            .envs(caller_env)
            .envs(UNATTENDED.iter().copied())
            .env("TMPDIR", temp);
        command
            .env
            .retain(|name, _| !AGENT_KEYS.iter().any(|key| name == key));
        for (variable, folder) in CACHES {
            let chosen = command
                .env
                .get(std::ffi::OsStr::new(variable))
                .map(Path::new);
            let writable = |path: &Path| command.policy.write.iter().any(|w| path.starts_with(w));
            if !chosen.is_some_and(writable) {
                command = command.env(variable, self.cache().join(folder));
            }
        }
        Ok(command)
    }

    /// Deletes the commands' temporary folder, as dropping the workspace does.
    pub fn remove_temp_folder(&self) {
        self.temp.lock().take();
    }

    fn temp_folder(&self) -> Result<PathBuf> {
        let mut slot = self.temp.lock();
        if let Some(temp) = slot.as_ref().filter(|temp| temp.is_there()) {
            return Ok(temp.path().into());
        }
        let parent = std::env::temp_dir();
        let temp = TempFolder::create_in(&parent).map_err(Error::preparing(&parent))?;
        Ok(slot.insert(temp).path().into())
    }

    fn policy(&self, temp: &Path) -> Policy {
        let Places {
            root,
            home,
            cache,
            sockets,
        } = &self.places;
        let grants = (self.grants)();
        let mut policy = Policy::read_anywhere();
        policy.network = if grants.network {
            Network::Host
        } else {
            Network::Loopback
        };
        policy.write = vec![root.clone(), cache.clone(), temp.into()];
        policy.write.extend(grants.write.iter().cloned());
        policy.hide = vec![home.clone()];
        policy.hide.extend(grants.hide.iter().cloned());
        policy.scratch.push(sockets.clone());

        let user = std::env::home_dir();
        policy
            .hide
            .extend(user.iter().map(|user| user.join(".mcp-cli")));
        let is_granted = |user: &&Path| grants.write.iter().any(|grant| user.starts_with(grant));
        protect(root, user.as_deref().filter(is_granted), &mut policy);
        policy.protect.retain(|path| !grants.write.contains(path));
        policy
    }
}
