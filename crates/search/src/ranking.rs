//! Lets a caller judge each file's hits while they are confirmed, which saves it a second search.

use vfs::RelPath;

/// A file is judged by this many of its hits.
pub const MAX_GRADED_HITS: usize = 2000;
/// Of a longer line, only the start is judged.
const MAX_LINE_BYTES: usize = 1024;

/// What a [`Ranking`] makes of a file. The search only keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grade {
    /// These order the files, with the first deciding first.
    pub keys: [u8; 2],
    /// The hits that matter less than the others.
    pub minor_hits: u16,
    /// The bytes that the hits take to show, and the part of those that the minor ones take.
    pub bytes: u32,
    pub minor_bytes: u32,
}

/// Narrows a search and grades its files. Both may depend only on the query, the key, the path and
/// the hits, since results are cached.
pub trait Ranking: Sync {
    /// Tells this ranking from any other for the same query.
    fn key(&self) -> String;
    fn wants(&self, path: &RelPath) -> bool;
    /// Each hit is a masked line without its end, and the offset of its first match.
    fn grade(&self, path: &RelPath, hits: &mut dyn Iterator<Item = (&[u8], usize)>) -> Grade;
}

/// Copies of the lines that one file is judged by.
#[derive(Default)]
pub(crate) struct HitLines {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl HitLines {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn truncate(&mut self, lines: usize) {
        self.ends.truncate(lines);
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub(crate) fn push(&mut self, line: &[u8]) {
        if self.ends.len() < MAX_GRADED_HITS {
            self.text.extend(&line[..line.len().min(MAX_LINE_BYTES)]);
            self.ends.push(self.text.len());
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        (starts.zip(&self.ends)).map(|(&start, &end)| &self.text[start..end])
    }
}
