//! Encodes and decodes a segment. Numbers are little-endian.
//!
//! | Part | Content |
//! | --- | --- |
//! | header, 64 bytes | `MAGIC`; u64 XXH3 of all that follows; u32 each: documents, blocks, bucket bits, bytes of lists |
//! | rows | `ROWS + 1` bitmaps over the blocks, each padded to 64 bytes; the last marks non-ASCII blocks |
//! | list offsets | u32 for each bucket, and one more |
//! | lists | a bitmap over the chunks if it has exactly that length; else gaps of one byte, where 255 adds to the next |
//! | blocks | u32 each: document, start, end, first line |
//! | documents | u128 content id; u64 size; u32 first block; u8 kind |

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::content::ContentId;
use crate::grams::{BUCKET_BITS, BUCKETS, ROWS};

/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"mcpcidx\x02";
const CHECKSUM: Range<usize> = 8..16;
const HEADER_BYTES: usize = 64;
const BLOCK_BYTES: usize = 16;
const KINDS: [Kind; 4] = [Kind::Text, Kind::NotUtf8, Kind::Utf16, Kind::Binary];
pub(super) const MIN_BUCKET_BITS: u32 = 10;
pub(super) const NON_ASCII_ROW: usize = ROWS;
pub(super) const CHUNK_BLOCKS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    NotUtf8,
    /// The blocks' offsets refer to the transcoded text, so the file is searched whole.
    Utf16,
    Binary,
}

/// One content, which any number of files in any worktree may have.
#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) content: ContentId,
    pub(crate) size: u64,
    pub(crate) kind: Kind,
    pub(crate) first_block: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub(crate) document: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) first_line: u32,
}

/// Holds the offsets of a segment's parts. Its methods take the bytes that it was decoded from.
pub(super) struct Layout {
    pub(super) size: usize,
    pub(super) blocks: usize,
    pub(super) bucket_bits: u32,
    pub(super) row_bytes: usize,
    offsets_at: usize,
    lists_at: usize,
    blocks_at: usize,
}

pub(super) fn row_bytes(blocks: usize) -> usize {
    // Small segments get less padding, which would otherwise be most of their size.
    blocks
        .div_ceil(8)
        .next_multiple_of(if blocks > 2048 { 64 } else { 8 })
}

/// Returns the number of buckets. With fewer bits, neighbouring buckets are merged.
pub(super) fn buckets(bucket_bits: u32) -> usize {
    BUCKETS >> (BUCKET_BITS - bucket_bits)
}

pub(super) fn chunk_bitmap_bytes(blocks: usize) -> usize {
    blocks.div_ceil(CHUNK_BLOCKS).div_ceil(8)
}

impl Layout {
    fn new(size: usize, blocks: usize, bucket_bits: u32, list_bytes: usize) -> Self {
        let row_bytes = row_bytes(blocks);
        let offsets_at = HEADER_BYTES + (ROWS + 1) * row_bytes;
        let lists_at = offsets_at + 4 * (buckets(bucket_bits) + 1);
        Self {
            size,
            blocks,
            bucket_bits,
            row_bytes,
            offsets_at,
            lists_at,
            blocks_at: lists_at + list_bytes,
        }
    }

    pub(super) fn row<'a>(&self, bytes: &'a [u8], row: usize) -> &'a [[u8; 8]] {
        bytes[HEADER_BYTES + row * self.row_bytes..][..self.row_bytes]
            .as_chunks()
            .0
    }

    pub(super) fn list<'a>(&self, bytes: &'a [u8], bucket: usize) -> &'a [u8] {
        let at = self.offsets_at + 4 * (bucket >> (BUCKET_BITS - self.bucket_bits));
        let (start, end) = (u32_at(bytes, at) as usize, u32_at(bytes, at + 4) as usize);
        bytes[self.lists_at..self.blocks_at]
            .get(start..end)
            .unwrap_or_default()
    }

    pub(super) fn block(&self, bytes: &[u8], index: usize) -> Block {
        let [document, start, end, first_line] = std::array::from_fn(|field| {
            u32_at(bytes, self.blocks_at + index * BLOCK_BYTES + 4 * field)
        });
        Block {
            document,
            start,
            end,
            first_line,
        }
    }
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    bytes[at..]
        .first_chunk()
        .map_or(0, |word| u32::from_le_bytes(*word))
}

