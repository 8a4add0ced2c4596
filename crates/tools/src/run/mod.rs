//! Commands: the sandbox that all engines share, the project's jobs, and the `run` tool.

mod report;
mod sources;
mod start;
mod tool;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use config::sections::sandbox as settings;
use exec::{Grants, Jobs, Places, Replies, Sandbox};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use report::Report;
pub use start::{Aftermath, kill, run, wait};
pub(crate) use tool::tool;

use crate::{Error, Kind, Project, Result, Service, Session};

pub type Job = exec::Job<Aftermath>;

/// Enough for SIGTERM, its second of grace, and SIGKILL.
const KILL_PATIENCE: Duration = Duration::from_secs(3);

pub struct Engine {
    /// Follows `config.toml`, as `workspace` does.
    pub sandbox: Arc<Sandbox>,
    pub workspace: Arc<exec::Workspace>,
    jobs: Jobs<Aftermath>,
    /// Registry tools' long replies, which `log:` names too.
    pub replies: Replies,
    /// The sessions that have been told what this machine's sandbox lacks.
    warned: Mutex<HashSet<String>>,
}

impl Engine {
    pub(crate) fn open(project: &Project) -> Self {
        let file = Arc::new(project.home.config_file());
        // A faulty file grants nothing. Each call reports the fault itself.
        let settings = move || {
            file.load()
                .map(|config| config.sandbox.clone())
                .unwrap_or_default()
        };
        let (root, cache) = (
            project.root().to_owned(),
            project.home.cache_dir(project.root()),
        );
        let places = Places {
            root: root.clone(),
            home: project.home.path().to_owned(),
            cache: cache.join("build"),
            sockets: config::socket_dir(),
        };
        let for_sandbox = settings.clone();
        let grants = move || {
            let settings = settings();
            Grants {
                write: settings
                    .write
                    .iter()
                    .filter_map(|path| path.resolve_grant(&root))
                    .collect(),
                hide: settings
                    .hide
                    .iter()
                    .filter_map(|path| path.resolve(&root))
                    .collect(),
                network: settings.network,
            }
        };
        let jobs = cache.join("jobs");
        Self {
            sandbox: Arc::new(Sandbox::following(move || sandbox_options(&for_sandbox()))),
            workspace: Arc::new(exec::Workspace::following(places, grants)),
            replies: Replies::beside(&jobs),
            jobs: Jobs::new(jobs),
            warned: Mutex::default(),
        }
    }

    pub fn job(&self, id: &str) -> Result<Arc<Job>> {
        Ok(self.jobs.get(id)?)
    }

    /// What `log:JOB` names: a plain UTF-8 file, which only ever grows.
    pub fn log_path(&self, id: &str) -> Result<PathBuf> {
        Ok(self.jobs.log_path(id)?)
    }
}

impl Service for Engine {
    fn status(&self) -> Option<(&'static str, Value)> {
        Some(("running_jobs", json!(self.jobs.running())))
    }

    fn is_busy(&self) -> bool {
        self.jobs.running() > 0
    }

    fn shut_down(&self) {
        self.jobs.kill_all(KILL_PATIENCE);
        self.workspace.remove_temp_folder();
    }
}

pub fn sandbox_options(settings: &settings::Sandbox) -> exec::Options {
    let mode = match settings.mode {
        settings::Mode::Strict => exec::Mode::Strict,
        settings::Mode::Warn => exec::Mode::Warn,
        settings::Mode::Disabled => exec::Mode::Disabled,
    };
    exec::Options {
        mode,
        namespaces: settings.namespaces,
    }
}

/// The environment that a session's commands start from.
pub fn environment(session: &Session) -> BTreeMap<String, String> {
    session.env.clone().unwrap_or_else(|| {
        let ours = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
        ["PATH", "HOME", "LANG"]
            .into_iter()
            .filter_map(ours)
            .collect()
    })
}

impl From<exec::Error> for Error {
    fn from(error: exec::Error) -> Self {
        use exec::Error as E;
        use std::io::ErrorKind as Io;
        let kind = match &error {
            E::Unavailable { .. } => Kind::Unsupported,
            E::Spawn { source, .. } => match source.kind() {
                Io::NotFound => Kind::NotFound,
                Io::PermissionDenied => Kind::Denied,
                Io::ArgumentListTooLong => Kind::TooLarge,
                Io::InvalidInput => Kind::BadParams,
                _ => Kind::Io,
            },
            E::Lost(_) => Kind::OutcomeUnknown,
            E::TooMuchOutput { .. } | E::TooManyJobs { .. } => Kind::TooLarge,
            E::NoSuchJob { .. } => Kind::NotFound,
            E::Setup(_) | E::Prepare { .. } | E::Log(_) => Kind::Io,
        };
        Self::new(kind, error)
    }
}
