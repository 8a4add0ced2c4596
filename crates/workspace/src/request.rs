//! One call's view of the workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use config::Config;
use policy::Policy;
use protocol::methods::mcp::{CallContext, Client};
use vfs::{Cancel, Naming, RelPath, Vfs};

use crate::{Caller, Error, Kind, Result, Workspace};

pub struct Request<'a> {
    pub caller: &'a Caller,
    pub client: Option<Client>,
    /// Which of the session's conversations or subagents calls, if that is known.
    pub agent: Option<String>,
    /// The folder that the client was started in, or the same folder of this worktree.
    pub(crate) launch: RelPath,
    full_ids: bool,
    pub cancel: &'a Cancel,
    pub meter: &'a Meter,
    pub(crate) workspace: &'a Workspace,
    /// The settings as they were when the request arrived.
    pub(crate) config: Arc<Config>,
    /// The project's files, under this request's policy.
    pub(crate) vfs: Vfs,
    /// The index's build pauses while this is held.
    _foreground: Option<search::ForegroundGuard<'a>>,
}

impl<'a> Request<'a> {
    /// Begins a request under the settings on disk now.
    ///
    /// One that is only `about_the_daemon` works whatever `config.toml` holds, so that an error in
    /// that file can be found. Being quick and often polled, it does not pause the index's build.
    pub fn begin(
        workspace: &'a Workspace,
        caller: &'a Caller,
        cancel: &'a Cancel,
        meter: &'a Meter,
        about_the_daemon: bool,
    ) -> Result<Self> {
        let _foreground = (!about_the_daemon).then(|| workspace.search.foreground_request());
        let (config, mut policy) = match about_the_daemon {
            true => workspace.settings.load_or_last()?,
            false => workspace.settings.load()?,
        };
        policy.masker = match about_the_daemon {
            true => workspace.secrets.latest(),
            false => workspace.secrets.refresh(Some(&caller.variables)),
        };
        policy.temp_folders = workspace.commands.temp_folders();
        policy.dependency_files = workspace.dependency_files.lock().clone();
        let vfs = workspace
            .vfs
            .with_policy(policy.with_environment(caller.environment.clone()));
        Ok(Self {
            caller,
            client: None,
            agent: None,
            launch: RelPath::default(),
            full_ids: false,
            cancel,
            meter,
            workspace,
            config,
            vfs,
            _foreground,
        })
    }

    /// Returns this request as made from the place, and under the rules, that `context` gives.
    pub fn in_context(&self, context: &CallContext) -> Result<Self> {
        let root = self.root();
        let parse = |path: &String| RelPath::parse(path).as_path().to_owned();
        let launch = context
            .launch_folder
            .as_ref()
            .map_or_else(|| root.to_owned(), parse);
        let launch_here = same_place(root, &launch);
        let mut policy = self.workspace.claude_settings.apply(
            self.policy().clone(),
            context,
            &launch,
            &launch_here,
        );
        policy.client_roots = context.read_roots.iter().map(parse).collect();
        policy.read_only |= context.read_only;
        policy.masker = self.policy().masker.clone();
        policy.temp_folders = self.policy().temp_folders.clone();
        policy.dependency_files = self.policy().dependency_files.clone();
        let folder = match context.folder.as_ref().map(parse) {
            None => RelPath::default(),
            Some(folder) if folder == root => RelPath::default(),
            Some(folder) => folder
                .canonicalize()
                .ok()
                .and_then(|real| Some(RelPath::from_path(real.strip_prefix(root).ok()?)))
                .ok_or_else(|| {
                    let message = format!(
                        "your folder {} is not in {}. Nothing was done",
                        folder.display(),
                        root.display()
                    );
                    Error::new(Kind::OutsideRoot, message)
                })?,
        };
        Ok(Self {
            client: context.client,
            agent: context.agent.clone(),
            launch: RelPath::within(root, &launch_here),
            full_ids: context.full_ids,
            config: self.config.clone(),
            vfs: self.vfs.with_policy(policy).with_naming(Naming {
                folder,
                absolute: context.full_paths,
            }),
            _foreground: None,
            ..*self
        })
    }

    /// Returns the caller's folder, where its relative paths start.
    pub fn folder(&self) -> &RelPath {
        &self.vfs.naming().folder
    }

