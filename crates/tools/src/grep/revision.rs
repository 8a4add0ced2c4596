//! A search of the files of a commit.

use git::TreeFile;
use search::{Grade, MAX_GRADED_HITS, Ranking};
use workspace::{Request, Result, RevisionFiles, RevisionHits};

use super::file_hits::{LoadedHits, Selection, Wanted};
use super::grade::Grader;
use super::parts;
use super::searched::{Searched, has_generated_head};

type FileHits = (TreeFile, usize);

pub(super) struct AtRevision<'a> {
    pub request: &'a Request<'a>,
    pub listed: &'a RevisionFiles,
    pub found: &'a RevisionHits,
}

impl Searched for AtRevision<'_> {
    type File = FileHits;

    fn files(&self) -> &[FileHits] {
        &self.found.files
    }

    fn count((_, count): &FileHits) -> usize {
        *count
    }

    fn size(_: &FileHits) -> u64 {
        0
    }

    fn name(&self, (file, _): &FileHits) -> String {
        self.request.show_at(&file.path, &self.listed.rev)
    }

    fn grades(&self, grader: &Grader) -> Result<Vec<Grade>> {
        let files = Vec::from_iter(self.files().iter().map(|(file, _)| file));
        self.request.map_at(self.listed, &files, |file, bytes| {
            let (pattern, bytes) = (&self.found.pattern, bytes.unwrap_or_default());
            let hits = pattern.lines_in(&bytes, 0, MAX_GRADED_HITS, |_| true);
            let mut hits = hits.iter().map(|it| (it.text.as_bytes(), it.column));
            grader.grade(&file.path, &mut hits)
        })
    }

    fn is_generated(&self, (file, _): &FileHits) -> bool {
        let raw = self.request.open_at(self.listed, file);
        raw.is_ok_and(|it| has_generated_head(&it.bytes))
    }

    fn load(
        &self,
        (file, _): &FileHits,
        selection: Selection,
        wanted: Wanted,
    ) -> Result<LoadedHits> {
        let (raw, pattern) = (
            self.request.open_at(self.listed, file)?,
            &self.found.pattern,
        );
        if let Some(cells) = parts::of_target(self.request, &raw, None)? {
            return Ok(LoadedHits::of_parts(cells, pattern));
        }
        Ok(LoadedHits::in_text(
            self.request,
            raw,
            pattern,
            |_| true,
            selection,
            wanted,
        ))
    }
}
