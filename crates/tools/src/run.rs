//! The `run` tool, and the wording of a job's report.

use exec::Position;
use protocol::methods::mcp::{Client, ExitStatus, ToolReply};
use protocol::methods::run::{Refusal, RunParams};
use protocol::tools::RunArguments;
use workspace::text::{abridged_list, count, line_count, line_span};
use workspace::{Error, Job, JobNote, JobReport, Request, Result};

use crate::quote::Quote;
use crate::styled::Styled;
use crate::{Memory, budget, omissions};

/// Clients give up on a tool after 300 seconds.
const MAX_AGENT_WAIT: f64 = 280.0;
/// Zed gives up after 60 seconds, unless its settings say otherwise.
const ZED_WAIT: f64 = 50.0;
const DEFAULT_TOKENS: usize = 2500;
/// A running job gets less, since it is asked about again and again.
const RUNNING_TOKENS: usize = 800;
/// This leaves space for the lines that follow the output.
const MAX_TOKENS: usize = 9000;
const SOURCE_TOKENS: usize = 1500;
const CHANGED_BYTES: usize = 600;
const MAX_PROTECTED_SHOWN: usize = 10;

pub(crate) fn tool(
    request: &Request,
    memory: &Memory,
    arguments: RunArguments,
) -> Result<ToolReply> {
    let RunArguments {
        cwd,
        timeout,
        kill,
        body,
        input,
        ..
    } = arguments;
    let default_wait = (request.client == Some(Client::Zed)).then_some(ZED_WAIT);
    let wait = bounded(arguments.wait.or(default_wait), request.caller.command_line);
    // Some models fill in every parameter, with empty strings for those that they do not mean.
    let job = match [arguments.cmd, arguments.job.map(|id| id.0)]
        .map(|it| it.filter(|it| !it.is_empty()))
    {
        [cmd @ Some(_), None] if !kill => request.run(RunParams {
            cmd,
            cwd,
            input,
            wait,
            timeout,
            ..RunParams::default()
        })?,
        [None, Some(id)] => {
            let job = request.job(id.trim_start_matches("log:"))?;
            match input {
                _ if kill => request.kill(&job),
                Some(text) => request.send_input(&job, &text, wait)?,
                None => request.wait(&job, wait)?,
            }
            job
        }
        _ => {
            return Err(Error::bad_params(
                "give cmd to start a command, job to follow one, or job and kill to end one. Nothing was run",
            ));
        }
    };
    let body = body.unwrap_or(true);
    let most = MAX_TOKENS - if body { SOURCE_TOKENS } else { 0 };
    let start = memory.job_position(request, &job.id());
    let report = report(request, &job, start, arguments.max.map(|max| max.min(most)))?;
    // A reply that nobody waits for tells the agent nothing.
    request.check_cancelled()?;
    memory.set_job_position(request, job.id(), report.digest.end.clone());
    let mut text = Styled::with_first_line(render(request, &job, &report));
    // The code is extra, so it gets only what a stated budget leaves.
    let unspent = budget::bytes(arguments.max, usize::MAX).saturating_sub(text.text.len());
    if body && let Some(code) = failing_code(request, memory, &job, &report, unspent) {
        text.end_line();
        text.append(&code);
    }
    for note in crate::checkpoints::loss_notes(request, &job) {
        text.end_line();
        text.text += &note;
    }
    let mut reply = ToolReply::from(text);
    reply.details.refusals = refusals(&report);
    reply.details.job = Some(request.show_id(job.id()));
    reply.details.exit = report.outcome.map(|_| exit_status(&report));
    Ok(reply)
}

fn bounded(wait: Option<f64>, is_command_line: bool) -> Option<f64> {
    wait.map(|wait| {
        if is_command_line {
            wait
        } else {
            wait.min(MAX_AGENT_WAIT)
        }
    })
}

/// Reports on a job, with its output after `start` cut to `max` tokens or to the default.
pub fn report<'j>(
    request: &Request,
    job: &'j Job,
    start: Position,
    max: Option<usize>,
) -> Result<JobReport<'j>> {
    request.job_report(job, start, |has_ended| {
        budget::bytes(
            max,
            if has_ended {
                DEFAULT_TOKENS
            } else {
                RUNNING_TOKENS
            },
        )
    })
}

pub fn refusals(report: &JobReport) -> Vec<Refusal> {
    report
        .lacking
        .iter()
        .map(|it| Refusal {
            kind: it.kind().into(),
            value: it.value(),
        })
        .collect()
}

pub fn exit_status(report: &JobReport) -> ExitStatus {
    let status = |exit: exec::Exit| ExitStatus {
        code: exit.code,
        signal: exit.signal,
        timed_out: exit.timed_out(),
    };
    report.exit().map(status).unwrap_or_default()
}

pub fn word_note(request: &Request, note: &JobNote) -> String {
    match note {
        JobNote::ExitLost(reason) => format!("warning: {reason}"),
        JobNote::EndedLeftovers => {
            "note: processes left in the background were ended. To keep a server, run it without &, with wait 0".into()
        }
        JobNote::RanIn(folder) => format!("note: it ran in {}/, so paths in its output may start there", request.show(folder)),
        JobNote::HadNoInput => "note: it ended on a prompt, and had no input. To answer, run it again with input".into(),
        JobNote::ProtectedPutBack(paths, aside) => format!(
            "sandbox: put back {}, which only the user may change. The command's version is in {}",
            abridged_list(paths.iter().map(|it| request.show(it)), MAX_PROTECTED_SHOWN),
            aside.display()
        ),
        JobNote::ProtectedChanged(paths) => format!(
            "warning: created or changed meanwhile: {}. Git or an agent may run what that says, outside the sandbox; tell the user",
            abridged_list(paths.iter().map(|it| request.show(it)), MAX_PROTECTED_SHOWN)
        ),
        JobNote::SandboxHint(hint) => format!("sandbox: {hint}"),
        JobNote::WeakSandbox(isolation) => format!("warning: this machine gives {isolation}"),
    }
}

