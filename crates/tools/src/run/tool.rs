//! The `run` tool.

use std::fmt::Write;
use std::sync::Arc;

use protocol::methods::run::RunParams;
use serde::Deserialize;

use super::{Job, Report, sources};
use crate::{Call, Error, Kind, Result, read, text};

/// Clients give up on a tool after 300 seconds.
const MAX_AGENT_WAIT: f64 = 280.0;
/// Leaves room for the lines that follow the output.
const MAX_TOKENS: usize = 9000;
const SOURCE_TOKENS: usize = 1500;
const CHANGED_BYTES: usize = 600;

#[derive(Deserialize)]
pub(crate) struct Arguments {
    cmd: Option<String>,
    cwd: Option<String>,
    wait: Option<f64>,
    timeout: Option<f64>,
    job: Option<String>,
    #[serde(default)]
    kill: bool,
    #[serde(default)]
    body: bool,
    max: Option<usize>,
}

pub(crate) fn tool(call: &Call, arguments: Arguments) -> Result<String> {
    let Arguments {
        cmd,
        cwd,
        wait,
        timeout,
        job,
        kill,
        body,
        max,
    } = arguments;
    let wait = bounded(wait, call.session.command_line);
    // Some models fill in every parameter, with empty strings for those that they do not mean.
    let [cmd, job] = [cmd, job].map(|text| text.filter(|text| !text.is_empty()));
    let job = match (cmd, job) {
        (cmd @ Some(_), None) if !kill => super::run(
            call,
            RunParams {
                cmd,
                cwd,
                wait,
                timeout,
                ..RunParams::default()
            },
        )?,
        (None, Some(id)) => {
            let job = find(call, id.trim_start_matches("log:"))?;
            if kill {
                super::kill(&job)
            } else {
                super::wait(call, &job, wait)?
            }
            job
        }
        _ => {
            let message = "give cmd to start a command, job to follow one, or job and kill to end one. Nothing was run";
            return Err(Error::new(Kind::BadParams, message));
        }
    };
    let most = MAX_TOKENS - if body { SOURCE_TOKENS } else { 0 };
    let report = Report::of(call, &job, max.map(|max| max.min(most)))?;
    let mut reply = render(call, &job, &report);
    if body {
        reply.extend(failing_code(call, &report).map(|code| format!("\n{code}")));
    }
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

fn find(call: &Call, id: &str) -> Result<Arc<Job>> {
    call.run.job(id).map_err(|error| {
        let log = |id: &str| format!("log:{id}");
        Error::new(
            error.kind,
            error.message.replace(&log(id), &log(&call.show_id(id))),
        )
    })
}

/// Whatever goes wrong here, the command's own result must still be given.
fn failing_code(call: &Call, report: &Report) -> Option<String> {
    report.exit().filter(|exit| !exit.success())?;
    read::text(
        call,
        sources::targets(call, &report.digest.text),
        SOURCE_TOKENS,
    )
    .ok()
}

fn render(call: &Call, job: &Job, report: &Report) -> String {
    let (id, digest) = (call.show_id(&job.id()), &report.digest);
    let mut reply = match (report.outcome, report.exit()) {
        (None, _) => format!(
            "running as job {id} for {} s; pass job to wait for it, or job and kill\n",
            job.elapsed().as_secs()
        ),
        (_, Some(exit)) => format!("{exit}\n"),
        (_, None) => "exit unknown\n".to_owned(),
    };
    let ran_at_the_root = report.outcome.is_some_and(|it| it.aftermath.cwd.is_none());
    match digest.whole || call.session.full_paths || !ran_at_the_root {
        true => reply += &digest.text,
        false => reply += &sources::with_relative_frames(call, &digest.text),
    }
    if !digest.whole {
        let _ = writeln!(
            reply,
            "{} of {}; read log:{id}",
            text::line_count(&digest.text),
            text::count(digest.lines, "line")
        );
    }
    reply += &changed(call, report);
    for note in &report.notes {
        let _ = writeln!(reply, "{note}");
    }
    reply.pop();
    reply
}

fn changed(call: &Call, report: &Report) -> String {
    let mut line = String::new();
    for (shown, path) in report.changed().iter().enumerate() {
        if line.len() > CHANGED_BYTES {
            let _ = write!(
                line,
                " and {} more; read changes: for all",
                report.changed().len() - shown
            );
            break;
        }
        line += if shown == 0 { "changed: " } else { ", " };
        line += &call.show(path);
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
