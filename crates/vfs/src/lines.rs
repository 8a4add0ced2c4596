//! Converts between byte offsets and lines, in memory that does not depend on the number of lines.

use memchr::memchr_iter;

/// A lookup scans at most this many bytes. A block's count of newlines fits a byte.
const BLOCK_BYTES: usize = 128;

/// Counts the newlines of a text, block by block. Each method must be given that same text.
///
/// Lines are indexed from 0, and only `\n` ends one.
#[derive(Clone, Debug, Default)]
pub struct LineTable {
    /// Holds the number of newlines up to the end of each block.
    newlines: Vec<u32>,
    count: usize,
}

impl LineTable {
    /// The text must be shorter than 4 GiB.
    pub fn new(text: &[u8]) -> Self {
        let mut total = 0;
        let up_to_end = |block: &[u8]| {
            // This sum is vectorised in place, which beats a call to `memchr` for so few bytes.
            total += usize::from(block.iter().map(|&it| u8::from(it == b'\n')).sum::<u8>());
            total as u32
        };
        Self {
            newlines: text.chunks(BLOCK_BYTES).map(up_to_end).collect(),
            count: total + usize::from(text.last().is_some_and(|&last| last != b'\n')),
        }
    }

    /// Counts the lines, including a last one that has no line end.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns the offset of line `index`. Past the last line, that is the end of the text.
    pub fn start(&self, text: &[u8], index: usize) -> usize {
        if index == 0 {
            return 0;
        }
        if index >= self.count {
            return text.len();
        }
        let block = self.newlines.partition_point(|&it| (it as usize) < index);
        let from = block * BLOCK_BYTES;
        let newline = memchr_iter(b'\n', &text[from..]).nth(index - self.before(block) - 1);
        newline.map_or(text.len(), |at| from + at + 1)
    }

    /// Returns the line that holds byte `offset`. The end of the text belongs to the last line.
    pub fn index_at(&self, text: &[u8], offset: usize) -> usize {
        if offset >= text.len() {
            return self.count.saturating_sub(1);
        }
        let block = offset / BLOCK_BYTES;
        self.before(block) + memchr_iter(b'\n', &text[block * BLOCK_BYTES..offset]).count()
    }

    fn before(&self, block: usize) -> usize {
        let previous = block.checked_sub(1);
        previous.map_or(0, |it| self.newlines[it] as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookups_agree_with_splitting_the_text() {
        let growing: String = (0..300).map(|it| "x".repeat(it) + "\n").collect();
        for text in ["", "a", "a\n", "\na", &"\n".repeat(512), &growing] {
            let (bytes, mut offset) = (text.as_bytes(), 0);
            let table = LineTable::new(bytes);
            assert_eq!(table.count(), text.lines().count());
            for (index, line) in text.split_inclusive('\n').enumerate() {
                assert_eq!(table.start(bytes, index), offset);
                assert_eq!(table.index_at(bytes, offset), index);
                offset += line.len();
                assert_eq!(table.index_at(bytes, offset - 1), index);
            }
            assert_eq!(table.start(bytes, table.count()), text.len());
        }
    }
}