/// Errors are dropped here, because the command's own result must be given whatever happens.
fn failing_code(
    request: &Request,
    memory: &Memory,
    job: &Job,
    report: &JobReport,
    limit: usize,
) -> Option<Styled> {
    // A pipe into `tail` hides a test run's exit code.
    report
        .exit()
        .filter(|exit| !exit.success() || report.digest.counts_failures)?;
    let (mut code, limit) = (
        Styled::default(),
        budget::bytes(None, SOURCE_TOKENS).min(limit),
    );
    for (path, lines) in request.failure_sites(job) {
        let Ok(file) = request
            .resolve_listed(&path)
            .and_then(|it| request.open_file(it, None))
        else {
            continue;
        };
        let document = file.decode();
        let Ok(lines) = lines.within(line_count(&document.text), &document.name) else {
            continue;
        };
        let source = line_span(&document.text, lines.first, lines.last);
        let is_quoted = source
            .lines()
            .all(|it| report.digest.text.contains(it.trim()));
        let quote = Quote::new(document, vec![lines], None);
        if !is_quoted && code.text.len() + quote.size() <= limit {
            code.end_line();
            code.append(&quote.render(request, memory));
        }
    }
    Some(code).filter(|it| !it.text.is_empty())
}

fn render(request: &Request, job: &Job, report: &JobReport) -> String {
    let (id, digest) = (request.show_id(job.id()), &report.digest);
    let mut reply = match (report.outcome, report.exit()) {
        (None, _) => {
            let seconds = job.elapsed().as_secs();
            let next = match (report.waits_for_input, job.is_input_open()) {
                (true, _) => {
                    ", and waits for input; pass job and input: lines that end in \\n, or \"\" to close stdin"
                }
                (_, true) => {
                    "; pass job to wait for it, job and input (\"\" closes stdin), or job and kill"
                }
                _ => "; pass job to wait for it, or job and kill",
            };
            format!("running as job {id} for {seconds} s{next}\n")
        }
        (_, Some(exit)) => format!("{exit}\n"),
        (_, None) => "exit unknown\n".to_owned(),
    };
    let ran_here = report
        .outcome
        .is_some_and(|it| it.side_effects.cwd == *request.folder());
    match digest.whole || !ran_here {
        true => reply += &digest.text,
        false => reply += &with_relative_frames(request, &digest.text),
    }
    reply += &coverage_line(report, &id);
    reply.extend(crate::jobs::ports_line(&report.ports).map(|line| line + "\n"));
    reply += &changed_line(request, report);
    reply.extend(
        report
            .notes
            .iter()
            .map(|note| word_note(request, note) + "\n"),
    );
    reply.pop();
    reply
}

/// Says what the reply leaves out, and where that is. A complete reply has no such line.
fn coverage_line(report: &JobReport, id: &str) -> String {
    let digest = &report.digest;
    let (earlier, new) = (digest.earlier_lines, digest.lines - digest.earlier_lines);
    let extent = match (digest.whole, earlier) {
        (true, 0) => {
            let skipped = omissions::list(&report.omitted);
            return skipped.map_or_else(String::new, |it| format!("skipped {it}\n"));
        }
        (false, 0) => format!("{} of {}", digest.shown_lines, count(new, "line")),
        (true, _) if new == 0 => format!("no new output after {}", count(earlier, "line")),
        (true, _) => format!("{} after {earlier}", count(new, "new line")),
        (false, _) => format!(
            "{} of {} after {earlier}",
            digest.shown_lines,
            count(new, "new line")
        ),
    };
    format!(
        "{extent}{}; read log:{id}\n",
        omissions::suffix(&report.omitted)
    )
}

/// Python names each frame's file in full, which costs tokens and says nothing.
fn with_relative_frames(request: &Request, digest: &str) -> String {
    let in_root = format!("File \"{}/", request.root().display());
    let relative = |line: &str| {
        let (indent, rest) = line.split_once(&in_root)?;
        let (path, place) = rest.split_once('"').filter(|_| indent.trim().is_empty())?;
        Some(format!(
            "{indent}File \"{}\"{place}",
            request.show(&path.into())
        ))
    };
    let lines = digest.split_inclusive('\n');
    lines
        .map(|line| relative(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

fn changed_line(request: &Request, report: &JobReport) -> String {
    let mut line = String::new();
    for (shown, path) in report.changed().iter().enumerate() {
        if line.len() > CHANGED_BYTES {
            line += &format!(
                " and {} more; read changes: for all",
                report.changed().len() - shown
            );
            break;
        }
        line += if shown == 0 { "changed: " } else { ", " };
        line += &request.show(path);
    }
    if line.is_empty() { line } else { line + "\n" }
}

#[cfg(test)]
mod tests {
    use super::bounded;

    #[test]
    fn an_agent_gets_its_answer_before_its_client_gives_up() {
        assert_eq!(bounded(Some(3600.0), false), Some(280.0));
        assert_eq!(bounded(Some(3600.0), true), Some(3600.0));
    }
}
