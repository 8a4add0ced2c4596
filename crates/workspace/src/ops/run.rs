//! Starts jobs, waits for them and ends them.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use checkpoint::Recording;
use exec::{Command, Level, ProtectedSnapshot, Stdio};
use policy::Policy;
use protocol::methods::run::RunParams;
use vfs::RelPath;

use crate::engines::KILL_TIMEOUT;
use crate::{Error, Job, JobContext, Kind, Request, Result, SideEffects};

const DEFAULT_WAIT: Duration = Duration::from_secs(120);
/// A wait notices within this time that it was cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(50);
/// The ports of a command that its call still waits for are published after this time.
const PUBLISH_AFTER: Duration = Duration::from_millis(500);
/// This is Linux's limit on one argument.
pub(super) const MAX_SCRIPT_BYTES: usize = (128 << 10) - 1;
/// Models write their commands for bash.
const SHELLS: [&str; 3] = [
    "/bin/bash",
    "/usr/bin/bash",
    "/run/current-system/sw/bin/bash",
];

impl Request<'_> {
    /// Returns when the command ends, or after `params.wait`, or when it waits for more input.
    /// Cancelling the request ends the command.
    pub fn run(&self, mut params: RunParams) -> Result<Arc<Job>> {
        if self.vfs.is_too_broad() {
            let root = self.root().display();
            let message = format!(
                "commands are refused in {root}, which is no project. Start in a project's folder, or pass --root"
            );
            return Err(Error::new(Kind::Denied, message));
        }
        let wait = params.wait;
        seconds("wait", wait)?;
        let folder = self.working_folder(params.cwd.as_deref())?;
        let cwd = RelPath::within(self.root(), &folder);
        let text = params
            .cmd
            .clone()
            .or(params.argv.as_ref().map(|it| it.join(" ")));
        let argv = argv(params.cmd.take(), params.argv.take())?;
        self.check_command_allowed(&argv)?;
        // Some models fill in every parameter, and an open stdin would make `rg word` hang.
        let input = params
            .input
            .take()
            .filter(|it| !it.is_empty() || wait == Some(0.0));
        let unfinished_input = input.as_ref().map(|text| self.check_input(&argv, "", text));
        let unfinished_input = unfinished_input.transpose()?.unwrap_or_default().into();
        let stdin = input.as_ref().map_or(Stdio::Null, |_| Stdio::Piped);
        let command = self.command(&argv, params, folder)?.stdin(stdin);
        let sandbox = self.sandbox();
        let isolation = sandbox.check()?;
        if isolation.level == Level::Unconfined && self.policy().read_only {
            let message = "this turn is read-only, and without a sandbox a command could write. Nothing was run";
            return Err(Error::new(Kind::Denied, message));
        }
        let snapshot = ProtectedSnapshot::before(&command, isolation);
        let (recording, end_recording) = self.checkpoint(text.unwrap_or_default());
        let changed = self.watch_changes(recording.clone())?;
        let running = self.workspace.secrets.command_started();
        let (ending, aside) = (
            recording.clone(),
            self.workspace
                .home
                .project_dir(self.root())
                .join("set-aside"),
        );
        let side_effects = move || {
            drop(running);
            let protected = snapshot.finish(ending.is_within_call().then_some(&aside));
            SideEffects {
                changed: changed(),
                protected,
                checkpoint: end_recording(),
                cwd,
            }
        };
        self.check_cancelled()?;
        let context = JobContext {
            argv,
            is_read_only: self.policy().read_only,
            unfinished_input,
        };
        let job = self
            .workspace
            .jobs
            .start(&sandbox, command, context, side_effects)?;
        recording.set_job(job.id().parse().unwrap_or_default());
        let waited = match input.map(|text| job.send_input(&text)) {
            // A command that ignores its input may be gone already.
            None | Some(Err(exec::Error::TakesNoInput { .. })) => self.wait(&job, wait),
            Some(Ok(())) => self.wait_for_answer(&job, wait),
            Some(Err(error)) => Err(error.into()),
        };
        waited.inspect_err(|_| self.kill(&job))?;
        recording.outlast_call();
        Ok(job)
    }

    /// Returns the function that lists the files which differ from what they are now.
    fn watch_changes(
        &self,
        recording: Arc<Recording>,
    ) -> Result<impl FnOnce() -> Option<Vec<RelPath>> + Send + use<>> {
        let (vfs, start) = (self.vfs.clone(), self.view()?.cursor());
        let rewrites = self.workspace.rewrites.clone();
        let list = move || {
            let (written, end) = vfs
                .sync()
                .map(|it| (it.changes_since(start), it.cursor()))
                .ok()?;
            let written = (!written.overflowed).then_some(written.changes)?;
            let mut changed = Vec::from_iter(written.into_iter().map(|(path, _)| path));
            let unchanged = recording.unchanged(&changed);
            changed.retain(|path| !unchanged.contains(path));
            rewrites.add(start, end, unchanged);
            Some(changed)
        };
        // A panic here would leave the job running for ever.
        Ok(move || catch_unwind(AssertUnwindSafe(list)).ok().flatten())
    }

    /// Returns when the job ends, or after `limit` seconds. Cancelling the request leaves the job alone.
    pub fn wait(&self, job: &Job, limit: Option<f64>) -> Result<()> {
        self.wait_unless(job, limit, || false)
    }

    /// Also returns once `is_done` holds, which is asked now and then.
    pub(super) fn wait_unless(
        &self,
        job: &Job,
        limit: Option<f64>,
        mut is_done: impl FnMut() -> bool,
    ) -> Result<()> {
        let (started, limit) = (
            Instant::now(),
            seconds("wait", limit)?.unwrap_or(DEFAULT_WAIT),
        );
        while let Some(left) = limit.checked_sub(started.elapsed())
            && job.wait(left.min(CANCEL_INTERVAL)).is_none()
            && !is_done()
        {
            self.check_cancelled()?;
            if job.elapsed() > PUBLISH_AFTER {
                job.ports.watch();
            }
        }
        Ok(())
    }

    pub fn kill(&self, job: &Job) {
        job.kill();
        // A process in an uninterruptible call may outlast any wait. The job then shows as running.
        job.wait(KILL_TIMEOUT * 3);
    }

    /// Lists this daemon's jobs, oldest first.
    pub fn jobs(&self) -> Vec<Arc<Job>> {
        self.workspace.jobs.all()
    }

    pub fn job(&self, id: &str) -> Result<Arc<Job>> {
        self.workspace.jobs.get(id).map_err(|error| match error {
            exec::Error::OnlyLogLeft { .. } => Error::new(
                Kind::NotFound,
                format!("{error}; what it printed is in log:{}", self.show_id(id)),
            ),
            error => error.into(),
        })
    }

    /// Finds what `log:ID` names, which is a plain UTF-8 file.
    pub fn log_path(&self, id: &str) -> Result<PathBuf> {
        Ok(self.workspace.jobs.log_path(id)?)
    }

    /// Stores a reply that is too long to send, and returns the id of its log.
    pub fn store_reply(&self, text: &str) -> Result<String> {
        Ok(self
            .workspace
            .jobs
            .replies
            .keep(&self.masker().text(text))?)
    }

    fn command(&self, argv: &[String], params: RunParams, cwd: PathBuf) -> Result<Command> {
        let extra = params.env.unwrap_or_default();
        let mut texts = argv.iter().chain(extra.keys()).chain(extra.values());
        if texts.any(|text| text.contains('\0')) {
            return Err(Error::bad_params(
                "a command and its environment cannot hold a NUL character",
            ));
        }
        if let Some(name) = extra
            .keys()
            .find(|name| name.is_empty() || name.contains('='))
        {
            return Err(Error::bad_params(format!(
                "{name:?} cannot be the name of a variable"
            )));
        }
        let timeout = seconds("timeout", params.timeout)?.filter(|timeout| !timeout.is_zero());
        let command = self
            .workspace
            .commands
            .command(&self.sandbox(), &self.command_policy()?, &argv[0])?
            .args(&argv[1..]);
        Ok(command
            .env("PWD", &cwd)
            .envs(extra)
            .cwd(cwd)
            .timeout(timeout))
    }

    /// Returns the policy with the files that its rules keep a process from reading or changing now.
    pub(crate) fn command_policy(&self) -> Result<Policy> {
        let mut policy = self.policy().clone();
        let mut paths = BTreeSet::new();
        // A `Read(…)` rule stops writes too.
        for list in policy
            .edit_deny_list()
            .into_iter()
            .chain([policy.deny_list()])
            .filter(|it| it.has_claude_rules())
        {
            let files = if self.vfs.is_too_broad() {
                Vec::new()
            } else {
                self.vfs.files_matching(list)?
            };
            let by_rule = files
                .iter()
                .map(RelPath::as_path)
                .filter(|it| list.rule_for(it).is_some());
            paths.extend(by_rule.map(|it| self.root().iter().chain(list.topmost(it)).collect()));
            paths.extend(
                list.literals()
                    .into_iter()
                    .filter(|it| list.denies(it))
                    .cloned(),
            );
        }
        policy.edit_denied_paths = paths.into_iter().collect();
        let above = [self.folder(), &self.launch].map(|it| it.as_path().ancestors());
        let below_root = above
            .into_iter()
            .flatten()
            .filter(|it| it.file_name().is_some());
        let folders = BTreeSet::from_iter(below_root.map(|it| self.root().join(it)));
        policy.agent_folders = folders.into_iter().collect();
        policy.hidden_files = self.vfs.hidden_files();
        Ok(policy)
    }

    fn working_folder(&self, cwd: Option<&str>) -> Result<PathBuf> {
        let Some(cwd) = cwd.filter(|cwd| !cwd.is_empty()) else {
            return Ok(self.root().iter().chain(self.folder().as_path()).collect());
        };
        match self.locate(cwd) {
            Err(error) if error.kind != Kind::OutsideRoot => Err(error),
            Ok(location) if location.real.starts_with(self.root()) => {
                match location.real.is_dir() {
                    true => Ok(location.real),
                    false => Err(Error::bad_params(format!(
                        "cwd {} is not a folder",
                        self.show(&location.path)
                    ))),
                }
            }
            _ => {
                let message = format!(
                    "cwd {cwd} is outside the project. Name a folder in it, or use cd in the command"
                );
                Err(Error::new(Kind::OutsideRoot, message))
            }
        }
    }
}

fn argv(cmd: Option<String>, argv: Option<Vec<String>>) -> Result<Vec<String>> {
    Ok(match (cmd, argv) {
        (Some(script), None) if script.len() > MAX_SCRIPT_BYTES => {
            let message = "cmd is over 128 KiB. Nothing was run; write it to a file, and run that";
            return Err(Error::new(Kind::TooLarge, message));
        }
        (Some(script), None) if !script.trim().is_empty() => {
            let shell = SHELLS.into_iter().find(|shell| Path::new(shell).exists());
            vec![
                shell.unwrap_or("/bin/sh").into(),
                "-c".into(),
                "--".into(),
                script,
            ]
        }
        (None, Some(argv)) if !argv.is_empty() => argv,
        (Some(_), Some(_)) => return Err(Error::bad_params("give cmd or argv, not both")),
        _ => return Err(Error::bad_params("there is no command: give cmd")),
    })
}

pub(super) fn seconds(name: &str, value: Option<f64>) -> Result<Option<Duration>> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let duration = value.map(|value| Duration::try_from_secs_f64(value.min(YEAR)));
    duration
        .transpose()
        .map_err(|_| Error::bad_params(format!("{name} must be 0 or more seconds")))
}
