//! Chooses the blocks that a search must read.
//!
//! Invariant: the result includes every block that could match. An extra one
//! costs a read; a missing one is a wrong answer.

use super::format::{self, Block, CHUNK_BLOCKS, Document, Layout, NON_ASCII_ROW};
use crate::grams;
use crate::plan::Plan;

/// Further grams of a long text rule out next to nothing.
const MAX_GRAMS: usize = 48;
const CHUNKS_PER_WORD: usize = 64 / CHUNK_BLOCKS;

/// Holds the non-zero words of a bitmap over the blocks, each with its index, in order. The list
/// shrinks with each row, so later rows cost only a few loads.
type Candidates = Vec<(u32, u64)>;

pub(super) fn blocks(
    layout: &Layout,
    bytes: &[u8],
    plan: &Plan,
    documents: Option<&[Document]>,
) -> Vec<Block> {
    let mut candidates = words_of(0..layout.blocks).collect();
    Selector {
        layout,
        bytes,
        documents,
    }
    .narrow(plan, &mut candidates);
    ones(&candidates)
        .map(|index| layout.block(bytes, index))
        .collect()
}

struct Selector<'a> {
    layout: &'a Layout,
    bytes: &'a [u8],
    /// With these documents, a text that is in one block selects all the blocks of its document.
    documents: Option<&'a [Document]>,
}

impl Selector<'_> {
    fn narrow(&self, plan: &Plan, candidates: &mut Candidates) {
        match plan {
            _ if candidates.is_empty() => return,
            Plan::Anything => return,
            Plan::AllOf(plans) => {
                return plans.iter().for_each(|plan| self.narrow(plan, candidates));
            }
            Plan::AnyOf(plans) => return self.narrow_to_any(plans, candidates),
            Plan::NonAscii => self.keep_rows(&[NON_ASCII_ROW], candidates),
            Plan::Text(text) => self.narrow_to_text(text, candidates),
        }
        if let Some(documents) = self.documents {
            *candidates = self.whole_documents(documents, candidates);
        }
    }

    fn narrow_to_any(&self, plans: &[Plan], candidates: &mut Candidates) {
        let (mut union, mut branch) = (vec![0; self.layout.blocks.div_ceil(64)], Candidates::new());
        for plan in plans {
            branch.clone_from(candidates);
            self.narrow(plan, &mut branch);
            branch
                .iter()
                .for_each(|&(index, word)| union[index as usize] |= word);
        }
        keep(candidates, |index| union[index]);
    }

    fn narrow_to_text(&self, text: &[u8], candidates: &mut Candidates) {
        if !text.is_ascii() {
            self.keep_rows(&[NON_ASCII_ROW], candidates);
        }
        let stride = text.len().div_ceil(MAX_GRAMS);
        let rows: Vec<_> = text
            .array_windows()
            .step_by(stride)
            .map(|gram| grams::row(*gram))
            .collect();
        // Loads from several rows overlap, and rows far apart in the text are the least alike.
        let passes = rows.len().div_ceil(4);
        for pass in 0..passes {
            let picked = |nth: usize| *rows.get(pass + nth * passes).unwrap_or(&rows[pass]);
            self.keep_rows(&std::array::from_fn::<_, 4, _>(picked), candidates);
        }
        if candidates.is_empty() {
            return;
        }
        let trigrams = text
            .array_windows()
            .step_by(stride)
            .map(|gram| grams::bucket(*gram));
        let mut bitmap = vec![0; format::chunk_bitmap_bytes(self.layout.blocks)];
        for bucket in grams::leading_pair_buckets(text)
            .take(MAX_GRAMS)
            .chain(trigrams)
        {
            self.keep_listed(bucket, &mut bitmap, candidates);
            if candidates.is_empty() {
                return;
            }
        }
    }

    fn keep_rows<const N: usize>(&self, rows: &[usize; N], candidates: &mut Candidates) {
        let rows = rows.map(|row| self.layout.row(self.bytes, row));
        keep(candidates, |index| {
            rows.iter()
                .fold(u64::MAX, |word, row| word & u64::from_le_bytes(row[index]))
        });
    }

    /// Keeps the blocks in the chunks of a bucket's list. `scratch` is as long as a bitmap over the chunks.
    fn keep_listed(&self, bucket: usize, scratch: &mut [u8], candidates: &mut Candidates) {
        let list = self.layout.list(self.bytes, bucket);
        let bitmap = if list.len() == scratch.len() {
            list
        } else {
            expand(list, scratch)
        };
        keep(candidates, |index| {
            let first_chunk = index * CHUNKS_PER_WORD;
            let chunks = u64::from(bitmap[first_chunk / 8] >> (first_chunk % 8));
            let blocks_of = |nth: usize| {
                (((chunks >> nth) & 1) * (u64::MAX >> (64 - CHUNK_BLOCKS))) << (nth * CHUNK_BLOCKS)
            };
            (0..CHUNKS_PER_WORD).fold(0, |word, nth| word | blocks_of(nth))
        });
    }

    fn whole_documents(&self, documents: &[Document], candidates: &Candidates) -> Candidates {
        let (mut widened, mut covered) = (Candidates::new(), 0);
        for block in ones(candidates) {
            if block < covered {
                continue;
            }
            let next = documents.partition_point(|document| document.first_block as usize <= block);
            let first = next
                .checked_sub(1)
                .map_or(0, |own| documents[own].first_block as usize);
            covered = documents
                .get(next)
                .map_or(self.layout.blocks, |document| document.first_block as usize);
            for (index, word) in words_of(first..covered) {
                match widened.last_mut() {
                    Some((last, bits)) if *last == index => *bits |= word,
                    _ => widened.push((index, word)),
                }
            }
        }
        widened
    }
}

/// ANDs each word with its mask, and drops the zeroes. It has no branch, as they fall at random.
#[inline]
fn keep(candidates: &mut Candidates, mask: impl Fn(usize) -> u64) {
    let mut kept = 0;
    for at in 0..candidates.len() {
        let (index, word) = candidates[at];
        let word = word & mask(index as usize);
        candidates[kept] = (index, word);
        kept += usize::from(word != 0);
    }
    candidates.truncate(kept);
}

fn expand<'a>(gaps: &[u8], bitmap: &'a mut [u8]) -> &'a [u8] {
    bitmap.fill(0);
    let mut chunk = 0;
    for &gap in gaps {
        chunk += usize::from(gap);
        if let Some(byte) = bitmap.get_mut(chunk / 8) {
            *byte |= u8::from(gap != u8::MAX) << (chunk % 8);
        }
    }
    bitmap
}

fn words_of(blocks: std::ops::Range<usize>) -> impl Iterator<Item = (u32, u64)> {
    (blocks.start / 64..blocks.end.div_ceil(64)).map(move |index| {
        let (below, above) = (
            blocks.start.saturating_sub(index * 64),
            ((index + 1) * 64).saturating_sub(blocks.end),
        );
        (index as u32, (u64::MAX << below) & (u64::MAX >> above))
    })
}

fn ones(candidates: &Candidates) -> impl Iterator<Item = usize> {
    candidates.iter().flat_map(|&(index, word)| {
        let remaining = std::iter::successors(Some(word), |bits| Some(bits & bits.wrapping_sub(1)))
            .take_while(|bits| *bits != 0);
        remaining.map(move |bits| index as usize * 64 + bits.trailing_zeros() as usize)
    })
}
