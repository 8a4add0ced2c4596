//! Commands that may outlast the call that started them.
//!
//! Invariant: an id names one job for as long as its log is kept, across restarts too.

mod clean;
mod log;
mod replies;
mod store;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

pub use self::log::CurrentSecrets;
pub use self::replies::ReplyStore;

use self::log::Log;
use self::store::Store;
use crate::{Command, Digest, Error, Exit, Killer, Ports, Refusals, Result, Sandbox, Stdio};

const MAX_RUNNING: usize = 64;

/// The jobs of one project. `A` is what the caller learns when one ends.
pub struct Jobs<A> {
    secrets: CurrentSecrets,
    store: Mutex<Store>,
    pub replies: ReplyStore,
    jobs: Mutex<BTreeMap<u64, Arc<Job<A>>>>,
}

#[derive(Debug)]
pub struct Job<A> {
    id: u64,
    path: PathBuf,
    started: Instant,
    /// This is dropped at the end, so that an ended job holds no descriptor. Its mutex also orders
    /// the setting of `outcome` with waits on `ended`.
    killer: Mutex<Option<Killer>>,
    log: Mutex<Log>,
    pub refusals: Arc<Refusals>,
    pub ports: Arc<Ports>,
    outcome: OnceLock<JobOutcome<A>>,
    ended: Condvar,
}

#[derive(Debug)]
pub struct JobOutcome<A> {
    /// The error says why the exit is unknown.
    pub exit: std::result::Result<Exit, String>,
    pub duration: Duration,
    pub side_effects: A,
}

impl<A: Send + Sync + 'static> Jobs<A> {
    /// Keeps logs in `folder`, which nothing else may use.
    pub fn new(folder: PathBuf, secrets: CurrentSecrets) -> Self {
        Self {
            secrets,
            replies: ReplyStore::beside(&folder),
            store: Mutex::new(Store::new(folder)),
            jobs: Mutex::default(),
        }
    }

    /// Starts `command` with both outputs going to its log. `side_effects` runs once its tree is gone.
    pub fn start(
        &self,
        sandbox: &Sandbox,
        command: Command,
        side_effects: impl FnOnce() -> A + Send + 'static,
    ) -> Result<Arc<Job<A>>> {
        // The lock is held throughout, so that the count of running jobs stays true.
        let mut store = self.store.lock();
        if self.running() >= MAX_RUNNING {
            return Err(Error::TooManyJobs { limit: MAX_RUNNING });
        }
        store.prune(|id| self.forget_if_ended(id));
        let (id, path, file) = store.create()?;

        // One pipe for both streams keeps their order.
        let (reader, stdout) = io::pipe().map_err(Error::preparing(&path))?;
        let stderr = stdout.try_clone().map_err(Error::preparing(&path))?;
        let command = command
            .stdout(Stdio::Fd(stdout.into()))
            .stderr(Stdio::Fd(stderr.into()));
        let started = Instant::now();
        let mut child = sandbox.spawn(command)?;
        child.stdout = Some(reader);

        let job = Arc::new(Job {
            id,
            log: Mutex::new(Log::new(path.clone(), file, self.secrets.clone())),
            path,
            started,
            killer: Mutex::new(Some(child.killer())),
            refusals: child.refusals.clone(),
            ports: child.ports.clone(),
            outcome: OnceLock::new(),
            ended: Condvar::new(),
        });
        let follower = Arc::clone(&job);
        let follow = move || {
            let exit = child.pump(&[], |_, bytes| follower.log.lock().write(bytes));
            follower.finish(exit, side_effects);
        };
        let thread = std::thread::Builder::new().name(format!("job {id}"));
        thread.spawn(follow).map_err(Error::Lost)?;
        self.jobs.lock().insert(id, Arc::clone(&job));
        Ok(job)
    }

    pub fn get(&self, id: &str) -> Result<Arc<Job<A>>> {
        let find = |number| self.jobs.lock().get(&number).cloned();
        let job = id.parse().ok().and_then(find);
        job.ok_or_else(|| self.no_such_job(id))
    }

    /// Finds the log, which is a plain UTF-8 file that outlives the daemon.
    pub fn log_path(&self, id: &str) -> Result<PathBuf> {
        let path = self.store.lock().find(id);
        path.or_else(|| self.replies.find(id))
            .ok_or_else(|| self.no_such_job(id))
    }

    pub fn all(&self) -> Vec<Arc<Job<A>>> {
        self.jobs.lock().values().cloned().collect()
    }

    pub fn running(&self) -> usize {
        let jobs = self.jobs.lock();
        jobs.values().filter(|job| job.outcome().is_none()).count()
    }

    /// Ends every job, and waits until they are gone or `limit` has passed.
    pub fn kill_all(&self, limit: Duration) {
        let jobs = self.all();
        jobs.iter().for_each(|job| job.kill());
        let asked = Instant::now();
        for job in jobs {
            job.wait(limit.saturating_sub(asked.elapsed()));
        }
    }

    fn forget_if_ended(&self, id: u64) -> bool {
        let mut jobs = self.jobs.lock();
        let running = jobs.get(&id).is_some_and(|job| job.outcome().is_none());
        if !running {
            jobs.remove(&id);
        }
        !running
    }

    fn no_such_job(&self, id: &str) -> Error {
        let has_log = self.store.lock().find(id).is_some() || self.replies.find(id).is_some();
        let hint = match self.jobs.lock().last_key_value() {
            _ if has_log => return Error::OnlyLogLeft { id: id.to_owned() },
            Some((latest, _)) => format!("; the latest is {latest}"),
            None => String::new(),
        };
        let id = id.to_owned();
        Error::NoSuchJob { id, hint }
    }
}

