//! Makes a segment from files' bytes.

use super::format::{self, Block, CHUNK_BLOCKS, Document, Kind, NON_ASCII_ROW, Parts};
use crate::content::ContentId;
use crate::grams::{self, BUCKET_BITS, BUCKETS, ROWS};
use crate::pattern::{line_end_after, searchable};

/// A block ends at this many set bits. Fuller signatures make a smaller, less selective index.
const FULL_SIGNATURE: usize = ROWS * 28 / 100;
/// This minimum bounds the index's size on dense text, such as base64.
const MIN_BLOCK_BYTES: usize = 2 << 10;
/// This maximum bounds the cost of a hit in repetitive text.
const MAX_BLOCK_BYTES: usize = 32 << 10;
const STEP_BYTES: usize = 256;

/// A bit matrix that grows by columns. Marks are plain byte stores, which the hot loop can make without loads.
struct Columns<const KEYS: usize> {
    marks: Box<[u8; KEYS]>,
    /// Each group of eight finished columns takes `KEYS` bytes.
    packed: Vec<u8>,
    columns: usize,
}

impl<const KEYS: usize> Columns<KEYS> {
    fn new() -> Self {
        Self {
            marks: Box::new([0; KEYS]),
            packed: Vec::new(),
            columns: 0,
        }
    }

    fn marked(&self) -> usize {
        self.marks
            .chunks(128)
            .map(|marks| usize::from(marks.iter().sum::<u8>()))
            .sum()
    }

    fn end_column(&mut self) {
        let (group, bit) = (self.columns / 8, self.columns % 8);
        self.packed.resize((group + 1) * KEYS, 0);
        for (packed, mark) in self.packed[group * KEYS..]
            .iter_mut()
            .zip(self.marks.iter_mut())
        {
            *packed |= std::mem::take(mark) << bit;
        }
        self.columns += 1;
    }

    /// Transposes the matrix into one bitmap of `width` bytes for each run of `merged` keys.
    fn into_rows(self, width: usize, merged: usize) -> Vec<u8> {
        const TILE: usize = 64;
        let (mut rows, shift) = (vec![0; KEYS / merged * width], merged.ilog2());
        for first in (0..KEYS).step_by(TILE) {
            for (group, packed) in self.packed.chunks(KEYS).enumerate() {
                for key in first..KEYS.min(first + TILE) {
                    rows[(key >> shift) * width + group] |= packed[key];
                }
            }
        }
        rows
    }
}

pub(crate) struct Builder {
    signatures: Columns<{ ROWS + 1 }>,
    trigrams: Columns<BUCKETS>,
    blocks: Vec<Block>,
    documents: Vec<Document>,
}

impl Builder {
    pub(crate) fn new() -> Self {
        Self {
            signatures: Columns::new(),
            trigrams: Columns::new(),
            blocks: Vec::new(),
            documents: Vec::new(),
        }
    }

    /// Adds the `bytes` that stand for a file of `size` bytes. They must be under 4 GiB.
    pub(crate) fn add(&mut self, content: ContentId, size: u64, bytes: &[u8]) {
        let first_block = self.blocks.len() as u32;
        let kind = self.add_blocks(bytes);
        self.documents.push(Document {
            content,
            size,
            kind,
            first_block,
        });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }

