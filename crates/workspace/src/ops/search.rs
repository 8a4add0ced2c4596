//! Searching, for callers and for the syntax engine.

use protocol::{OmissionReason, Omissions};
use search::{Found, Query, Ranking, Search};
use syntax::{Matches, ProjectError, TextSearch};
use vfs::{Cancel, RelPath, Vfs};

use crate::{Request, Result};

impl Request<'_> {
    /// Counts each file's matching lines. The result loads a file's lines only when asked.
    pub fn grep(&self, query: &Query) -> Result<Found> {
        self.grep_ranked(query, None)
    }

    /// Works as [`Self::grep`] does, for the files that `ranking` wants, and has it grade them.
    pub fn grep_ranked(&self, query: &Query, ranking: Option<&dyn Ranking>) -> Result<Found> {
        let search = &self.workspace.search;
        let found = search.grep_ranked(&self.vfs, query, ranking, self.cancel)?;
        self.meter.cache_hit(found.from_cache);
        Ok(found)
    }

    /// Lists what a search did not cover within its scope.
    pub fn omitted_by(&self, found: &Found) -> Omissions {
        let (skipped, unlisted) = (found.skipped(), &found.unlisted);
        let mut omitted = self.omitted_paths(&unlisted.links_elsewhere, &unlisted.unreadable);
        omitted.add_unnamed(OmissionReason::Binary, skipped.binary);
        omitted.add_unnamed(OmissionReason::Denied, skipped.denied);
        omitted.add_unnamed(OmissionReason::Unreadable, skipped.unreadable);
        omitted
    }

    pub(super) fn project_search(&self) -> ProjectSearch<'_> {
        ProjectSearch {
            engine: &self.workspace.search,
            vfs: &self.vfs,
            cancel: self.cancel,
        }
    }
}

/// The syntax engine chooses its files through the search index.
pub(super) struct ProjectSearch<'a> {
    pub engine: &'a Search,
    pub vfs: &'a Vfs,
    pub cancel: &'a Cancel,
}

impl ProjectSearch<'_> {
    fn grep_project(&self, pattern: &str) -> Result<Found, ProjectError> {
        let query = Query {
            pattern: pattern.to_owned(),
            ..Query::default()
        };
        let found = self.engine.grep(self.vfs, &query, self.cancel);
        found.map_err(|error| match error {
            search::Error::Cancelled => ProjectError::Cancelled,
            search::Error::Vfs(error) => error.into(),
            error => ProjectError::Search(error.to_string()),
        })
    }
}

impl TextSearch for ProjectSearch<'_> {
    fn files(&self, pattern: &str) -> Result<Vec<RelPath>, ProjectError> {
        let found = self.grep_project(pattern)?;
        Ok(found.files().iter().map(|file| file.path.clone()).collect())
    }

    fn lines(&self, pattern: &str, limit: usize) -> Result<Matches, ProjectError> {
        let found = self.grep_project(pattern)?;
        let mut left = limit;
        let mut files = Vec::new();
        for file in found.files() {
            let taken = left.min(file.count as usize);
            files.extend((taken > 0).then_some((file, taken)));
            left -= taken;
        }
        Ok(parallel::map(&files, |(file, taken)| {
            let lines = found.lines(file, *taken).into_iter().map(|line| line.text);
            (file.path.clone(), lines.collect())
        }))
    }
}
