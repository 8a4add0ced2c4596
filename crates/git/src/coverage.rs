//! Finds what an answer left out, where that does not depend on the backend.

use std::fs;

use crate::backend::Walk;
use crate::error::Result;
use crate::model::Skipped;
use crate::nested;
use crate::session::Session;

/// With more ends than this, a shallow clone's log is taken to reach one.
const MAX_CHECKED_ENDS: usize = 8;

/// Explains an empty status or diff. What git ignores is named only then, since it is no part of
/// an ordinary answer.
pub fn untracked(session: Session<'_>, scope: &[u8]) -> Result<Vec<Skipped>> {
    let mut skipped = repositories(session, scope)?;
    skipped.retain(|it| matches!(it, Skipped::Repository(_)));
    let path = session.caller.layout.on_disk(scope);
    let has_content = || match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::read_dir(&path).is_ok_and(|mut it| it.next().is_some()),
        meta => meta.is_ok(),
    };
    if skipped.is_empty() && !scope.is_empty() && has_content() && !session.is_tracked(scope)? {
        skipped.push(Skipped::Ignored(session.caller.rel_path(scope)));
    }
    Ok(skipped)
}

/// Lists the repositories directly in `scope`, and deeper ones too if git tracks nothing there.
pub fn repositories(session: Session<'_>, scope: &[u8]) -> Result<Vec<Skipped>> {
    let Session { caller, reader, .. } = session;
    let Some(vfs) = caller.vfs.filter(|_| caller.layout.on_disk(scope).is_dir()) else {
        return Ok(Vec::new());
    };
    let is_tracked = scope.is_empty() || reader.is_in_index(scope)?;
    let depth = if is_tracked { 1 } else { nested::SEARCH_DEPTH };
    let mut skipped = Vec::new();
    for folder in nested::below(vfs, &caller.rel_path(scope), depth) {
        let is_submodule = reader.is_in_index(&caller.git_path(Some(&folder))?)?;
        skipped.push(match is_submodule {
            true => Skipped::Submodule(folder),
            false => Skipped::Repository(folder),
        });
    }
    Ok(skipped)
}

/// Returns whether a walk that runs to its end meets a commit whose parents the clone lacks.
pub fn reaches_shallow_end(session: Session<'_>, walk: &Walk) -> Result<bool> {
    let ends = session.caller.layout.shallow_commits();
    if walk.hidden.is_empty() || ends.len() > MAX_CHECKED_ENDS {
        return Ok(!ends.is_empty());
    }
    let reach = |commits: &[String], end: &String| -> Result<bool> {
        for commit in commits {
            if session.reader.merge_bases(commit, end)?.contains(end) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    for end in &ends {
        if reach(&walk.tips, end)? && !reach(&walk.hidden, end)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Says that history is missing if one of `commits` is where a shallow clone ends. Such a commit
/// seems to have added every line.
pub fn shallow_end<'a>(
    session: Session<'_>,
    mut commits: impl Iterator<Item = &'a String>,
) -> Option<Skipped> {
    let ends = session.caller.layout.shallow_commits();
    commits
        .any(|id| ends.contains(id))
        .then_some(Skipped::ShallowHistory)
}
