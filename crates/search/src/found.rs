//! A search's result: counts for all files, and lines on demand.

use std::sync::Arc;

use vfs::{Retain, Stamp, Unlisted, Vfs};

use crate::counts::{Counts, FileHits, Note, Span};
use crate::{Line, Pattern};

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
    pub(crate) denied: usize,
    pub unlisted: Unlisted,
    /// An earlier result was reused for every file that has not changed since.
    pub from_cache: bool,
}

impl Found {
    /// Returns the files with hits, ordered by path.
    pub fn files(&self) -> &[FileHits] {
        &self.counts.files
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
        let path = file.real.as_ref().unwrap_or(&file.path);
        let Ok(stamp) = Stamp::at(&self.vfs.root().join(path.as_path())) else {
            return Vec::new();
        };
        let (contents, pattern, buffer) = (self.vfs.contents(), &self.pattern, &mut Vec::new());
        let in_span = |span: &Span| {
            let ranges = std::slice::from_ref(&span.bytes);
            let lines =
                contents.with_ranges(path, &stamp, ranges, Retain::No, buffer, |bytes_of| {
                    pattern.lines_from(bytes_of(0), span.first_line, limit)
                });
            lines.ok()?
        };
        let span = file.span.as_ref().filter(|_| stamp == file.stamp);
        span.and_then(in_span).unwrap_or_else(|| {
            let in_whole = |bytes: &[u8]| pattern.lines_in(bytes, limit);
            let lines = contents.with_file(path, &stamp, Retain::No, buffer, in_whole);
            lines.unwrap_or_default()
        })
    }
}