    /// Fails unless the caller may use a tool or method that can write. Those that only start
    /// confined processes also work in a read-only turn, since the sandbox then enforces it.
    pub fn check_may_write(&self, name: &str) -> Result<()> {
        let is_confined = matches!(
            name,
            "run" | "tool.run" | "tool.input" | "tool.kill" | "registry.call"
        );
        let scope = match (
            self.caller.read_only,
            self.policy().read_only && !is_confined,
        ) {
            (true, _) => "session is read-only",
            (_, true) => "turn is read-only, as the user set the agent's sandbox",
            _ => return Ok(()),
        };
        Err(Error::new(
            Kind::Denied,
            format!("{name} is refused, because this {scope}. Nothing was changed"),
        ))
    }

    /// Fails if the user has denied this tool to the caller's client.
    pub fn check_tool_allowed(&self, name: &str) -> Result<()> {
        let rule = self
            .policy()
            .rule_against_tool(name)
            .filter(|_| self.client == Some(Client::ClaudeCode));
        rule.map_or(Ok(()), |rule| {
            Err(Error::new(
                Kind::Denied,
                format!("{name} is denied by {rule}. Nothing was done"),
            ))
        })
    }

    /// Fails if a `Bash(…)` rule denies any command that `argv` names. Such rules bind only agents.
    pub fn check_command_allowed(&self, argv: &[String]) -> Result<()> {
        if !self.has_command_rules() {
            return Ok(());
        }
        match self.rule_against(&crate::shell::commands(argv)) {
            Some(rule) => Err(Error::new(
                Kind::Denied,
                format!(
                    "this command is denied by {rule}. Nothing was run; only the user can change the rule"
                ),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn has_command_rules(&self) -> bool {
        let is_person = self.caller.command_line && self.client != Some(Client::ClaudeCode);
        !is_person && self.policy().has_command_rules()
    }

    pub(crate) fn rule_against(&self, commands: &[Vec<String>]) -> Option<String> {
        let rule = |words: &Vec<String>| self.policy().rule_against_command(words);
        commands.iter().find_map(rule).map(|it| it.to_string())
    }

    pub fn root(&self) -> &Path {
        self.vfs.root()
    }

    pub(crate) fn policy(&self) -> &Policy {
        self.vfs.policy()
    }

    pub(crate) fn sandbox(&self) -> exec::Sandbox {
        self.workspace.sandbox.with_options(self.policy().sandbox())
    }

    /// Prints a path so that this caller can pass it back as a target.
    pub fn show(&self, path: &RelPath) -> String {
        self.vfs.show(path).to_string()
    }

    /// Prints the id of a job, a transaction or a cursor so that this caller can pass it back.
    pub fn show_id(&self, id: impl std::fmt::Display) -> String {
        match self.full_ids {
            true => format!("{id}@{}", self.root().display()),
            false => id.to_string(),
        }
    }

    pub fn check_cancelled(&self) -> Result<()> {
        match self.cancel.is_cancelled() {
            true => Err(Error::cancelled()),
            false => Ok(()),
        }
    }
}

/// Finds the folder of `root` that has the place which `folder` has in its own worktree.
fn same_place(root: &Path, folder: &Path) -> PathBuf {
    let top = if folder.starts_with(root) {
        root
    } else {
        worktree::project_of(folder)
    };
    root.iter()
        .chain(folder.strip_prefix(top).into_iter().flatten())
        .collect()
}

/// What a request reports for `metrics`.
#[derive(Default)]
pub struct Meter {
    pub cache_hits: AtomicU64,
    pub bytes_before: AtomicU64,
    pub bytes_after: AtomicU64,
    /// This is the registry's `TOOL/ENDPOINT` that was called, and whether it succeeded.
    pub endpoint: std::sync::OnceLock<(String, bool)>,
}

impl Meter {
    pub(crate) fn cache_hit(&self, was_hit: bool) {
        self.cache_hits.fetch_add(was_hit.into(), Relaxed);
    }

    /// Records that a reply was compacted. Both sizes must be measured, never estimated.
    pub fn compacted(&self, before: usize, after: usize) {
        self.bytes_before.fetch_add(before as u64, Relaxed);
        self.bytes_after.fetch_add(after as u64, Relaxed);
    }
}
