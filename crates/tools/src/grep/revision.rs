//! A search of the files of a commit.

use git::TreeFile;
use search::Line;
use vfs::RelPath;
use workspace::{Document, Request, Result, RevisionFiles, RevisionHits};

use super::file_hits::LoadedHits;
use super::layout::Layout;
use super::parts;
use super::searched::Searched;

type FileHits = (TreeFile, usize);

pub(super) struct AtRevision<'a> {
    pub request: &'a Request<'a>,
    pub listed: &'a RevisionFiles,
    pub found: &'a RevisionHits,
}

impl AtRevision<'_> {
    /// Adds the hits of `files` after the page's `skip`, until it is full.
    pub fn add_files(&self, layout: &mut Layout, files: &[&FileHits]) -> Result<()> {
        let mut skip = layout.page.skip;
        for (file, count) in files {
            if let Some(rest) = skip.checked_sub(*count) {
                skip = rest;
                continue;
            }
            let raw = self.request.open_at(self.listed, file)?;
            let (pattern, wanted) = (&self.found.pattern, (skip, layout.capacity()));
            let hits = match parts::of_target(self.request, &raw, None)? {
                Some(cells) => LoadedHits::of_parts(cells, pattern),
                None => LoadedHits::in_text(
                    self.request,
                    raw,
                    pattern,
                    |_| true,
                    wanted,
                    layout.has_context(),
                ),
            };
            if !layout.add(&hits, std::mem::take(&mut skip)) {
                break;
            }
        }
        Ok(())
    }
}

impl Searched for AtRevision<'_> {
    type File = FileHits;

    fn path((file, _): &FileHits) -> &RelPath {
        &file.path
    }

    fn count((_, count): &FileHits) -> usize {
        *count
    }

    fn name(&self, (file, _): &FileHits) -> String {
        self.request.show_at(&file.path, &self.listed.rev)
    }

    fn map_hits<T: Send>(
        &self,
        files: &[&FileHits],
        limit: usize,
        visit: impl Fn(&RelPath, Vec<Line>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let files: Vec<_> = files.iter().map(|(file, _)| file).collect();
        self.request.map_at(self.listed, &files, |file, bytes| {
            let hits = self
                .found
                .pattern
                .lines_in(&bytes.unwrap_or_default(), 0, limit, |_| true);
            visit(&file.path, hits)
        })
    }

    fn open(&self, (file, _): &FileHits) -> Option<Document> {
        Some(self.request.open_at(self.listed, file).ok()?.decode())
    }
}
