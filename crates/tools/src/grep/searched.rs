//! What ranking and listing need of a search, whether of the worktree or of a revision.

use search::{FileHits, Found, Line};
use vfs::RelPath;
use workspace::{Document, Request, Result};

/// A search that has counted each file's hits, and loads them on demand.
pub(super) trait Searched: Sync {
    /// A file with hits.
    type File: Sync;

    fn path(file: &Self::File) -> &RelPath;
    fn count(file: &Self::File) -> usize;
    /// Prints the target that reads the file.
    fn name(&self, file: &Self::File) -> String;
    /// Calls `visit` with the first `limit` hits of each file, and returns its results in order.
    fn map_hits<T: Send>(
        &self,
        files: &[&Self::File],
        limit: usize,
        visit: impl Fn(&RelPath, Vec<Line>) -> T + Sync,
    ) -> Result<Vec<T>>;
    fn open(&self, file: &Self::File) -> Option<Document>;
}

pub(super) struct InWorktree<'a> {
    pub request: &'a Request<'a>,
    pub found: &'a Found,
}

impl Searched for InWorktree<'_> {
    type File = FileHits;

    fn path(file: &FileHits) -> &RelPath {
        &file.path
    }

    fn count(file: &FileHits) -> usize {
        file.count as usize
    }

    fn name(&self, file: &FileHits) -> String {
        self.request.show(&file.path)
    }

    fn map_hits<T: Send>(
        &self,
        files: &[&FileHits],
        limit: usize,
        visit: impl Fn(&RelPath, Vec<Line>) -> T + Sync,
    ) -> Result<Vec<T>> {
        Ok(parallel::map(files, |file| {
            visit(&file.path, self.found.lines(file, limit))
        }))
    }

    fn open(&self, file: &FileHits) -> Option<Document> {
        let location = self.request.resolve_listed(&file.path).ok()?;
        Some(self.request.open_file(location, None).ok()?.decode())
    }
}
