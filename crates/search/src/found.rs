//! A search's result: counts for all files, and lines on demand.

use std::sync::Arc;

use vfs::{RelPath, Stamp, Vfs};

use crate::confirm::{self, Span};
use crate::{Line, Pattern};

#[derive(Clone, Debug)]
pub struct FileHits {
    pub path: RelPath,
    /// Matching lines.
    pub count: u64,
    pub(crate) stamp: Stamp,
    /// From the first block with a hit to the last. `None` is the whole file.
    pub(crate) span: Option<Span>,
    /// Where the bytes are, if `path` is a link.
    pub(crate) real: Option<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Binary,
    Unreadable,
    /// Only noted for a pattern that is not ASCII.
    NotUtf8,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// By path.
    pub(crate) files: Vec<FileHits>,
    pub(crate) notes: Vec<(RelPath, Note)>,
}

impl Tally {
    /// This tally, with `recounted` in place of what it said of the sorted `paths`.
    pub(crate) fn replacing(&self, paths: &[RelPath], mut recounted: Tally) -> Tally {
        let is_kept = |path| paths.binary_search(path).is_err();
        recounted.files.extend(
            self.files
                .iter()
                .filter(|file| is_kept(&file.path))
                .cloned(),
        );
        recounted
            .notes
            .extend(self.notes.iter().filter(|(path, _)| is_kept(path)).cloned());
        recounted.files.sort_by(|a, b| a.path.cmp(&b.path));
        recounted.files.shrink_to_fit();
        recounted
    }

    /// For a tally of one file, under the name that the caller gave it.
    pub(crate) fn shown_as(mut self, path: &RelPath) -> Tally {
        for file in &mut self.files {
            file.real = Some(std::mem::replace(&mut file.path, path.clone()));
        }
        self
    }

    pub(crate) fn noted(&self, note: Note) -> usize {
        self.notes
            .iter()
            .filter(|(_, other)| *other == note)
            .count()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.files.capacity() * size_of::<FileHits>()
            + self.notes.capacity() * size_of::<(RelPath, Note)>()
    }
}

/// Files in scope that were not searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    pub binary: usize,
    pub denied: usize,
    pub unreadable: usize,
}

pub struct Found {
    vfs: Vfs,
    pattern: Pattern,
    tally: Arc<Tally>,
    denied: usize,
    /// An earlier result served for every file that has not changed since.
    pub from_cache: bool,
}

impl Found {
    pub(crate) fn new(
        vfs: Vfs,
        pattern: Pattern,
        tally: Arc<Tally>,
        denied: usize,
        from_cache: bool,
    ) -> Self {
        Self {
            vfs,
            pattern,
            tally,
            denied,
            from_cache,
        }
    }

    /// The files with hits, by path.
    pub fn files(&self) -> &[FileHits] {
        &self.tally.files
    }

    /// Matching lines.
    pub fn total(&self) -> u64 {
        self.files().iter().map(|file| file.count).sum()
    }

    pub fn skipped(&self) -> Skipped {
        Skipped {
            binary: self.tally.noted(Note::Binary),
            denied: self.denied,
            unreadable: self.tally.noted(Note::Unreadable),
        }
    }

    /// For a pattern that is not ASCII: the searched files that were not UTF-8.
    pub fn not_utf8(&self) -> Option<usize> {
        (!self.pattern.is_ascii).then(|| self.tally.noted(Note::NotUtf8))
    }

    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// A file's first `limit` hits, from its bytes as they are now.
    pub fn lines(&self, file: &FileHits, limit: usize) -> Vec<Line> {
        confirm::lines(&self.vfs, &self.pattern, file, limit)
    }
}
