//! The n-gram index and grep.
//!
//! Invariant: the index only rules things out. ripgrep's own matcher confirms
//! every hit on the file's current bytes, and whatever is not indexed is
//! searched whole. So answers are complete while the index builds.

mod confirm;
mod error;
mod found;
mod grams;
mod index;
mod pattern;
mod plan;
mod segment;

use std::path::PathBuf;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use vfs::{Cancel, Cursor, Location, RelPath, Scope, Source, Vfs};

pub use error::{Error, Result};
pub use found::{FileHits, Found, Skipped};
pub use index::{Phase, Status, Urgent};
pub use pattern::{Line, MAX_PATTERN_BYTES, Pattern};
#[doc(hidden)]
pub use segment::exercise_segment;

use confirm::Task;
use found::{Note, Tally};
use index::Index;

const CACHE_BYTES: u64 = 16 << 20;
/// Few, so that there is one shard: a result larger than its shard is not kept.
const ESTIMATED_RESULTS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// In ripgrep's syntax.
    pub pattern: String,
    pub fixed: bool,
    pub ignore_case: bool,
    pub word: bool,
    pub multiline: bool,
    pub path: Option<Location>,
    pub globs: Vec<String>,
    /// Neither use nor fill the result cache.
    pub bypass_cache: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CacheKey {
    pattern: String,
    flags: [bool; 4],
    folder: RelPath,
    globs: Vec<String>,
    deny_list: u64,
}

/// A result, and the point in the change log at which it held.
type Dated = (Arc<Tally>, Cursor);

#[derive(Clone)]
struct BySize;

impl Weighter<CacheKey, Dated> for BySize {
    fn weight(&self, key: &CacheKey, (tally, _): &Dated) -> u64 {
        (1024 + key.pattern.len() + tally.heap_bytes()) as u64
    }
}

pub struct Search {
    index: Arc<Index>,
    cache: Cache<CacheKey, Dated, BySize>,
}

impl Search {
    /// Loads or builds the index in the background. Without a `folder` it is kept in memory.
    pub fn start(vfs: Vfs, folder: Option<PathBuf>) -> Self {
        let search = Self::unindexed(vfs);
        search.index.start(folder);
        search
    }

    /// Reads every file for every query. The reference that the index is tested against.
    pub fn unindexed(vfs: Vfs) -> Self {
        Self {
            index: Arc::new(Index::new(vfs)),
            cache: Cache::with_weighter(ESTIMATED_RESULTS, CACHE_BYTES, BySize),
        }
    }

    pub fn status(&self) -> Status {
        self.index.status()
    }

    /// What cached results take.
    pub fn cached_bytes(&self) -> u64 {
        self.cache.weight()
    }

    /// Whether the background thread has work. Unlike [`Search::status`], it passes no barrier.
    pub fn is_indexing(&self) -> bool {
        self.index.is_working()
    }

    /// For work that someone is waiting for.
    pub fn urgent(&self) -> Urgent<'_> {
        self.index.urgency.begin()
    }

    /// Counts each file's matching lines, reflecting every write that finished before the call.
    pub fn grep(&self, vfs: &Vfs, query: &Query, cancel: &Cancel) -> Result<Found> {
        let pattern = Pattern::new(query)?;
        let scope = Scope::new(vfs, query.path.as_ref(), &query.globs)?;
        let count = |tasks: Vec<Task>| confirm::count(vfs, &pattern, &tasks, cancel);
        let (tally, from_cache) = match &scope.source {
            Source::Named(location, stamp) => {
                let real = RelPath::within(vfs.root(), &location.real);
                (
                    Arc::new(count(vec![Task::named(&real, *stamp)])?.shown_as(&location.path)),
                    false,
                )
            }
            Source::Walked(files) => (
                Arc::new(count(
                    files
                        .iter()
                        .map(|(path, stamp)| Task::whole(path, *stamp))
                        .collect(),
                )?),
                false,
            ),
            Source::Listed(_, folder) => {
                let flags = [query.fixed, query.ignore_case, query.word, query.multiline];
                let key = CacheKey {
                    pattern: query.pattern.clone(),
                    flags,
                    folder: folder.clone(),
                    globs: query.globs.clone(),
                    deny_list: vfs.policy().deny_list().serial(),
                };
                self.grep_listed(
                    &pattern,
                    &scope,
                    (!query.bypass_cache).then_some(key),
                    cancel,
                )?
            }
        };
        Ok(Found::new(
            vfs.clone(),
            pattern,
            tally,
            scope.denied,
            from_cache,
        ))
    }

    fn grep_listed(
        &self,
        pattern: &Pattern,
        scope: &Scope,
        key: Option<CacheKey>,
        cancel: &Cancel,
    ) -> Result<(Arc<Tally>, bool)> {
        // A file that could not be read may become readable with no change to it.
        let cached = key
            .as_ref()
            .and_then(|key| self.cache.get(key))
            .filter(|(tally, _)| tally.noted(Note::Unreadable) == 0);
        let mut result = cached
            .map(|cached| self.bring_up_to_date(cached, pattern, scope, cancel))
            .transpose()?
            .flatten();
        let from_cache = result.is_some();
        let (tally, cursor) = loop {
            if let Some(result) = result {
                break result;
            }
            let snapshot = self.index.snapshot(scope);
            let mut tally = confirm::count(
                &self.index.vfs,
                pattern,
                &snapshot.candidates(pattern, scope),
                cancel,
            )?;
            tally.notes.extend(snapshot.notes(pattern, scope));
            // A file written meanwhile was read by block offsets that no longer held.
            result = self.bring_up_to_date(
                (Arc::new(tally), snapshot.cursor()),
                pattern,
                scope,
                cancel,
            )?;
            if result.is_none() {
                self.index.catch_up();
            }
        };
        if let Some(key) = key {
            self.cache.insert(key, (tally.clone(), cursor));
        }
        Ok((tally, from_cache))
    }

    /// Searches again exactly the files that changed. `None` if the change log no longer knows which.
    fn bring_up_to_date(
        &self,
        (tally, cursor): Dated,
        pattern: &Pattern,
        scope: &Scope,
        cancel: &Cancel,
    ) -> Result<Option<Dated>> {
        let view = self.index.vfs.latest()?;
        let mut changes = view.changes_since(cursor);
        changes.changes.retain(|(path, _)| scope.contains(path));
        if changes.overflowed {
            return Ok(None);
        }
        if changes.changes.is_empty() {
            return Ok(Some((tally, view.cursor())));
        }
        let changed: Vec<_> = changes.changes.into_iter().map(|(path, _)| path).collect();
        let tasks: Vec<_> = changed
            .iter()
            .filter_map(|path| Some(Task::whole(path, view.get(path)?.stamp)))
            .collect();
        let cursor = view.cursor();
        drop(view);
        let recounted = confirm::count(&self.index.vfs, pattern, &tasks, cancel)?;
        Ok(Some((
            Arc::new(tally.replacing(&changed, recounted)),
            cursor,
        )))
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.index.stop();
    }
}
