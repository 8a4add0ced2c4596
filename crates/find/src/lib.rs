//! Ranks code by a question in plain words, or by a pasted bug report.
//!
//! There are three stages, each of which looks more closely at fewer files. An index of words scores
//! every file, the best few dozen are read, and the best of those are outlined.
//!
//! Invariant: a question sees every write that finished before it, and only masked text.

mod candidates;
mod chunks;
mod files;
mod headers;
mod index;
mod logic;
mod matches;
mod question;
mod role;
mod scoring;
mod stem;
mod symbols;
mod terms;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use syntax::{Project, Syntax};
use vfs::{Cancel, RelPath, Scope, ScopeSource, Vfs};

pub use files::Text;
pub use index::MAX_FILE_BYTES;
pub use symbols::Hit;

use index::{Content, Index, Listed, Selection};
use question::Question;

pub const MAX_QUESTION_BYTES: usize = 256 << 10;
/// The last stage outlines a few files, and some more if they are this likely next to the best one.
const MIN_OUTLINED_FILES: usize = 6;
const MAX_OUTLINED_FILES: usize = 10;
const MIN_OUTLINED_ODDS: f32 = 0.2;
/// However the scores fall, the hits come from this many files if they can. One in this many at
/// most is kept for that reason alone.
const MIN_FILES: usize = 5;
const HITS_FOR_EACH_FILE: usize = 2;
/// A request that waits for the index checks this often whether it was cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the query has no word of two or more letters")]
    NoWords,
    #[error("the query has {0} bytes, and the limit is {MAX_QUESTION_BYTES}")]
    TooLong(usize),
    #[error("cancelled")]
    Cancelled,
}

/// What one request may read, and with which engines.
pub struct Context<'a> {
    pub vfs: &'a Vfs,
    pub syntax: &'a Syntax,
    pub project: &'a Project<'a>,
    pub cancel: &'a Cancel,
}

#[derive(Default)]
pub struct Answer {
    /// The best hit comes first.
    pub hits: Vec<Hit>,
    pub skipped: Skipped,
}

/// The files in scope that were not ranked.
#[derive(Default)]
pub struct Skipped {
    pub binary: usize,
    pub unreadable: usize,
    pub too_large: Vec<RelPath>,
}

/// Holds nothing until the first question, and does nothing between questions.
#[derive(Default)]
pub struct Finder {
    index: Mutex<Index>,
}

impl Finder {
    /// Returns the `limit` best hits among the files of `scope`.
    pub fn find(
        &self,
        context: &Context,
        scope: Scope,
        query: &str,
        limit: usize,
    ) -> Result<Answer, Error> {
        let Context {
            vfs,
            syntax,
            project,
            cancel,
        } = *context;
        if query.len() > MAX_QUESTION_BYTES {
            return Err(Error::TooLong(query.len()));
        }
        let question = Question::new(query);
        if question.keywords.is_empty() {
            return Err(Error::NoWords);
        }
        let listed = list(vfs, &scope);
        let (is_watched, are_all, named) = match scope.source {
            ScopeSource::Listed(view, _) => (true, view.files().nth(listed.len()).is_none(), None),
            ScopeSource::Walked(_) => (false, false, None),
            ScopeSource::Named(location, _) => (false, false, Some(location)),
        };
        let select = |index: &mut Index| {
            let selection = index
                .select(vfs, &listed, are_all, cancel)
                .ok_or(Error::Cancelled)?;
            Ok((
                candidates::select(&question, &selection),
                skipped(&selection),
            ))
        };
        let (candidates, skipped) = match is_watched {
            true => select(&mut *self.lock(cancel)?)?,
            false => select(&mut Index::default())?,
        };
        let texts = parallel::map(&Vec::from_iter(&candidates.files), |&candidate| {
            let text = match &named {
                _ if cancel.is_cancelled() => None,
                Some(location) => Text::read(vfs, location.clone()),
                None => Text::read_listed(vfs, &candidate.path),
            };
            Some((candidate, Arc::new(text?)))
        });
        // A file that cannot be read any more is left out.
        let texts = Vec::from_iter(texts.into_iter().flatten());
        // This fails only when the request is cancelled, or the root is gone.
        let imports = |files: &[RelPath]| project.imports_of_each(files).unwrap_or_default();
        let mut files = files::rank(&question, &candidates, &texts, imports);
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let likely = files.partition_point(|it| it.chance >= files[0].chance * MIN_OUTLINED_ODDS);
        files.truncate(likely.clamp(MIN_OUTLINED_FILES, MAX_OUTLINED_FILES));
        let mut hits = symbols::rank(&question, &candidates, &files, syntax);
        keep_varied(&mut hits, limit);
        Ok(Answer { hits, skipped })
    }

    /// Estimates the index's memory. It is 0 while a question has the index.
    pub fn heap_bytes(&self) -> u64 {
        self.index.try_lock().map_or(0, |it| it.heap_bytes() as u64)
    }

    fn lock(&self, cancel: &Cancel) -> Result<MutexGuard<'_, Index>, Error> {
        while !cancel.is_cancelled() {
            if let Some(index) = self.index.try_lock_for(CANCEL_INTERVAL) {
                return Ok(index);
            }
        }
        Err(Error::Cancelled)
    }
}

fn list(vfs: &Vfs, scope: &Scope) -> Vec<Listed> {
    let listed = |path: &RelPath, stamp, changed_at| Listed {
        path: path.clone(),
        stamp,
        changed_at,
    };
    match &scope.source {
        ScopeSource::Listed(view, folder) => (view.files_under(folder))
            .filter(|(path, _)| scope.passes_globs(path))
            .map(|(path, entry)| listed(path, entry.stamp, entry.changed_at))
            .collect(),
        ScopeSource::Walked(files) => files.iter().map(|it| listed(&it.0, it.1, 0)).collect(),
        ScopeSource::Named(location, stamp) => {
            vec![listed(
                &RelPath::within(vfs.root(), &location.real),
                *stamp,
                0,
            )]
        }
    }
}

fn skipped(selection: &Selection) -> Skipped {
    let mut skipped = Skipped::default();
    for (path, content) in &selection.files {
        match content {
            Content::Text { .. } => {}
            Content::Binary => skipped.binary += 1,
            Content::Unreadable => skipped.unreadable += 1,
            Content::TooLarge => skipped.too_large.push((*path).clone()),
        }
    }
    skipped
}

/// Keeps `limit` hits, among them the best of each of the first few files.
fn keep_varied(hits: &mut Vec<Hit>, limit: usize) {
    let mut firsts: Vec<usize> = Vec::new();
    for (position, hit) in hits.iter().enumerate() {
        let is_new = !firsts
            .iter()
            .any(|it| Arc::ptr_eq(&hits[*it].file, &hit.file));
        if is_new && firsts.len() < MIN_FILES.min(limit / HITS_FOR_EACH_FILE) {
            firsts.push(position);
        }
    }
    let (mut positions, mut others) = (0.., 0..limit - firsts.len());
    hits.retain(|_| {
        positions.next().is_some_and(|it| firsts.contains(&it)) || others.next().is_some()
    });
}
