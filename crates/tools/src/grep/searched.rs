//! What ranking and listing need of a search, whether of the worktree or of a revision.

use search::{FileHits, Found, Grade};
use workspace::{Request, Result};

use super::file_hits::{LoadedHits, Selection, Wanted};
use super::grade::Grader;

/// A file says within this many bytes that it is generated.
pub(super) const BANNER_BYTES: usize = 1500;

/// A search that has counted each file's hits, and loads them on demand.
pub(super) trait Searched: Sync {
    /// A file with hits.
    type File: Sync;

    /// Returns the files in the order of their paths.
    fn files(&self) -> &[Self::File];
    fn count(file: &Self::File) -> usize;
    /// Returns the file's size, or 0 if files of any size are loaded whole.
    fn size(file: &Self::File) -> u64;
    /// Prints the target that reads the file.
    fn name(&self, file: &Self::File) -> String;
    /// Returns a grade for each of [`Self::files`].
    fn grades(&self, grader: &Grader) -> Result<Vec<Grade>>;
    /// Judges the file by its first [`BANNER_BYTES`].
    fn is_generated(&self, file: &Self::File) -> bool;
    fn load(&self, file: &Self::File, selection: Selection, wanted: Wanted) -> Result<LoadedHits>;
}

pub(super) fn has_generated_head(bytes: &[u8]) -> bool {
    syntax::is_generated(&vfs::text::decode(&bytes[..bytes.len().min(BANNER_BYTES)]).text)
}

pub(super) struct InWorktree<'a> {
    pub request: &'a Request<'a>,
    pub found: &'a Found,
}

impl Searched for InWorktree<'_> {
    type File = FileHits;

    fn files(&self) -> &[FileHits] {
        self.found.files()
    }

    fn count(file: &FileHits) -> usize {
        file.count as usize
    }

    fn size(file: &FileHits) -> u64 {
        file.size()
    }

    fn name(&self, file: &FileHits) -> String {
        self.request.show(&file.path)
    }

    fn grades(&self, _: &Grader) -> Result<Vec<Grade>> {
        Ok(self.files().iter().map(|file| file.grade).collect())
    }

    fn is_generated(&self, file: &FileHits) -> bool {
        self.found.with_head(file, BANNER_BYTES, has_generated_head) == Some(true)
    }

    fn load(&self, file: &FileHits, selection: Selection, wanted: Wanted) -> Result<LoadedHits> {
        Ok(LoadedHits::open(
            self.request,
            self.found,
            file,
            selection,
            wanted,
        ))
    }
}
