//! What there is to say of a job.

use std::path::PathBuf;

use exec::{Digest, Exit, JobOutcome, Position};
use policy::{Grant, SandboxMode};
use protocol::{OmissionReason, Omissions};
use vfs::RelPath;

use super::refusals::explain_refusals;
use crate::{Job, Request, Result, SideEffects};

const MAX_WARNED_CALLERS: usize = 1000;

pub struct JobReport<'a> {
    /// This is `None` while the job runs.
    pub outcome: Option<&'a JobOutcome<SideEffects>>,
    pub digest: Digest,
    pub waits_for_input: bool,
    pub notes: Vec<JobNote>,
    /// The grants whose lack seems to have made the command fail.
    pub lacking: Vec<Grant>,
    pub ports: Vec<exec::Port>,
    pub omitted: Omissions,
}

pub enum JobNote {
    /// The exit status is unknown, for this reason.
    ExitLost(String),
    /// The command left processes in the background, and they were ended.
    EndedLeftovers,
    /// The command failed in this folder, which is not the caller's, and where the paths in its output may start.
    RanIn(RelPath),
    /// These protected files were put back, and the command's versions are in that folder.
    ProtectedPutBack(Vec<RelPath>, PathBuf),
    /// The command ended on a prompt, and was given no input.
    HadNoInput,
    ProtectedChanged(Vec<RelPath>),
    /// The failure looks like the sandbox's doing, and this setting would lift it.
    SandboxHint(String),
    /// This machine's sandbox lacks something. Each caller is told once.
    WeakSandbox(String),
}

impl<'a> JobReport<'a> {
    pub fn exit(&self) -> Option<Exit> {
        self.outcome?.exit.as_ref().ok().copied()
    }

    pub fn changed(&self) -> &'a [RelPath] {
        self.outcome
            .and_then(|it| it.side_effects.changed.as_deref())
            .unwrap_or_default()
    }
}

impl Request<'_> {
    /// Reports on the output that follows `start`. `budget` is told whether the job has ended, and returns the bytes that its digest may take.
    pub fn job_report<'j>(
        &self,
        job: &'j Job,
        start: Position,
        budget: impl FnOnce(bool) -> usize,
    ) -> Result<JobReport<'j>> {
        // The outcome is taken first, so a job that ends meanwhile is called running, never cut short.
        let outcome = job.outcome();
        let digest = job.digest(start, budget(outcome.is_some()))?;
        self.meter.compacted(digest.bytes, digest.text.len());
        let notes = outcome.map_or_else(Vec::new, |it| self.outcome_notes(job, it, &digest));
        let mut omitted = Omissions::default();
        let are_changes_lost = outcome.is_some_and(|it| it.side_effects.changed.is_none());
        omitted.add_unnamed(OmissionReason::ErrorLines, digest.errors_cut);
        omitted.add_unnamed(OmissionReason::LostOutput, job.has_gap().into());
        omitted.add_unnamed(OmissionReason::LostChanges, are_changes_lost.into());
        let mut report = JobReport {
            waits_for_input: outcome.is_none() && job.waits_for_input(),
            omitted,
            outcome,
            digest,
            notes,
            lacking: Vec::new(),
            ports: job.ports.list(),
        };
        self.add_sandbox_notes(job, &mut report);
        Ok(report)
    }

    fn outcome_notes(
        &self,
        job: &Job,
        outcome: &JobOutcome<SideEffects>,
        digest: &Digest,
    ) -> Vec<JobNote> {
        let (exit, effects) = (outcome.exit.as_ref(), &outcome.side_effects);
        let shows_failure = !digest.text.is_empty() && !exit.is_ok_and(Exit::success);
        let relative = |paths: &[PathBuf]| {
            Vec::from_iter(paths.iter().map(|it| RelPath::within(self.root(), it)))
        };
        let (touched, put_back) = (
            relative(&effects.protected.remaining),
            relative(&effects.protected.put_back),
        );
        let notes = [
            exit.err().cloned().map(JobNote::ExitLost),
            exit.is_ok_and(|it| it.left_processes)
                .then_some(JobNote::EndedLeftovers),
            (shows_failure && effects.cwd != *self.folder())
                .then(|| JobNote::RanIn(effects.cwd.clone())),
            (!put_back.is_empty())
                .then(|| JobNote::ProtectedPutBack(put_back, effects.protected.aside.clone())),
            (digest.ends_on_prompt && !job.takes_input()).then_some(JobNote::HadNoInput),
            (!touched.is_empty()).then_some(JobNote::ProtectedChanged(touched)),
        ];
        notes.into_iter().flatten().collect()
    }

    fn add_sandbox_notes(&self, job: &Job, report: &mut JobReport) {
        let sandbox = self.sandbox();
        let (isolation, output) = (sandbox.isolation(), &report.digest.text);
        let cwd = report
            .outcome
            .map(|it| self.root().join(it.side_effects.cwd.as_path()));
        let has_failed = report.exit().is_some_and(|exit| !exit.success());
        report.lacking = self.lacking_grants(
            job.refusals.list(),
            output,
            has_failed,
            cwd.as_deref().unwrap_or(self.root()),
        );
        if !report.lacking.is_empty() {
            report
                .notes
                .push(JobNote::SandboxHint(explain_refusals(&report.lacking)));
        // A script often goes on after a refused write, and then exits with 0.
        } else if has_failed || output.contains(": Read-only file system\n") {
            let hints = exec::hints(
                output,
                isolation.level,
                self.policy(),
                &self.workspace.home.config_path(),
            );
            report
                .notes
                .extend(hints.into_iter().map(JobNote::SandboxHint));
        }
        if !isolation.limitations.is_empty()
            && self.policy().sandbox().mode != SandboxMode::Disabled
        {
            let mut warned = self.workspace.warned_callers.lock();
            if warned.len() == MAX_WARNED_CALLERS {
                warned.clear();
            }
            if warned.insert(self.caller.id.clone()) {
                report
                    .notes
                    .push(JobNote::WeakSandbox(isolation.to_string()));
            }
        }
    }
}