pub(super) struct Parts<'a> {
    pub(super) rows: &'a [u8],
    pub(super) bucket_bits: u32,
    pub(super) list_offsets: &'a [u32],
    pub(super) lists: &'a [u8],
    pub(super) blocks: &'a [Block],
    pub(super) documents: &'a [Document],
}

pub(super) fn encode(parts: &Parts) -> Vec<u8> {
    let push_words = |bytes: &mut Vec<u8>, words: &[u32]| {
        bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()))
    };
    let mut bytes = Vec::with_capacity(parts.rows.len() + parts.lists.len() + (2 << 20));
    bytes.resize(CHECKSUM.end, 0);
    let (documents, blocks) = (parts.documents.len() as u32, parts.blocks.len() as u32);
    let list_bytes = parts.lists.len() as u32;
    let header = [documents, blocks, parts.bucket_bits, list_bytes];
    push_words(&mut bytes, &header);
    bytes.resize(HEADER_BYTES, 0);
    bytes.extend(parts.rows);
    push_words(&mut bytes, parts.list_offsets);
    bytes.extend(parts.lists);
    for block in parts.blocks {
        let words = [block.document, block.start, block.end, block.first_line];
        push_words(&mut bytes, &words);
    }
    for document in parts.documents {
        bytes.extend(document.content.0.to_le_bytes());
        bytes.extend(document.size.to_le_bytes());
        push_words(&mut bytes, &[document.first_block]);
        bytes.push(document.kind as u8);
    }
    seal(&mut bytes);
    bytes
}

/// Writes the magic and the checksum.
pub(super) fn seal(bytes: &mut [u8]) {
    if let Some((head, rest)) = bytes.split_at_mut_checked(CHECKSUM.end) {
        head.copy_from_slice([*MAGIC, xxh3_64(rest).to_le_bytes()].as_flattened());
    }
}

pub(super) fn is_sealed(bytes: &[u8]) -> bool {
    let parts = bytes.split_at_checked(CHECKSUM.end);
    parts.is_some_and(|(head, rest)| head[CHECKSUM] == xxh3_64(rest).to_le_bytes())
}

/// Any bytes are safe to decode and to query, but only sealed ones give right answers.
pub(super) fn decode(bytes: &[u8]) -> Option<(Layout, Vec<Document>)> {
    let mut header = Reader(bytes.strip_prefix(MAGIC)?);
    let _checksum = header.u64()?;
    let (documents, blocks, bucket_bits, list_bytes) =
        (header.u32()?, header.u32()?, header.u32()?, header.u32()?);
    if !(MIN_BUCKET_BITS..=BUCKET_BITS).contains(&bucket_bits) {
        return None;
    }
    let size = bytes.len();
    let layout = Layout::new(size, blocks as usize, bucket_bits, list_bytes as usize);
    let mut table = Reader(bytes.get(layout.blocks_at + layout.blocks * BLOCK_BYTES..)?);
    let documents: Vec<_> = (0..documents)
        .map(|_| table.document())
        .collect::<Option<_>>()?;
    let is_ordered = documents.is_sorted_by_key(|it| it.first_block);
    let is_in_range = documents.last().is_none_or(|it| it.first_block <= blocks);
    (is_ordered && is_in_range).then_some((layout, documents))
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(*self.0.split_off(..4)?.first_chunk()?))
    }

    fn u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.0.split_off(..8)?.first_chunk()?))
    }

    fn document(&mut self) -> Option<Document> {
        Some(Document {
            content: ContentId(u128::from_le_bytes(*self.0.split_off(..16)?.first_chunk()?)),
            size: self.u64()?,
            first_block: self.u32()?,
            kind: *KINDS.get(usize::from(*self.0.split_off_first()?))?,
        })
    }
}
