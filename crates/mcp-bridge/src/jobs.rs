//! Keeps the jobs of different worktrees apart.
//!
//! Each daemon numbers its jobs from 1. So the agent knows job 7 of another
//! worktree as `7@ROOT`, and that worktree's daemon knows it as `7`.

use std::path::Path;

use protocol::methods::mcp::{Content, ToolReply};

const LOG: &str = "log:";
const RUNNING: &str = "running as job ";
/// The starts of the lines that a tool writes itself. The others are a command's output.
const OWN_LINES: [&str; 5] = [RUNNING, LOG, "==> ", "[", "error: "];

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
    let mut line = line.to_owned();
    if OWN_LINES.iter().any(|start| line.starts_with(start)) {
        for mark in [RUNNING, LOG] {
            let starts: Vec<_> = line
                .rmatch_indices(mark)
                .map(|(at, _)| at + mark.len())
                .collect();
            for start in starts {
                let digits = line[start..].bytes().take_while(u8::is_ascii_digit).count();
                if digits > 0 {
                    line.insert_str(start + digits, &format!("@{}", root.display()));
                }
            }
        }
    }
    line
}