    fn add_blocks(&mut self, bytes: &[u8]) -> Kind {
        let text = searchable(bytes);
        if memchr::memchr(0, &text).is_some() {
            return Kind::Binary;
        }
        let is_utf16 = vfs::text::is_utf16(bytes);
        let bom = if is_utf16 {
            0
        } else {
            bytes.len() - text.len()
        };
        let (mut start, mut line, mut is_utf8) = (0, 1, true);
        while start < text.len() {
            let block = self.mark_next_block(&text[start..]);
            if !block.is_ascii() {
                is_utf8 &= std::str::from_utf8(block).is_ok();
                self.signatures.marks[NON_ASCII_ROW] = 1;
                grams::leading_pair_buckets(block)
                    .for_each(|bucket| self.trigrams.marks[bucket] = 1);
            }
            let (document, end) = (self.documents.len() as u32, start + block.len());
            self.blocks.push(Block {
                document,
                start: (bom + start) as u32,
                end: (bom + end) as u32,
                first_line: line,
            });
            self.signatures.end_column();
            if self.blocks.len().is_multiple_of(CHUNK_BLOCKS) {
                self.trigrams.end_column();
            }
            line += memchr::memchr_iter(b'\n', block).count() as u32;
            start = end;
        }
        match (is_utf16, is_utf8) {
            (true, _) => Kind::Utf16,
            (false, true) => Kind::Text,
            (false, false) => Kind::NotUtf8,
        }
    }

    /// Marks the grams of as many whole lines as make a block, and returns those lines.
    fn mark_next_block<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let (mut end, mut step) = (0, MIN_BLOCK_BYTES);
        loop {
            let start = end;
            end = line_end_after(text, start + step);
            self.mark(&text[start..end]);
            let free_bits = FULL_SIGNATURE.saturating_sub(self.signatures.marked());
            // A short tail joins this block, instead of taking a signature of its own.
            let is_tail_short = text.len() - end < 2 * STEP_BYTES;
            if end == text.len() || (free_bits == 0 || end >= MAX_BLOCK_BYTES) && !is_tail_short {
                return &text[..end];
            }
            step = (2 * free_bits).max(STEP_BYTES);
        }
    }

    fn mark(&mut self, lines: &[u8]) {
        let (rows, buckets) = (&mut *self.signatures.marks, &mut *self.trigrams.marks);
        for &gram @ [a, b, c, _] in lines.array_windows() {
            rows[grams::row(gram)] = 1;
            buckets[grams::bucket([a, b, c])] = 1;
        }
        if let Some(&last) = lines.last_chunk() {
            buckets[grams::bucket(last)] = 1;
        }
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        if !self.blocks.len().is_multiple_of(CHUNK_BLOCKS) {
            self.trigrams.end_column();
        }
        // A small segment has few trigrams, and would be mostly offsets.
        let bucket_bits =
            (self.trigrams.columns.max(1).ilog2() + format::MIN_BUCKET_BITS).min(BUCKET_BITS);
        let width = format::chunk_bitmap_bytes(self.blocks.len());
        let bitmaps = self
            .trigrams
            .into_rows(width, 1 << (BUCKET_BITS - bucket_bits));
        let (mut list_offsets, mut lists) = (vec![0], Vec::new());
        for bucket in 0..format::buckets(bucket_bits) {
            push_list(&mut lists, &bitmaps[bucket * width..][..width]);
            list_offsets.push(lists.len() as u32);
        }
        let rows = self
            .signatures
            .into_rows(format::row_bytes(self.blocks.len()), 1);
        format::encode(&Parts {
            rows: &rows,
            bucket_bits,
            list_offsets: &list_offsets,
            lists: &lists,
            blocks: &self.blocks,
            documents: &self.documents,
        })
    }
}

/// Appends a list of chunks, as gaps if those are shorter than `bitmap`, and else as the bitmap.
fn push_list(lists: &mut Vec<u8>, bitmap: &[u8]) {
    let (start, mut previous) = (lists.len(), 0);
    for (index, &byte) in bitmap.iter().enumerate() {
        let mut bits = byte;
        while bits != 0 {
            let chunk = index * 8 + bits.trailing_zeros() as usize;
            lists.extend(std::iter::repeat_n(u8::MAX, (chunk - previous) / 255));
            lists.push(((chunk - previous) % 255) as u8);
            (previous, bits) = (chunk, bits & (bits - 1));
        }
        if lists.len() - start >= bitmap.len() {
            lists.truncate(start);
            return lists.extend(bitmap);
        }
    }
}
