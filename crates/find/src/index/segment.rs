//! An immutable inverted index of a batch of files.
//!
//! A term's top bits choose a bucket. A bucket is a run of entries, each with the term's low two
//! bytes, the length of its postings, and the postings. A posting is one varint: the distance from
//! the last file's number, then four bits for an [`Occurrences`]. So most take one or two bytes, and
//! no term is stored as text. Two terms may collide, which only adds a candidate.

use crate::terms::Term;

const TERMS_IN_A_BUCKET: usize = 8;
/// Counts are rounded down to these. BM25 hardly tells larger ones apart.
const COUNTS: [u32; 8] = [1, 2, 3, 5, 8, 14, 28, 64];

/// How a term occurs in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Occurrences {
    pub count: u32,
    /// The term is part of a name that the file defines.
    pub is_defined: bool,
}

#[derive(Default)]
pub(super) struct Builder {
    /// Each holds a term, a file's number and its occurrences, so that sorting groups them.
    postings: Vec<u64>,
}

impl Builder {
    pub fn add(&mut self, term: Term, file: usize, occurrences: Occurrences) {
        let level = COUNTS[1..].partition_point(|it| *it <= occurrences.count);
        let low = file << 4 | level << 1 | usize::from(occurrences.is_defined);
        self.postings.push(u64::from(term.0) << 32 | low as u64);
    }

    pub fn finish(mut self) -> Segment {
        self.postings.sort_unstable();
        let by_term = || self.postings.chunk_by(|a, b| a >> 32 == b >> 32);
        let buckets = by_term().count() / TERMS_IN_A_BUCKET + 1;
        let (mut starts, mut bytes, mut list) = (Vec::new(), Vec::new(), Vec::new());
        for postings in by_term() {
            let term = Term((postings[0] >> 32) as u32);
            starts.resize(bucket(term, buckets) + 1, bytes.len() as u32);
            list.clear();
            let mut last = 0;
            for &posting in postings {
                push_varint(&mut list, posting as u32 - last);
                last = posting as u32 & !15;
            }
            bytes.extend((term.0 as u16).to_le_bytes());
            push_varint(&mut bytes, list.len() as u32);
            bytes.extend(&list);
        }
        starts.resize(buckets + 1, bytes.len() as u32);
        Segment {
            starts: starts.into(),
            bytes: bytes.into(),
        }
    }
}

pub(super) struct Segment {
    /// Holds where each bucket starts in `bytes`, and where the last one ends.
    starts: Box<[u32]>,
    bytes: Box<[u8]>,
}

impl Segment {
    /// Calls `visit` with the number of each file that holds `term`.
    pub fn postings(&self, term: Term, mut visit: impl FnMut(usize, Occurrences)) {
        let at = bucket(term, self.starts.len() - 1);
        let mut entries = &self.bytes[self.starts[at] as usize..self.starts[at + 1] as usize];
        while let Some((low_bytes, mut rest)) = entries.split_first_chunk() {
            let length = take_varint(&mut rest) as usize;
            let (mut list, mut file) = (&rest[..length], 0);
            entries = &rest[length..];
            while u16::from_le_bytes(*low_bytes) == term.0 as u16 && !list.is_empty() {
                let posting = take_varint(&mut list) as usize;
                file += posting >> 4;
                let occurrences = Occurrences {
                    count: COUNTS[posting >> 1 & 7],
                    is_defined: posting & 1 == 1,
                };
                visit(file, occurrences);
            }
        }
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.starts) + self.bytes.len()
    }
}

fn bucket(term: Term, buckets: usize) -> usize {
    ((u64::from(term.0) * buckets as u64) >> 32) as usize
}

fn push_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn take_varint(bytes: &mut &[u8]) -> u32 {
    let (mut value, mut shift) = (0, 0);
    while let Some(byte) = bytes.split_off_first() {
        value |= u32::from(byte & 0x7F) << shift;
        shift += 7;
        if *byte < 0x80 {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_posting_comes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for terms in [0, 1, 500] {
            let (mut builder, mut expected) = (Builder::default(), Vec::new());
            for _ in 0..terms {
                let (term, step) = (Term(rng.u32(..)), rng.usize(1..3000));
                let postings = Vec::from_iter((rng.usize(..50)..3000).step_by(step).map(|file| {
                    let (count, is_defined) = (COUNTS[rng.usize(..8)], rng.bool());
                    (file, Occurrences { count, is_defined })
                }));
                postings.iter().for_each(|it| builder.add(term, it.0, it.1));
                expected.push((term, postings));
            }
            expected.push((Term(7), Vec::new()));
            let segment = builder.finish();
            for (term, postings) in expected {
                let mut found = Vec::new();
                segment.postings(term, |file, it| found.push((file, it)));
                assert_eq!(found, postings);
            }
        }
    }
}
