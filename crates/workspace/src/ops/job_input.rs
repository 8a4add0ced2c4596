//! Sends text to a job's stdin, under the rules that bind the caller's own commands.

use std::time::{Duration, Instant};

use crate::ops::run::MAX_SCRIPT_BYTES;
use crate::{Error, Job, Kind, Request, Result, shell};

/// A job counts as waiting for input once it has seemed to, with no output, for this long.
const QUIET_TIME: Duration = Duration::from_millis(200);
/// These never hand their input to a shell by themselves. Any other program might.
const READ_DATA: [&str; 23] = [
    "cat", "cd", "cut", "diff", "echo", "git", "grep", "head", "jq", "node", "patch", "printf",
    "python", "python3", "read", "rg", "sed", "sleep", "sort", "tail", "tee", "tr", "wc",
];

impl Request<'_> {
    /// Sends `text`, or closes stdin if it is empty. Returns when the job ends, when it waits for
    /// more, or after `wait` seconds.
    pub fn send_input(&self, job: &Job, text: &str, wait: Option<f64>) -> Result<()> {
        super::run::seconds("wait", wait)?;
        if text.is_empty() {
            job.close_input();
            return self.wait(job, wait);
        }
        if self.policy().read_only && !job.context.is_read_only {
            let message = "this turn is read-only, and that job can write. Nothing was sent";
            return Err(Error::new(Kind::Denied, message));
        }
        {
            let mut unfinished = job.context.unfinished_input.lock();
            let rest = self.check_input(&job.context.argv, &unfinished, text)?;
            job.send_input(text)?;
            *unfinished = rest;
        }
        self.wait_for_answer(job, wait)
    }

    /// Waits as [`wait`](Self::wait) does, but only until the job wants more input.
    pub(super) fn wait_for_answer(&self, job: &Job, limit: Option<f64>) -> Result<()> {
        let (mut printed, mut since) = (job.printed_bytes(), Instant::now());
        let mut was_waiting = false;
        self.wait_unless(job, limit, || {
            if since.elapsed() < QUIET_TIME / 2 {
                return false;
            }
            let is_quiet = std::mem::replace(&mut printed, job.printed_bytes()) == printed;
            let is_waiting = is_quiet && job.waits_for_input();
            since = Instant::now();
            std::mem::replace(&mut was_waiting, is_waiting) && is_waiting
        })
    }

    /// Fails if a shell that read `text` would run a denied command. A command may be split between
    /// calls, so this takes and returns the input that does not yet form whole commands.
    pub(super) fn check_input(
        &self,
        argv: &[String],
        unfinished: &str,
        text: &str,
    ) -> Result<String> {
        let may_be_shell = || {
            !shell::programs(argv)
                .iter()
                .all(|it| READ_DATA.contains(&&**it))
        };
        if !self.has_command_rules() || !may_be_shell() {
            return Ok(String::new());
        }
        // A shell skips NUL characters.
        let text = text.replace('\0', "");
        let joined = format!("{unfinished}{text}");
        if joined.len() > MAX_SCRIPT_BYTES {
            let message = "input over 128 KiB cannot be checked against the Bash deny rules. Nothing was sent or run; write it to a file";
            return Err(Error::new(Kind::TooLarge, message));
        }
        for script in [&joined, &text] {
            let argv = ["sh", "-c", "--", script].map(String::from);
            // The first two name the shell that stands in for the job.
            if let Some(rule) = self.rule_against(&shell::commands(&argv)[2..]) {
                let message = format!(
                    "this input holds a command that is denied by {rule}, and the job may be a shell. Nothing was sent or run; only the user can change the rule"
                );
                return Err(Error::new(Kind::Denied, message));
            }
        }
        Ok(if shell::is_complete(&joined) {
            String::new()
        } else {
            joined
        })
    }
}
