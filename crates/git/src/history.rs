//! Turns a question about history into a walk over commit ids, and remembers the answers.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::backend::{Answers, Stored, Walk};
use crate::lines::{self, LineMap};
use crate::repository::Session;
use crate::revision::Range;
use crate::{BlameHunk, Commit, Error, Lines, Log, LogQuery, Result};

/// How many commits, and how many blame hunks, are remembered.
const REMEMBERED_ITEMS: u64 = 100_000;

/// Each key starts with [`Session::epoch`], and names commits by id, so no entry goes stale.
pub struct Memory {
    logs: Lists<(u64, Walk, Option<Lines>), Commit>,
    pub blames: Lists<(u64, String, Vec<u8>, Lines), BlameHunk>,
}

type Lists<K, T> = Cache<K, Arc<[T]>, ByLength>;

#[derive(Clone)]
pub struct ByLength;

impl<K, T> Weighter<K, Arc<[T]>> for ByLength {
    fn weight(&self, _: &K, list: &Arc<[T]>) -> u64 {
        list.len() as u64 + 1
    }
}

impl Default for Memory {
    fn default() -> Self {
        // So few expected entries make a single shard, which leaves room for a long list.
        Self {
            logs: Cache::with_weighter(32, REMEMBERED_ITEMS, ByLength),
            blames: Cache::with_weighter(32, REMEMBERED_ITEMS, ByLength),
        }
    }
}

pub fn log(session: &Session<'_>, memory: &Memory, query: &LogQuery) -> Result<Log> {
    let answers = session.answers;
    let (tips, hidden) = match &query.rev {
        Some(rev) => Range::parse(answers, rev)?.into_walk(),
        None => (answers.commit_id("HEAD")?.into_iter().collect(), Vec::new()),
    };
    let Some(tip) = tips.last() else {
        return Ok(Log::default());
    };
    let path = match &query.path {
        Some(path) if query.find.is_some() || query.lines.is_some() => session.readable(path)?,
        path => session.scope(path.as_ref())?,
    };
    let lines = match &query.lines {
        None => None,
        Some(_) if query.find.is_some() || tips.len() > 1 => {
            return Err(Error::BadRequest(
                "the log of a range of lines takes neither `find` nor A...B; give the whole file"
                    .to_owned(),
            ));
        }
        Some(lines) => match committed_lines(session, tip, query.rev.as_deref(), &path, lines)? {
            None => return Ok(Log::default()),
            lines => lines,
        },
    };
    if query
        .find
        .as_ref()
        .is_some_and(|text| text.is_empty() || text.contains('\0'))
    {
        return Err(Error::BadRequest(
            "`find` must be some text, without NUL".to_owned(),
        ));
    }
    let end = query.skip.saturating_add(query.limit);
    let follow = query.glob.is_none() && !session.layout.on_disk(&path).is_dir();
    let walk = Walk {
        tips: tips.clone(),
        hidden,
        path,
        glob: query.glob.clone(),
        follow,
        find: query.find.clone(),
        count: end.saturating_add(1),
    };
    let run = || {
        if let Some(lines) = &lines {
            return session.program.log_lines(&walk, lines).map(Arc::from);
        }
        if walk.glob.is_some() {
            return session.program.log(&walk).map(Arc::from);
        }
        // Only a file is followed. The worktree decides for a path that the commit lacks.
        let follow = match answers.stored(tip, &walk.path)? {
            Stored::File(_) | Stored::TooLarge => true,
            Stored::Folder => false,
            Stored::Nothing => walk.follow,
        };
        answers
            .log(&Walk {
                follow,
                ..walk.clone()
            })
            .map(Arc::from)
    };
    // What `find` may look at depends on the deny list too.
    let commits = match walk.find {
        Some(_) => run()?,
        None => memory
            .logs
            .get_or_insert_with(&(session.epoch(), walk.clone(), lines.clone()), run)?,
    };
    Ok(Log {
        commits: commits.iter().take(end).skip(query.skip).cloned().collect(),
        more: commits.len() > end,
    })
}

/// Where the caller's lines are in `commit`; `None` if all of them are newer.
fn committed_lines(
    session: &Session<'_>,
    commit: &str,
    rev: Option<&str>,
    path: &[u8],
    lines: &Lines,
) -> Result<Option<Lines>> {
    let stored = session.file_at(commit, rev.unwrap_or("HEAD"), path)?;
    let edited = match rev {
        None if session.layout.on_disk(path).is_file() => session.answers.would_store(path)?,
        _ => None,
    };
    let current = edited.as_ref().unwrap_or(&stored);
    let lines = clamp(session, path, lines, lines::count(current))?;
    Ok(LineMap::between(&stored, current)?.to_old(&lines))
}

/// Cuts a range at the end of a file of `count` lines.
pub fn clamp(session: &Session<'_>, path: &[u8], lines: &Lines, count: u32) -> Result<Lines> {
    let (start, end) = (*lines.start(), *lines.end());
    if start == 0 || start > end.min(count) {
        let name = session.caller.name(session.layout, path);
        return Err(Error::BadRequest(format!(
            "{name} has {count} lines; give a rising range that starts within 1-{count}"
        )));
    }
    Ok(start..=end.min(count))
}
