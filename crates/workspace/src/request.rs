//! One call's view of the workspace.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use config::Config;
use policy::Policy;
use vfs::{Cancel, RelPath, Vfs};

use crate::{Caller, Error, Naming, Result, Workspace};

pub struct Request<'a> {
    pub caller: &'a Caller,
    pub naming: Naming,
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
        naming: Naming,
        cancel: &'a Cancel,
        meter: &'a Meter,
        about_the_daemon: bool,
    ) -> Result<Self> {
        let _foreground = (!about_the_daemon).then(|| workspace.search.foreground_request());
        let (config, policy) = match about_the_daemon {
            true => workspace.settings.load_or_last()?,
            false => workspace.settings.load()?,
        };
        let vfs = workspace
            .vfs
            .with_policy(policy.with_environment(caller.environment.clone()));
        Ok(Self {
            caller,
            naming,
            cancel,
            meter,
            workspace,
            config,
            vfs,
            _foreground,
        })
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
        match self.naming.full_paths {
            true => RelPath::from_path(&self.root().join(path.as_path())).to_string(),
            false => path.to_string(),
        }
    }

    /// Prints the id of a job, a transaction or a cursor so that this caller can pass it back.
    pub fn show_id(&self, id: impl std::fmt::Display) -> String {
        match self.naming.full_ids {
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

/// What a request reports for `metrics`.
#[derive(Default)]
pub struct Meter {
    pub cache_hits: AtomicU64,
    pub bytes_before: AtomicU64,
    pub bytes_after: AtomicU64,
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
