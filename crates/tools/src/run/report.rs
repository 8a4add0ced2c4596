//! What there is to say of a job, for the tool and for RPC alike.

use exec::{Digest, Exit, Outcome};
use policy::SandboxMode as Mode;
use vfs::RelPath;

use super::{Aftermath, Job};
use crate::{Call, Result, budget};

const DEFAULT_TOKENS: usize = 2500;
/// A running job is asked about again and again.
const RUNNING_TOKENS: usize = 800;
const MAX_WARNED_SESSIONS: usize = 1000;
const MAX_TOUCHED_SHOWN: usize = 10;

pub struct Report<'a> {
    /// `None` while it runs.
    pub outcome: Option<&'a Outcome<Aftermath>>,
    pub digest: Digest,
    pub notes: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn of(call: &Call, job: &'a Job, max: Option<usize>) -> Result<Self> {
        // Taken first: a job that ends meanwhile is then called running, never cut short.
        let outcome = job.outcome();
        let tokens = if outcome.is_some() {
            DEFAULT_TOKENS
        } else {
            RUNNING_TOKENS
        };
        let digest = job.digest(budget::bytes(max, tokens))?;
        call.meter.compacted(digest.bytes, digest.text.len());
        let mut report = Self {
            outcome,
            digest,
            notes: Vec::new(),
        };
        report.note_outcome(call);
        report.note_sandbox(call);
        Ok(report)
    }

    pub fn exit(&self) -> Option<Exit> {
        self.outcome?.exit.as_ref().ok().copied()
    }

    pub fn changed(&self) -> &'a [RelPath] {
        self.outcome
            .and_then(|outcome| outcome.aftermath.changed.as_deref())
            .unwrap_or_default()
    }

    fn note_outcome(&mut self, call: &Call) {
        let Some(Outcome {
            exit, aftermath, ..
        }) = self.outcome
        else {
            return;
        };
        match exit {
            Err(reason) => self.notes.push(format!("warning: {reason}")),
            Ok(exit) if exit.left_processes => self.notes.push(
                "note: processes left in the background were ended. To keep a server, run it without &, with wait 0".into(),
            ),
            Ok(_) => {}
        }
        let has_failure =
            !self.digest.text.is_empty() && !self.exit().is_some_and(|exit| exit.success());
        if let Some(cwd) = aftermath.cwd.as_ref().filter(|_| has_failure) {
            self.notes.push(format!(
                "note: it ran in {}/, so paths in its output may start there",
                call.show(cwd)
            ));
        }
        if aftermath.changed.is_none() {
            self.notes
                .push("note: cannot tell which files changed; there may be many".into());
        }
        if !aftermath.touched.is_empty() {
            let relative = aftermath
                .touched
                .iter()
                .map(|path| path.strip_prefix(call.root()).unwrap_or(path));
            let names: Vec<_> = relative
                .take(MAX_TOUCHED_SHOWN)
                .map(|path| call.show(&RelPath::from_path(path)))
                .collect();
            let more = if names.len() < aftermath.touched.len() {
                " and more"
            } else {
                ""
            };
            self.notes.push(format!(
                "warning: created or changed meanwhile: {}{more}. Git or an agent may run what that says, outside the sandbox; tell the user",
                names.join(", ")
            ));
        }
    }

    fn note_sandbox(&mut self, call: &Call) {
        let engine = &call.run;
        let isolation = call.sandbox.isolation();
        // A script often goes on after a refused write, and then exits with 0.
        let failed = self.exit().is_some_and(|exit| !exit.success());
        if failed || self.digest.text.contains(": Read-only file system\n") {
            let hints = exec::hints(
                &self.digest.text,
                isolation.level,
                call.vfs.policy(),
                &call.home.config_path(),
            );
            self.notes
                .extend(hints.iter().map(|hint| format!("sandbox: {hint}")));
        }
        if !isolation.lost.is_empty() && call.config.sandbox.mode != Mode::Disabled {
            let mut warned = engine.warned.lock();
            if warned.len() == MAX_WARNED_SESSIONS {
                warned.clear();
            }
            if warned.insert(call.session.id.clone()) {
                self.notes
                    .push(format!("warning: this machine gives {isolation}"));
            }
        }
    }
}
