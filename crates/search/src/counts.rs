//! The number of hits in each file, which is what a search computes and the cache keeps.

use std::ops::Range;

use vfs::{RelPath, Stamp};

use crate::ranking::Grade;

/// A run of whole lines in a file, at the offsets that the index recorded.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) bytes: Range<usize>,
    pub(crate) first_line: u64,
}

#[derive(Clone, Debug)]
pub struct FileHits {
    pub path: RelPath,
    /// Counts matching lines, not matches.
    pub count: u64,
    /// This is the default unless the search had a ranking.
    pub grade: Grade,
    pub(crate) stamp: Stamp,
    /// All hits lie in this span. Without one, they may lie anywhere in the file.
    pub(crate) span: Option<Span>,
    /// Holds the path with its links resolved, for a file that the caller named.
    pub(crate) real: Option<RelPath>,
}

impl FileHits {
    /// Returns the file's size in bytes.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }
}

/// Says why a file may hold hits that were not found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Binary,
    Unreadable,
    /// This is recorded only for a pattern that is not ASCII.
    NotUtf8,
    /// The caller named a file that looks binary.
    SearchedAsBytes,
}

#[derive(Debug, Default)]
pub(crate) struct Counts {
    /// The files with hits are ordered by path.
    pub(crate) files: Vec<FileHits>,
    pub(crate) notes: Vec<(RelPath, Note)>,
}

impl Counts {
    /// Joins the counts of different files.
    pub(crate) fn joined(shares: Vec<Counts>) -> Counts {
        let mut shares = shares.into_iter();
        let mut all = shares.next().unwrap_or_default();
        for mut counts in shares {
            all.files.append(&mut counts.files);
            all.notes.append(&mut counts.notes);
        }
        all.files.sort_by(|a, b| a.path.cmp(&b.path));
        all
    }

    pub(crate) fn retain(&mut self, is_kept: impl Fn(&RelPath) -> bool) {
        self.files.retain(|file| is_kept(&file.path));
        self.notes.retain(|(path, _)| is_kept(path));
    }

    /// Returns these counts with the entries for `paths`, which is sorted, taken from `recounted`.
    pub(crate) fn replacing(&self, paths: &[RelPath], mut recounted: Counts) -> Counts {
        let is_kept = |path| paths.binary_search(path).is_err();
        let files = self.files.iter().filter(|file| is_kept(&file.path));
        let notes = self.notes.iter().filter(|(path, _)| is_kept(path));
        recounted.files.extend(files.cloned());
        recounted.notes.extend(notes.cloned());
        recounted.files.sort_by(|a, b| a.path.cmp(&b.path));
        recounted.files.shrink_to_fit();
        recounted
    }

    /// Renames the one file in these counts to the `path` that the caller gave.
    pub(crate) fn shown_as(mut self, path: &RelPath) -> Counts {
        for file in &mut self.files {
            file.real = Some(std::mem::replace(&mut file.path, path.clone()));
        }
        self
    }

    pub(crate) fn noted(&self, note: Note) -> usize {
        self.notes.iter().filter(|(_, it)| *it == note).count()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.files.capacity() * size_of::<FileHits>()
            + self.notes.capacity() * size_of::<(RelPath, Note)>()
    }
}
