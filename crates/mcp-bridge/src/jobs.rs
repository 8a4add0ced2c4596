//! Keeps the jobs of different worktrees apart.
//!
//! Each daemon numbers its jobs from 1. So the agent knows job 7 of another
//! worktree as `7@ROOT`, and that worktree's daemon knows it as `7`.

use std::path::Path;

use protocol::methods::mcp::{Content, ToolReply};

const LOG: &str = "log:";
const RUNNING: &str = "running as job ";
/// Where a tool names a job: how such a line starts, and the words just before the number.
/// Any other line is a command's output or a file's text, and stays as it is.
const MENTIONS: [(&str, &str); 6] = [
    (RUNNING, RUNNING),
    (LOG, LOG),
    ("==> log:", LOG),
    ("error: log:", LOG),
    ("error: there is no job ", " is in log:"),
    ("", "; read log:"),
];

/// `text` without `@ROOT`, if it is a job of `root`: `7@ROOT`, or a target such as `log:7@ROOT:10-40`.
pub(crate) fn local_name(text: &str, root: &Path) -> Option<String> {
    let (job, rest) = text.split_once('@')?;
    job.strip_prefix(LOG).unwrap_or(job).parse::<u64>().ok()?;
    let range = rest.strip_prefix(root.to_str()?)?;
    (range.is_empty() || range.starts_with(':')).then(|| format!("{job}{range}"))
}

pub(crate) fn is_log(target: &str) -> bool {
    target.starts_with(LOG)
}

/// Adds `@ROOT` to each job that `reply` names.
pub(crate) fn qualify(reply: &mut ToolReply, root: &Path) {
    for content in &mut reply.content {
        if let Content::Text { text } = content {
            *text = text
                .split_inclusive('\n')
                .map(|line| qualify_line(line, root))
                .collect();
        }
    }
}

fn qualify_line(line: &str, root: &Path) -> String {
    let number_end = |(start, before): &(&str, &str)| {
        let number = line.starts_with(start).then(|| line.find(before))?? + before.len();
        let digits = line[number..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        (digits > 0).then_some(number + digits)
    };
    match MENTIONS.iter().find_map(number_end) {
        Some(end) => format!("{}@{}{}", &line[..end], root.display(), &line[end..]),
        None => line.to_owned(),
    }
}
