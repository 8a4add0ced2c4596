//! Keeps the jobs of different worktrees apart.
//!
//! Each daemon numbers its jobs from 1. So the agent knows job 7 of another
//! worktree as `7@ROOT`, and that worktree's daemon takes it as `7`.

use std::path::Path;

const LOG: &str = "log:";

/// `text` without `@ROOT`, if it is a job of `root`: `7@ROOT`, or a target such as `log:7@ROOT:10-40`.
pub(crate) fn local_name(text: &str, root: &Path) -> Option<String> {
    let (job, rest) = text.split_once('@')?;
    job.strip_prefix(LOG).unwrap_or(job).parse::<u64>().ok()?;
    let range = rest.strip_prefix(root.to_str()?)?;
    (range.is_empty() || range.starts_with(':')).then(|| format!("{job}{range}"))
}
