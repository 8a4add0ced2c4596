//! A search's result: counts for all files, and lines on demand.

use std::path::PathBuf;
use std::sync::Arc;

use vfs::{Cancel, PagedFile, RelPath, Retain, Stamp, Unlisted, Vfs};

use crate::counts::{Counts, FileHits, Note, Span};
use crate::pattern::searchable;
use crate::{Grade, Line, Page, Pattern, stream};

/// Counts the files in scope that were not searched, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    pub binary: usize,
    pub denied: usize,
    pub unreadable: usize,
}

pub struct Found {
    pub(crate) vfs: Vfs,
    pub(crate) pattern: Pattern,
    pub(crate) counts: Arc<Counts>,
    pub(crate) cancel: Cancel,
    pub(crate) denied: usize,
    pub(crate) is_of_file_set: bool,
    pub unlisted: Unlisted,
    /// An earlier result was reused for every file that has not changed since.
    pub from_cache: bool,
}

impl Found {
    /// Returns the files with hits, ordered by path.
    pub fn files(&self) -> &[FileHits] {
        &self.counts.files
    }

    /// Returns false if a file was named, or a folder that had to be walked.
    pub fn is_of_file_set(&self) -> bool {
        self.is_of_file_set
    }

    /// Takes the caller's own counts and grades for some files, which are ordered by path. Their lines must
    /// then come from the caller too.
    pub fn recount(&mut self, files: Vec<(RelPath, Stamp, u64, Grade)>) {
        let paths = Vec::from_iter(files.iter().map(|(path, ..)| path.clone()));
        let hits = |(path, stamp, count, grade)| FileHits {
            grade,
            path,
            count,
            stamp,
            span: None,
            real: None,
        };
        let recounted = Counts {
            files: files.into_iter().filter(|it| it.2 > 0).map(hits).collect(),
            notes: Vec::new(),
        };
        self.counts = Arc::new(self.counts.replacing(&paths, recounted));
    }

    /// Returns the number of matching lines in all files.
    pub fn total(&self) -> u64 {
        self.files().iter().map(|file| file.count).sum()
    }

    pub fn skipped(&self) -> Skipped {
        Skipped {
            binary: self.counts.noted(Note::Binary),
            denied: self.denied,
            unreadable: self.counts.noted(Note::Unreadable),
        }
    }

    /// Counts the searched files that were not UTF-8. That matters only to a non-ASCII pattern.
    pub fn not_utf8(&self) -> Option<usize> {
        (!self.pattern.is_ascii).then(|| self.counts.noted(Note::NotUtf8))
    }

    /// Whether the one file that was named is not text to us, and was searched as bytes.
    pub fn searched_as_bytes(&self) -> bool {
        self.counts.noted(Note::SearchedAsBytes) > 0
    }

    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Returns a file's first `limit` matching lines, from its current bytes.
    pub fn lines(&self, file: &FileHits, limit: usize) -> Vec<Line> {
        self.page(file, 0, limit).lines
    }

    /// Returns `limit` matching lines after the first `skip`, from the file's current bytes.
    pub fn page(&self, file: &FileHits, skip: usize, limit: usize) -> Page {
        let path = file.real.as_ref().unwrap_or(&file.path);
        let Ok(stamp) = Stamp::at(&self.real(file)) else {
            return Page::default();
        };
        let (mut reader, pattern) = (self.vfs.contents().reader(), &self.pattern);
        let collect = |bytes: &[u8], first_line| {
            let mut page = Page::new(skip, limit);
            pattern.collect(&mut pattern.scanner(), bytes, first_line, &mut page);
            page
        };
        let in_span = |span: &Span| {
            let ranges = std::slice::from_ref(&span.bytes);
            let page = reader.with_ranges(path, &stamp, ranges, Retain::No, |bytes_of| {
                collect(bytes_of(0), span.first_line)
            });
            page.ok()?
        };
        let span = file.span.as_ref().filter(|_| stamp == file.stamp);
        let is_large = stamp.size > stream::MAX_MAPPED_BYTES;
        let page = (span.and_then(in_span))
            .or_else(|| is_large.then(|| self.stream(file, skip, limit))??.0);
        page.unwrap_or_else(|| {
            let in_whole = |bytes: &[u8]| collect(&searchable(bytes), 1);
            let page = reader.with_file(path, &stamp, Retain::No, in_whole);
            page.unwrap_or_default()
        })
    }

    /// Calls `read` with the first `length` bytes of a file, which are not masked, unless it has changed.
    pub fn with_head<T>(
        &self,
        file: &FileHits,
        length: usize,
        read: impl Fn(&[u8]) -> T,
    ) -> Option<T> {
        let (path, head) = (
            file.real.as_ref().unwrap_or(&file.path),
            0..length.min(file.size() as usize),
        );
        let (mut reader, head) = (self.vfs.contents().reader(), std::slice::from_ref(&head));
        let result = reader.with_ranges(path, &file.stamp, head, Retain::No, |it| read(it(0)));
        result.ok()?
    }

    /// Works as [`Found::page`] does, and also returns the file, for the lines around the hits.
    pub fn page_and_file(
        &self,
        file: &FileHits,
        skip: usize,
        limit: usize,
    ) -> (Page, Option<PagedFile>) {
        let (page, paged) = self.stream(file, skip, limit).unzip();
        let page = page.flatten();
        (page.unwrap_or_else(|| self.page(file, skip, limit)), paged)
    }

    /// There is no page if the search needs the whole file at once.
    fn stream(
        &self,
        file: &FileHits,
        skip: usize,
        limit: usize,
    ) -> Option<(Option<Page>, PagedFile)> {
        let _whole = self.vfs.contents().exclude_rewrites();
        let mut paged = self.vfs.open_paged(&self.real(file), &self.cancel).ok()?;
        match stream::page(&self.pattern, &mut paged, Page::new(skip, limit)) {
            Ok(page) => Some((page, paged)),
            Err(_) if self.cancel.is_cancelled() => Some((Some(Page::default()), paged)),
            Err(_) => None,
        }
    }

    fn real(&self, file: &FileHits) -> PathBuf {
        let path = file.real.as_ref().unwrap_or(&file.path);
        self.vfs.root().join(path.as_path())
    }
}
