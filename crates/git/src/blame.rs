//! Blames a file. A commit's blame is cached, and the worktree's edits are laid over it.

use std::sync::Arc;

use crate::backend::Content;
use crate::error::{Error, Result};
use crate::history::HistoryCache;
use crate::lines::{self, LineMap};
use crate::model::{BlameHunk, BlameQuery, Lines, MAX_FILE_BYTES};
use crate::session::Session;
use crate::{disk, revision};

pub fn blame(
    session: Session<'_>,
    cache: &HistoryCache,
    path: &[u8],
    query: &BlameQuery,
) -> Result<Vec<BlameHunk>> {
    let Session { caller, reader, .. } = session;
    let commit = revision::one_commit(session, query.rev.as_deref().unwrap_or("HEAD"))?;
    let requested_lines = |text: &[u8]| match &query.lines {
        Some(lines) => session.clamp(lines, path, text),
        None => Ok(1..=lines::count(text)),
    };
    let blame_committed = |text: &[u8], lines: Lines| -> Result<Vec<BlameHunk>> {
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let fingerprint = session.history_fingerprint();
        let key = |lines| (fingerprint, commit.clone(), path.to_vec(), lines);
        let run = || reader.blame(Some(&commit), path, &lines).map(Arc::from);
        let hunks = match cache.blames.get(&key(1..=lines::count(text))) {
            Some(whole_file) => whole_file,
            None => cache.blames.get_or_insert_with(&key(lines.clone()), run)?,
        };
        Ok(within(&hunks, lines).collect())
    };
    if let Some(rev) = &query.rev {
        let text = session.file_at(&commit, rev, path)?;
        return blame_committed(&text, requested_lines(&text)?).map(coalesce);
    }

    let (name, file) = (caller.shown(path), caller.layout.on_disk(path));
    if file.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
        let message = format!("{name} is a folder; name a file");
        return Err(Error::BadRequest(message));
    }
    // During a merge, lines may come from its other side, which HEAD's blame does not cover.
    let is_merging = caller.layout.git_dir.join("MERGE_HEAD").exists();
    let (stored, current) = (
        reader.content_at(&commit, path)?,
        reader.worktree_blob(path)?,
    );
    if let (Content::File(stored), Some(current)) = (stored, current)
        && !is_merging
    {
        let (lines, map) = (
            requested_lines(&current)?,
            LineMap::between(&stored, &current)?,
        );
        let old = map.to_old(&lines).map(|old| blame_committed(&stored, old));
        let old = old.transpose()?.unwrap_or_default();
        return Ok(coalesce(renumber(&old, &map, &lines)));
    }
    let text = disk::read_raw(&file)?.ok_or_else(|| Error::TooLarge {
        what: name.to_string(),
        limit: MAX_FILE_BYTES,
        remedy: "use `git blame` in a command",
    })?;
    match requested_lines(&text)? {
        lines if lines.is_empty() => Ok(Vec::new()),
        lines => reader.blame(None, path, &lines).map(coalesce),
    }
}

/// Returns the parts of the sorted `hunks` that fall in `lines`.
fn within(hunks: &[BlameHunk], lines: Lines) -> impl Iterator<Item = BlameHunk> {
    let (start, end) = lines.into_inner();
    let from = hunks.partition_point(|hunk| *hunk.lines.end() < start);
    hunks[from..]
        .iter()
        .take_while(move |hunk| *hunk.lines.start() <= end)
        .map(move |hunk| BlameHunk {
            lines: start.max(*hunk.lines.start())..=end.min(*hunk.lines.end()),
            commit: hunk.commit.clone(),
        })
}

/// Moves hunks to the worktree's line numbers, and fills the gaps with uncommitted hunks.
fn renumber(old: &[BlameHunk], map: &LineMap, lines: &Lines) -> Vec<BlameHunk> {
    let uncommitted = |lines| BlameHunk {
        lines,
        commit: None,
    };
    let (mut hunks, mut next) = (Vec::new(), *lines.start());
    for run in map.common_runs(lines) {
        hunks.push(uncommitted(next..=run.new - 1));
        for mut hunk in within(old, run.old..=run.old + run.len - 1) {
            let (start, end) = hunk.lines.into_inner();
            hunk.lines = start - run.old + run.new..=end - run.old + run.new;
            hunks.push(hunk);
        }
        next = run.new + run.len;
    }
    hunks.push(uncommitted(next..=*lines.end()));
    hunks
}

/// Drops empty hunks, and joins neighbours that come from the same commit.
fn coalesce(mut hunks: Vec<BlameHunk>) -> Vec<BlameHunk> {
    hunks.retain(|hunk| !hunk.lines.is_empty());
    hunks.dedup_by(|next, kept| {
        let same = next.commit.as_ref().map(|it| &it.id) == kept.commit.as_ref().map(|it| &it.id);
        if same {
            kept.lines = *kept.lines.start()..=*next.lines.end();
        }
        same
    });
    hunks
}
