//! The n-gram index and grep.
//!
//! Invariant: the index only rules things out. Every hit is confirmed
//! on the file's current bytes, and whatever is not indexed is
//! searched whole. So answers are complete while the index builds.

mod confirm;
mod content;
mod counts;
mod error;
mod found;
mod grams;
mod index;
mod page;
mod pattern;
mod plan;
mod ranking;
mod segment;
mod stream;

use std::path::PathBuf;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use vfs::{Cancel, Cursor, RelPath, Scope, ScopeSource, Vfs};

pub use counts::FileHits;
pub use error::{Error, Result};
pub use found::{Found, Skipped};
pub use index::{ForegroundGuard, Pause, Phase, Status, remove_unused};
pub use page::{Line, Page};
pub use pattern::{Pattern, Query};
pub use ranking::{Grade, MAX_GRADED_HITS, Ranking};
#[doc(hidden)]
pub use segment::exercise_segment;

use confirm::{Confirmer, Extent, Task};
use counts::{Counts, Note};
use index::Index;

const CACHE_BYTES: u64 = 16 << 20;
/// A low estimate gives the cache one shard. A result larger than its shard would not be kept.
const ESTIMATED_RESULTS: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
struct CacheKey {
    pattern: String,
    flags: [bool; 4],
    folder: RelPath,
    globs: Vec<String>,
    deny_list: u64,
    masker: u64,
    ranking: Option<String>,
}

/// Holds a result, and the position in the change log at which it was correct.
type CountsAtCursor = (Arc<Counts>, Cursor);

#[derive(Clone)]
struct BySize;

impl Weighter<CacheKey, CountsAtCursor> for BySize {
    fn weight(&self, key: &CacheKey, (counts, _): &CountsAtCursor) -> u64 {
        (1024 + key.pattern.len() + counts.heap_bytes()) as u64
    }
}

pub struct Search {
    index: Arc<Index>,
    cache: Cache<CacheKey, CountsAtCursor, BySize>,
}

impl Search {
    /// Loads or builds the index in the background. The worktrees of a repository may share a
    /// `folder`. Without one, the index is kept in memory.
    pub fn start(vfs: Vfs, folder: Option<PathBuf>) -> Self {
        let search = Self::unindexed(vfs);
        search.index.start(folder);
        search
    }

    /// Returns an engine that reads every file for every query. Tests compare the index with it.
    pub fn unindexed(vfs: Vfs) -> Self {
        Self {
            index: Arc::new(Index::new(vfs)),
            cache: Cache::with_weighter(ESTIMATED_RESULTS, CACHE_BYTES, BySize),
        }
    }

    pub fn status(&self) -> Status {
        self.index.status()
    }

    pub fn cached_bytes(&self) -> u64 {
        self.cache.weight()
    }

    /// Estimates the memory of the index's tables. Its segments are mapped files.
    pub fn index_heap_bytes(&self) -> u64 {
        self.index.heap_bytes() as u64
    }

    /// Returns whether the indexing thread is busy. Unlike [`Search::status`], it checks no file.
    pub fn is_indexing(&self) -> bool {
        self.index.is_working()
    }

