//! Blame: the `git` program's for a commit, remembered, with the worktree's edits laid over it.

use std::sync::Arc;

use crate::backend::Stored;
use crate::history::{self, Memory};
use crate::lines::{self, LineMap};
use crate::native::content::read_raw;
use crate::repository::Session;
use crate::{BlameHunk, BlameQuery, Error, Lines, MAX_FILE_BYTES, Result};

pub fn blame(
    session: &Session<'_>,
    memory: &Memory,
    path: &[u8],
    query: &BlameQuery,
) -> Result<Vec<BlameHunk>> {
    let wanted = |text: &[u8]| match (&query.lines, lines::count(text)) {
        (Some(lines), count) => history::clamp(session, path, lines, count),
        (None, count) => Ok(1..=count),
    };
    if let Some(rev) = &query.rev {
        let commit = crate::single(session.answers, rev)?;
        let text = session.file_at(&commit, rev, path)?;
        return at_commit(session, memory, &commit, path, &text, wanted(&text)?).map(join);
    }

    let head = crate::single(session.answers, "HEAD")?;
    let name = session.caller.name(session.layout, path);
    let file = session.layout.on_disk(path);
    if file.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
        return Err(Error::BadRequest(format!(
            "{name} is a folder; name a file"
        )));
    }
    // While a merge is open, lines may come from its other side.
    let merging = session.layout.git_dir.join("MERGE_HEAD").exists();
    match (
        session.answers.stored(&head, path)?,
        session.answers.would_store(path)?,
    ) {
        (Stored::File(stored), Some(current)) if !merging => {
            let (lines, map) = (wanted(&current)?, LineMap::between(&stored, &current)?);
            let old = map
                .to_old(&lines)
                .map(|old| at_commit(session, memory, &head, path, &stored, old))
                .transpose()?;
            Ok(join(carry_forward(&old.unwrap_or_default(), &map, &lines)))
        }
        _ => {
            let too_large = || Error::TooLarge {
                what: name.to_string(),
                limit: MAX_FILE_BYTES,
                remedy: "use `git blame` in a command",
            };
            let lines = wanted(&read_raw(&file)?.ok_or_else(too_large)?)?;
            if lines.is_empty() {
                Ok(Vec::new())
            } else {
                session.program.blame(None, path, &lines).map(join)
            }
        }
    }
}

fn at_commit(
    session: &Session<'_>,
    memory: &Memory,
    commit: &str,
    path: &[u8],
    text: &[u8],
    lines: Lines,
) -> Result<Vec<BlameHunk>> {
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let epoch = session.epoch();
    let key = |lines| (epoch, commit.to_owned(), path.to_vec(), lines);
    let run = || match (
        session.program.blame(Some(commit), path, &lines),
        session.native,
    ) {
        (Err(Error::NoProgram), Some(native)) => native.blame(commit, path, &lines).map(Arc::from),
        (result, _) => result.map(Arc::from),
    };
    let hunks = match memory.blames.get(&key(1..=lines::count(text))) {
        Some(whole_file) => whole_file,
        None => memory.blames.get_or_insert_with(&key(lines.clone()), run)?,
    };
    Ok(within(&hunks, lines).collect())
}

/// The parts of sorted `hunks` that fall in `lines`.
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

/// Moves hunks to the worktree's line numbers. The gaps are not committed yet.
fn carry_forward(old: &[BlameHunk], map: &LineMap, lines: &Lines) -> Vec<BlameHunk> {
    let (mut hunks, mut next) = (Vec::new(), *lines.start());
    for run in map.kept_in(lines) {
        hunks.push(BlameHunk {
            lines: next..=run.new - 1,
            commit: None,
        });
        hunks.extend(within(old, run.old..=run.old + run.len - 1).map(|hunk| {
            let (start, end) = hunk.lines.into_inner();
            BlameHunk {
                lines: start - run.old + run.new..=end - run.old + run.new,
                commit: hunk.commit,
            }
        }));
        next = run.new + run.len;
    }
    hunks.push(BlameHunk {
        lines: next..=*lines.end(),
        commit: None,
    });
    hunks
}

/// Drops empty hunks, and joins neighbours from one commit.
fn join(mut hunks: Vec<BlameHunk>) -> Vec<BlameHunk> {
    hunks.retain(|hunk| !hunk.lines.is_empty());
    hunks.dedup_by(|next, kept| {
        let same = next.commit.as_ref().map(|commit| &commit.id)
            == kept.commit.as_ref().map(|commit| &commit.id);
        if same {
            kept.lines = *kept.lines.start()..=*next.lines.end();
        }
        same
    });
    hunks
}
