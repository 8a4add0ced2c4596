//! Tells an empty answer from a path that never existed, as `git log PATH` does.

use git::LogQuery;
use vfs::RelPath;

use crate::{Call, Result};

/// For an empty answer. Fails if `path` is neither on disk nor in the history of `rev` or of HEAD.
fn check_known(call: &Call, path: Option<&RelPath>, rev: Option<&str>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if call.root().join(path.as_path()).symlink_metadata().is_ok() {
        return Ok(());
    }
    let ends = rev
        .map(|rev| rev.strip_suffix("^!").unwrap_or(rev))
        .into_iter()
        .flat_map(|rev| match rev.split_once("..") {
            Some((a, b)) if !rev.contains('{') && !rev.starts_with(':') => {
                vec![a, b.trim_start_matches('.')]
            }
            _ => vec![rev],
        })
        .filter(|end| !matches!(*end, "" | "HEAD"));
    for rev in ends.map(Some).chain([None]) {
        let query = LogQuery {
            rev: rev.map(str::to_owned),
            path: Some(path.clone()),
            ..LogQuery::default()
        };
        if call.git.log(&query, call.cancel)?.more {
            return Ok(());
        }
    }
    call.locate(&path.to_string()).map(drop)
}

/// [`check_known`] for an empty log. One that left nothing out has searched the history already.
pub(super) fn check_logged(call: &Call, query: &LogQuery) -> Result<()> {
    let was_whole = query.rev.is_none()
        && query.find.is_none()
        && query.lines.is_none()
        && query.skip == 0
        && query.limit > 0;
    match &query.path {
        Some(path) if was_whole && !call.root().join(path.as_path()).is_symlink() => {
            call.locate(&path.to_string()).map(drop)
        }
        path => check_known(call, path.as_ref(), query.rev.as_deref()),
    }
}