    /// Marks a request that someone is waiting for. Indexing pauses while the guard lives.
    pub fn foreground_request(&self) -> ForegroundGuard<'_> {
        self.index.foreground.begin()
    }

    /// Lets other background work pause for those requests too.
    pub fn give_way(&self, pause: &mut Pause) {
        self.index.foreground.wait_until_idle(pause);
    }

    /// Counts each file's matching lines. Every write that finished before the call is reflected.
    pub fn grep(&self, vfs: &Vfs, query: &Query, cancel: &Cancel) -> Result<Found> {
        self.grep_ranked(vfs, query, None, cancel)
    }

    /// Works as [`Self::grep`] does, for the files that `ranking` wants, and has it grade them.
    pub fn grep_ranked(
        &self,
        vfs: &Vfs,
        query: &Query,
        ranking: Option<&dyn Ranking>,
        cancel: &Cancel,
    ) -> Result<Found> {
        let pattern = Pattern::masking(query, &vfs.policy().masker)?;
        let confirmer = Confirmer {
            vfs,
            pattern: &pattern,
            ranking,
            cancel,
        };
        let walked = self.grep_first_walk(confirmer, query)?;
        let scope = Scope::new(vfs, query.path.as_ref(), &query.globs)?;
        let count = |tasks: Vec<Task>| confirmer.count(&tasks);
        let (counts, from_cache) = match &scope.source {
            ScopeSource::Named(location, stamp) => {
                let real = RelPath::within(vfs.root(), &location.real);
                let mut task = Task::whole(&real, *stamp);
                task.extent = Extent::Named;
                (Arc::new(count(vec![task])?.shown_as(&location.path)), false)
            }
            ScopeSource::Walked(files) => {
                tracing::debug!("searching without the index: the folder is not in the file set");
                let tasks = files.iter().map(|(path, stamp)| Task::whole(path, *stamp));
                (Arc::new(count(tasks.collect())?), false)
            }
            ScopeSource::Listed(_, folder) => {
                let key = (!query.bypass_cache).then(|| CacheKey {
                    pattern: query.pattern.clone(),
                    flags: [query.fixed, query.ignore_case, query.word, query.multiline],
                    folder: folder.clone(),
                    globs: query.globs.clone(),
                    deny_list: vfs.policy().deny_list().serial(),
                    masker: pattern.masker.serial(),
                    ranking: ranking.map(Ranking::key),
                });
                let confirmer = Confirmer {
                    vfs: &self.index.vfs,
                    ..confirmer
                };
                self.grep_listed(confirmer, &scope, key, walked)?
            }
        };
        Ok(Found {
            vfs: vfs.clone(),
            pattern,
            counts,
            cancel: cancel.clone(),
            denied: scope.denied,
            is_of_file_set: matches!(scope.source, ScopeSource::Listed(..)),
            unlisted: scope.unlisted,
            from_cache,
        })
    }

    /// Searches the files of the first walk while it runs, if no index will be at hand after it.
    ///
    /// A glob's meaning depends on the names in the file set, so a query that has one waits.
    fn grep_first_walk(
        &self,
        confirmer: Confirmer,
        query: &Query,
    ) -> Result<Option<(Counts, Cursor)>> {
        let (vfs, walk) = (confirmer.vfs, self.index.walk_to_follow());
        let Some(walk) = walk.filter(|_| query.globs.is_empty()) else {
            return Ok(None);
        };
        let folder = match &query.path {
            None => RelPath::default(),
            Some(it) if it.real.starts_with(vfs.root()) && it.real.is_dir() => {
                RelPath::within(vfs.root(), &it.real)
            }
            Some(_) => return Ok(None),
        };
        tracing::debug!("searching without the index: the first walk is running");
        let counts = confirmer.count_walked(&walk, |path| path.is_within(&folder))?;
        Ok(walk.cursor().map(|cursor| (counts, cursor)))
    }

    /// Searches the file set through the cache and the index, unless the first walk's files were
    /// searched already. The flag says that the cache served.
    fn grep_listed(
        &self,
        confirmer: Confirmer,
        scope: &Scope,
        key: Option<CacheKey>,
        walked: Option<(Counts, Cursor)>,
    ) -> Result<(Arc<Counts>, bool)> {
        let refresh = |result| self.refresh(result, confirmer, scope);
        let mut cached = key.as_ref().and_then(|key| self.cache.get(key));
        // A file that could not be read may become readable with no change to it.
        if cached
            .take_if(|it| it.0.noted(Note::Unreadable) > 0)
            .is_some()
        {
            tracing::debug!("searching again: the cached result left out unreadable files");
        }
        let mut result = cached.map(refresh).transpose()?.flatten();
        let from_cache = result.is_some();
        if let Some((mut counts, cursor)) = walked.filter(|_| !from_cache) {
            counts.retain(|path| scope.contains(path));
            result = refresh((Arc::new(counts), cursor))?;
        }
        let (counts, cursor) = loop {
            if let Some(result) = result {
                break result;
            }
            let snapshot = self.index.snapshot(scope);
            let tasks = snapshot.candidates(confirmer.pattern, scope);
            let mut counts = confirmer.count(&tasks)?;
            let notes = snapshot.notes(confirmer.pattern, scope);
            counts
                .notes
                .extend(notes.filter(|(path, _)| confirmer.wants(path)));
            // A file that was written during the search may have been read at outdated offsets.
            result = refresh((Arc::new(counts), snapshot.cursor))?;
            if result.is_none() {
                self.index.catch_up();
            }
        };
        if let Some(key) = key {
            self.cache.insert(key, (counts.clone(), cursor));
        }
        Ok((counts, from_cache))
    }

    /// Recounts the files that changed since a result. Returns `None` if the log has lost track.
    fn refresh(
        &self,
        (counts, cursor): CountsAtCursor,
        confirmer: Confirmer,
        scope: &Scope,
    ) -> Result<Option<CountsAtCursor>> {
        let view = self.index.vfs.latest()?;
        let (changes, cursor) = (view.changes_since(cursor), view.cursor());
        if changes.overflowed {
            tracing::info!("searching again: the change log does not reach back to the result");
            return Ok(None);
        }
        let paths = changes.changes.into_iter().map(|(path, _)| path);
        let changed: Vec<_> = paths.filter(|path| scope.contains(path)).collect();
        if changed.is_empty() {
            return Ok(Some((counts, cursor)));
        }
        let task = |path| Some(Task::whole(path, view.get(path)?.stamp));
        let tasks: Vec<_> = changed.iter().filter_map(task).collect();
        drop(view);
        tracing::debug!("searching {} files again: they have changed", tasks.len());
        let recounted = confirmer.count(&tasks)?;
        let counts = counts.replacing(&changed, recounted);
        Ok(Some((Arc::new(counts), cursor)))
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.index.stop();
    }
}
