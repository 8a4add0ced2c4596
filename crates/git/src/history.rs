//! Turns a log query into a walk over commit ids, and caches logs and blames.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::backend::{Content, Walk};
use crate::error::{Error, Result};
use crate::lines::LineMap;
use crate::model::{BlameHunk, Commit, Lines, Log, LogQuery, Skipped};
use crate::revision::Range;
use crate::session::Session;
use crate::{coverage, log_filter};

/// The cache holds up to this many commits, and as many blame hunks.
const CACHED_ITEMS: u64 = 100_000;

/// Each key starts with [`Session::history_fingerprint`] and names commits by id, so no entry
/// goes stale.
pub struct HistoryCache {
    logs: ListCache<(u64, Walk), Commit>,
    /// The rest of the key is the commit, the path and the lines.
    pub blames: ListCache<(u64, String, Vec<u8>, Lines), BlameHunk>,
}

type ListCache<K, T> = Cache<K, Arc<[T]>, ByLength>;

#[derive(Clone)]
pub struct ByLength;

impl<K, T> Weighter<K, Arc<[T]>> for ByLength {
    fn weight(&self, _: &K, list: &Arc<[T]>) -> u64 {
        list.len() as u64 + 1
    }
}

impl Default for HistoryCache {
    fn default() -> Self {
        // Expecting only 32 entries gives a single shard, so that one long list can fit.
        Self {
            logs: Cache::with_weighter(32, CACHED_ITEMS, ByLength),
            blames: Cache::with_weighter(32, CACHED_ITEMS, ByLength),
        }
    }
}

pub fn log(session: Session<'_>, cache: &HistoryCache, query: &LogQuery) -> Result<Log> {
    let mut log = Log {
        filter: log_filter::resolve(session.caller, &query.filter)?,
        ..Log::default()
    };
    if matches!(query.rev.as_deref(), None | Some("HEAD")) {
        log.operation = session.operation_in_progress()?;
    }
    add_commits(session, cache, query, &mut log)?;
    let is_empty = log.commits.is_empty() && !log.has_more && query.skip == 0;
    // A revision of this repository is no question about another.
    if is_empty && query.rev.is_none() {
        let scope = session.caller.git_path(query.path.as_ref())?;
        log.skipped.extend(coverage::repositories(session, &scope)?);
    }
    Ok(log)
}

fn add_commits(
    session: Session<'_>,
    cache: &HistoryCache,
    query: &LogQuery,
    log: &mut Log,
) -> Result<()> {
    let Session { caller, reader, .. } = session;
    let (tips, hidden) = match &query.rev {
        Some(rev) => Range::parse(session, rev)?.into_walk(),
        None => (Vec::from_iter(reader.commit_id("HEAD")?), Vec::new()),
    };
    let Some(tip) = tips.last() else {
        return Ok(());
    };
    let reads_content = query.find.is_some() || query.lines.is_some();
    let path = match &query.path {
        Some(path) if reads_content => session.readable_path(path)?,
        path => caller.git_path(path.as_ref())?,
    };
    let lines = match &query.lines {
        None => None,
        Some(_) if query.find.is_some() || tips.len() > 1 => {
            let message =
                "the log of a range of lines takes neither `find` nor A...B; give the whole file";
            return Err(Error::BadRequest(message.to_owned()));
        }
        Some(lines) => match committed_lines(session, tip, query.rev.as_deref(), &path, lines)? {
            None => return Ok(()),
            lines => lines,
        },
    };
    if matches!(&query.find, Some(text) if text.is_empty() || text.contains('\0')) {
        let message = "`find` must be some text, without NUL";
        return Err(Error::BadRequest(message.to_owned()));
    }
    let end = query.skip.saturating_add(query.limit);
    let may_follow = query.glob.is_none() && lines.is_none();
    let walk = Walk {
        tips: tips.clone(),
        hidden,
        follow: may_follow && !caller.layout.on_disk(&path).is_dir(),
        path,
        glob: query.glob.clone(),
        lines,
        find: query.find.clone(),
        filter: log.filter.clone(),
        count: end.saturating_add(1),
    };
    let run = || {
        // Only a file is followed. The worktree decides for a path that the commit lacks.
        let mut walk = walk.clone();
        walk.follow = may_follow
            && match reader.content_at(tip, &walk.path)? {
                Content::Missing => walk.follow,
                content => content != Content::Folder,
            };
        reader.log(&walk).map(Arc::from)
    };
    let key = (session.history_fingerprint(), walk.clone());
    let commits = cache.logs.get_or_insert_with(&key, run)?;
    log.commits = commits.iter().take(end).skip(query.skip).cloned().collect();
    log.has_more = commits.len() > end;
    if !log.has_more && coverage::reaches_shallow_end(session, &walk)? {
        log.skipped.push(Skipped::ShallowHistory);
    }
    // Following a file passes over merges, which may be all that changed it.
    if commits.is_empty()
        && walk.follow
        && walk.find.is_none()
        && caller.layout.on_disk(&walk.path).is_file()
        && session.is_in_head(&walk.path)?
    {
        let unfollowed = reader.log(&Walk {
            follow: false,
            ..walk
        })?;
        let merges = unfollowed.into_iter().filter(|it| it.parents.len() > 1);
        log.skipped.extend(merges.map(|it| Skipped::Merge(it.id)));
    }
    Ok(())
}

/// Maps the caller's lines to those of `commit`. Returns `None` if none of them is committed.
fn committed_lines(
    session: Session<'_>,
    commit: &str,
    rev: Option<&str>,
    path: &[u8],
    lines: &Lines,
) -> Result<Option<Lines>> {
    let stored = session.file_at(commit, rev.unwrap_or("HEAD"), path)?;
    let edited = match rev {
        None if session.caller.layout.on_disk(path).is_file() => {
            session.reader.worktree_blob(path)?
        }
        _ => None,
    };
    let current = edited.as_ref().unwrap_or(&stored);
    let lines = session.clamp(lines, path, current)?;
    Ok(LineMap::between(&stored, current)?.to_old(&lines))
}