impl<A> Job<A> {
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    pub fn log_path(&self) -> &Path {
        &self.path
    }

    pub fn elapsed(&self) -> Duration {
        self.outcome()
            .map_or_else(|| self.started.elapsed(), |outcome| outcome.duration)
    }

    /// Returns `None` while the job runs. Once there is an outcome, the log is complete.
    pub fn outcome(&self) -> Option<&JobOutcome<A>> {
        self.outcome.get()
    }

    pub fn wait(&self, limit: Duration) -> Option<&JobOutcome<A>> {
        let running = |_: &mut _| self.outcome().is_none();
        self.ended
            .wait_while_for(&mut self.killer.lock(), running, limit);
        self.outcome()
    }

    /// See [`Killer::kill`].
    pub fn kill(&self) {
        if let Some(killer) = &*self.killer.lock() {
            killer.kill();
        }
    }

    /// Reads all of the output so far, including what has not reached the log file yet.
    pub fn output(&self) -> Result<impl Read + use<A>> {
        // The lock keeps the file from being replaced between the two steps.
        let mut log = self.log.lock();
        let (written, unwritten) = log.snapshot();
        let file = File::open(&self.path).map_err(Error::Log)?;
        Ok(file.take(written).chain(io::Cursor::new(unwritten)))
    }

    /// Summarises the output so far in at most `budget` bytes.
    pub fn digest(&self, budget: usize) -> Result<Digest> {
        let exit = self.outcome().map(|outcome| &outcome.exit);
        let failed = exit.is_some_and(|exit| !exit.as_ref().is_ok_and(Exit::success));
        Digest::of(self.output()?, failed, budget).map_err(Error::Log)
    }

    fn finish(&self, exit: Result<Exit>, side_effects: impl FnOnce() -> A) {
        let duration = self.started.elapsed();
        self.log.lock().finish();
        self.killer.lock().take();
        let outcome = JobOutcome {
            exit: exit.map_err(|error| error.to_string()),
            duration,
            side_effects: side_effects(),
        };
        let _ordered_with_waits = self.killer.lock();
        let _ = self.outcome.set(outcome);
        self.ended.notify_all();
    }
}
