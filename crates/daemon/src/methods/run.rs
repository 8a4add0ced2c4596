//! `tool.run`, `tool.logs` and `tool.kill`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use exec::Position;
use protocol::OmissionReason;
use protocol::frame::MAX_PAYLOAD_BYTES;
use protocol::methods::run::{
    InputParams, JobPort, JobReply, JobSummary, JobsReply, KillParams, LogsParams, RunParams,
    ToolInput, ToolJobs, ToolKill, ToolLogs, ToolRun,
};
use workspace::{Error, Job, Kind, Request, Result};

use crate::dispatch::Methods;

const DEFAULT_LOG_LINES: usize = 2000;
/// A log holds no control codes, so JSON at most doubles it. The rest is for `changed`.
const MAX_LOG_BYTES: usize = MAX_PAYLOAD_BYTES / 4;
const MAX_CHANGED: usize = 10_000;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<ToolRun>(start)
        .add::<ToolInput>(input)
        .add::<ToolLogs>(logs)
        .add::<ToolJobs>(|request, _| Ok(jobs(request)))
        .add::<ToolKill>(kill);
}

fn start(request: &Request, params: RunParams) -> Result<JobReply> {
    let max = params.max;
    reply(request, &*request.run(params)?, Position::default(), max)
}

fn input(request: &Request, params: InputParams) -> Result<JobReply> {
    let job = request.job(&params.job)?;
    let start = job.position()?;
    request.send_input(&job, &params.input, params.wait)?;
    reply(request, &job, start, params.max)
}

fn jobs(request: &Request) -> JobsReply {
    let summary = |job: &Job| JobSummary {
        job: request.show_id(job.id()),
        command: job.context.command(),
        running: job.outcome().is_none(),
        exit_code: job.outcome().and_then(|it| it.exit.as_ref().ok()?.code),
        ports: ports(&job.ports.list()),
    };
    JobsReply {
        jobs: request.jobs().iter().map(|it| summary(it)).collect(),
    }
}

fn kill(request: &Request, params: KillParams) -> Result<JobReply> {
    let job = request.job(&params.job)?;
    request.kill(&job);
    reply(request, &job, Position::default(), None)
}

fn logs(request: &Request, params: LogsParams) -> Result<JobReply> {
    let (skip, limit) = (
        params.skip.unwrap_or(0),
        params.limit.unwrap_or(DEFAULT_LOG_LINES),
    );
    let paged = match request.job(&params.job) {
        Ok(job) => {
            request.wait(&job, params.wait.or(Some(0.0)))?;
            let mut state = reply(request, &job, Position::default(), None)?;
            // The page replaces the digest, and `truncated` says what the page leaves out.
            state.omitted = state.omitted.without(OmissionReason::ErrorLines);
            with_lines(state, job.output()?, skip, limit)
        }
        // An earlier daemon's job has only its log left.
        Err(_) => {
            let log = File::open(request.log_path(&params.job)?);
            let state = JobReply {
                job: request.show_id(&*params.job),
                ..JobReply::default()
            };
            log.and_then(|log| with_lines(state, log, skip, limit))
        }
    };
    paged.map_err(|error| Error::new(Kind::Io, format!("cannot read the job's log: {error}")))
}

fn reply(request: &Request, job: &Job, start: Position, max: Option<usize>) -> Result<JobReply> {
    let report = tools::run::report(request, job, start, max)?;
    let (exit, changed) = (tools::run::exit_status(&report), report.changed());
    let mut notes: Vec<_> = report
        .notes
        .iter()
        .map(|it| tools::run::word_note(request, it))
        .collect();
    notes.extend(tools::checkpoints::loss_notes(request, job));
    let overwritten = report
        .outcome
        .iter()
        .flat_map(|it| &it.side_effects.checkpoint.losses.work);
    let mut omitted = report.omitted.clone();
    if changed.len() > MAX_CHANGED {
        omitted.add_unnamed(OmissionReason::ChangedFiles, changed.len() - MAX_CHANGED);
        notes.push(format!(
            "note: `changed` holds {MAX_CHANGED} of {} files",
            changed.len()
        ));
    }
    Ok(JobReply {
        job: request.show_id(job.id()),
        running: report.outcome.is_none(),
        ports: ports(&report.ports),
        refusals: tools::run::refusals(&report),
        waits_for_input: report.waits_for_input,
        exit_code: exit.code,
        signal: exit.signal,
        timed_out: exit.timed_out,
        output: report.digest.text,
        truncated: !report.digest.whole,
        total_lines: report.digest.lines,
        changed: changed
            .iter()
            .take(MAX_CHANGED)
            .map(|it| request.show(it))
            .collect(),
        overwritten: overwritten
            .take(MAX_CHANGED)
            .map(|it| request.show(it))
            .collect(),
        notes,
        omitted,
    })
}

fn ports(ports: &[exec::Port]) -> Vec<JobPort> {
    ports
        .iter()
        .map(|it| JobPort {
            port: it.number,
            address: it.address.map(|it| it.to_string()),
        })
        .collect()
}

fn with_lines(state: JobReply, log: impl Read, skip: usize, limit: usize) -> io::Result<JobReply> {
    let mut log = BufReader::new(log);
    let (mut output, mut total_lines, mut truncated) = (Vec::new(), 0, false);
    while !log.fill_buf()?.is_empty() {
        let remaining = MAX_LOG_BYTES - output.len();
        let selected = total_lines >= skip && total_lines - skip < limit && remaining > 0;
        if selected {
            log.by_ref()
                .take(remaining as u64)
                .read_until(b'\n', &mut output)?;
        }
        if !selected || !output.ends_with(b"\n") {
            truncated |= log.skip_until(b'\n')? > 0 && total_lines >= skip;
        }
        total_lines += 1;
    }
    let output = output
        .utf8_chunks()
        .next()
        .map_or("", |chunk| chunk.valid())
        .to_owned();
    Ok(JobReply {
        output,
        truncated,
        total_lines,
        ..state
    })
}
