//! Commands that may outlast the call that started them.
//!
//! Invariant: an id names one job for as long as its log is kept, across restarts too.

mod clean;
mod input;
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

use self::input::Input;
use self::log::Log;
use self::store::Store;
use crate::digest::{self, Digest, Place, Position, Status};
use crate::{
    Command, Error, Exit, ExitCause, Killer, Ports, Reading, Refusals, Result, Sandbox, Stdio,
};

const MAX_RUNNING: usize = 64;

/// The jobs of one project. `C` is what the caller keeps with each, and `A` what it learns at the end.
pub struct Jobs<C, A> {
    secrets: CurrentSecrets,
    store: Mutex<Store>,
    pub replies: ReplyStore,
    jobs: Mutex<BTreeMap<u64, Arc<Job<C, A>>>>,
}

#[derive(Debug)]
pub struct Job<C, A> {
    pub context: C,
    id: u64,
    path: PathBuf,
    started: Instant,
    /// This is dropped at the end, so that an ended job holds no descriptor. Its mutex also orders
    /// the setting of `outcome` with waits on `ended`.
    killer: Mutex<Option<Killer>>,
    supervisor_pid: Option<i32>,
    /// Whether stdin was ever open.
    takes_input: bool,
    input: Mutex<Option<Input>>,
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

impl<C: Send + Sync + 'static, A: Send + Sync + 'static> Jobs<C, A> {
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
    /// A piped stdin stays open for [`Job::send_input`].
    pub fn start(
        &self,
        sandbox: &Sandbox,
        command: Command,
        context: C,
        side_effects: impl FnOnce() -> A + Send + 'static,
    ) -> Result<Arc<Job<C, A>>> {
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
        let input = child.stdin.take().map(Input::new);
        let input = input.transpose().map_err(Error::Lost)?;

        let job = Arc::new(Job {
            context,
            id,
            supervisor_pid: child.supervisor_pid,
            takes_input: input.is_some(),
            input: Mutex::new(input),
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

    pub fn get(&self, id: &str) -> Result<Arc<Job<C, A>>> {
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

    pub fn all(&self) -> Vec<Arc<Job<C, A>>> {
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

impl<C, A> Job<C, A> {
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
    pub fn output(&self) -> Result<impl Read + use<C, A>> {
        // The lock keeps the file from being replaced between the two steps.
        let mut log = self.log.lock();
        let (written, unwritten) = log.snapshot();
        let file = File::open(&self.path).map_err(Error::Log)?;
        Ok(file.take(written).chain(io::Cursor::new(unwritten)))
    }

    /// Summarises the output that follows `start` in at most `budget` bytes.
    pub fn digest(&self, start: Position, budget: usize) -> Result<Digest> {
        let status = match self.outcome().map(|outcome| &outcome.exit) {
            Some(Ok(exit)) if exit.success() => Status::Succeeded,
            Some(Ok(exit)) if exit.cause == ExitCause::Finished => Status::Failed,
            _ => Status::Unfinished,
        };
        Digest::of(self.output()?, start, status, budget).map_err(Error::Log)
    }

    /// Returns the end of the output so far.
    pub fn position(&self) -> Result<Position> {
        Position::at_end_of(self.output()?).map_err(Error::Log)
    }

    /// Lists the places that the output names, for each problem in the order of their importance.
    pub fn failure_places(&self) -> Result<Vec<Vec<Place>>> {
        Place::of_failure(self.output()?).map_err(Error::Log)
    }

    pub fn printed_bytes(&self) -> u64 {
        self.log.lock().received
    }

    /// Returns whether some of the output was not kept.
    pub fn has_gap(&self) -> bool {
        self.log.lock().has_gap()
    }

    pub fn takes_input(&self) -> bool {
        self.takes_input
    }

    pub fn is_input_open(&self) -> bool {
        self.input.lock().is_some()
    }

    /// Queues `text` for the command's stdin, and returns without waiting for it to be read.
    pub fn send_input(&self, text: &str) -> Result<()> {
        const AGAIN: &str = "run the command again with input";
        let (reason, remedy) = match &*self.input.lock() {
            Some(input) if input.has_reader() => return input.send(text),
            _ if self.killer.lock().is_none() => ("has ended", "pass job alone for its result"),
            Some(_) => ("has closed its stdin", "pass job alone to wait for it"),
            None if self.takes_input => ("has had its stdin closed", AGAIN),
            None => ("was started without input, so its stdin is closed", AGAIN),
        };
        Err(Error::TakesNoInput { reason, remedy })
    }

    /// The command reads the end of its input after all that was sent.
    pub fn close_input(&self) {
        self.input.lock().take();
    }

    /// Returns whether the command has read all of its input, and is blocked for more. Where the
    /// system cannot tell, that is taken from a prompt.
    pub fn waits_for_input(&self) -> bool {
        let reading = |input: &Input| input.reading(self.supervisor_pid);
        let reading = self.input.lock().as_ref().map(reading);
        match reading {
            Some(Reading::Yes) => true,
            Some(Reading::Unknown) => digest::is_prompt(&self.log.lock().snapshot().1, false),
            Some(Reading::No) | None => false,
        }
    }

    fn finish(&self, exit: Result<Exit>, side_effects: impl FnOnce() -> A) {
        let duration = self.started.elapsed();
        self.log.lock().finish();
        self.killer.lock().take();
        self.close_input();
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
