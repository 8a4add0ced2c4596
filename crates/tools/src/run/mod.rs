//! Commands: the sandbox that all engines share, the project's jobs, and the `run` tool.

mod report;
mod sources;
mod start;
mod tool;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use exec::{Jobs, Replies, Sandbox};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use report::Report;
pub use start::{Aftermath, kill, run, wait};
pub(crate) use tool::tool;

use crate::{Error, Kind, Project, Result, Service};

pub type Job = exec::Job<Aftermath>;

/// Enough for SIGTERM, its second of grace, and SIGKILL.
const KILL_PATIENCE: Duration = Duration::from_secs(3);

pub struct Engine {
    pub sandbox: Sandbox,
    pub workspace: exec::ProjectCommands,
    jobs: Jobs<Aftermath>,
    /// Registry tools' long replies, which `log:` names too.
    pub replies: Replies,
    /// The sessions that have been told what this machine's sandbox lacks.
    warned: Mutex<HashSet<String>>,
}

impl Engine {
    pub(crate) fn open(project: &Project) -> Self {
        let cache = project.home.cache_dir(project.root());
        let jobs = cache.join("jobs");
        Self {
            sandbox: Sandbox::default(),
            workspace: exec::ProjectCommands::new(cache.join("build"), config::socket_dir()),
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
