//! Finds every occurrence of many values, at a speed that depends little on the text.
//!
//! Aho-Corasick's prefilters make it up to thirty times slower on some texts than on others.

use std::ops::Range;

use crate::names::MIN_VALUE_BYTES;
use crate::record::{Known, Salt};

const GRAM_BYTES: usize = 4;
const MAX_STRIDE: usize = 16;

/// Says which upper halves of hashes are worth a closer look.
struct Filter(Box<[bool; 1 << 16]>);

impl Filter {
    fn of(hashes: impl Iterator<Item = u32>) -> Self {
        let mut filter = Self(Box::new([false; _]));
        hashes.for_each(|hash| filter.0[hash as usize >> 16] = true);
        filter
    }

    #[inline]
    fn passes(&self, hash: u32) -> bool {
        self.0[hash as usize >> 16]
    }
}

pub(crate) struct Finder {
    pub values: Vec<Known>,
    salt: Salt,
    /// A value that is at hand has each of its first `stride` 4-grams listed, so the text need
    /// only be sampled at that stride. The list is sorted, as `(hash, value, offset in it)`.
    grams: Vec<(u32, usize, usize)>,
    gram_filter: Filter,
    stride: usize,
    /// The other values have only one fingerprint, so every offset of the text is tried.
    fingerprints: Vec<(u32, usize)>,
    fingerprint_filter: Filter,
}

impl Finder {
    pub fn new(values: Vec<Known>, salt: Salt) -> Self {
        let at_hand = values.iter().filter_map(|(_, value)| value.as_ref());
        let stride = at_hand.fold(MAX_STRIDE, |stride, it| {
            stride.min(it.len() - GRAM_BYTES + 1)
        });
        let (mut grams, mut fingerprints) = (Vec::new(), Vec::new());
        for (index, (record, value)) in values.iter().enumerate() {
            match value {
                Some(value) => {
                    let first = value.as_bytes().array_windows().take(stride).enumerate();
                    grams.extend(first.map(|(offset, gram)| (hash(gram), index, offset)));
                }
                None => fingerprints.push((record.fingerprint, index)),
            }
        }
        grams.sort_unstable();
        Self {
            gram_filter: Filter::of(grams.iter().map(|it| it.0)),
            fingerprint_filter: Filter::of(fingerprints.iter().map(|it| it.0)),
            values,
            salt,
            grams,
            stride,
            fingerprints,
        }
    }

    /// Returns each occurrence with the index of its value. They may overlap, and are in no order.
    pub fn find(&self, bytes: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        let mut at = 0;
        while let Some(gram) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
            if self.gram_filter.passes(hash(gram)) {
                self.confirm_gram(bytes, at, hash(gram), &mut found);
            }
            at += self.stride;
        }
        if !self.fingerprints.is_empty() {
            let (salt, filter) = (self.salt, &self.fingerprint_filter);
            for (start, window) in bytes.array_windows::<MIN_VALUE_BYTES>().enumerate() {
                if filter.passes(salt.fingerprint(window)) {
                    self.confirm_fingerprint(bytes, start, salt.fingerprint(window), &mut found);
                }
            }
        }
        found
    }

    #[cold]
    fn confirm_gram(
        &self,
        bytes: &[u8],
        at: usize,
        hash: u32,
        found: &mut Vec<(Range<usize>, usize)>,
    ) {
        let from_first = &self.grams[self.grams.partition_point(|it| it.0 < hash)..];
        for &(_, index, offset) in from_first.iter().take_while(|it| it.0 == hash) {
            if let (Some(start), Some(value)) = (at.checked_sub(offset), &self.values[index].1)
                && bytes[start..].starts_with(value.as_bytes())
            {
                found.push((start..start + value.len(), index));
            }
        }
    }

    #[cold]
    fn confirm_fingerprint(
        &self,
        bytes: &[u8],
        start: usize,
        fingerprint: u32,
        found: &mut Vec<(Range<usize>, usize)>,
    ) {
        for &(_, index) in self.fingerprints.iter().filter(|it| it.0 == fingerprint) {
            let record = &self.values[index].0;
            let range = start..start.saturating_add(record.length);
            if bytes
                .get(range.clone())
                .is_some_and(|it| self.salt.digest(it) == record.digest)
            {
                found.push((range, index));
            }
        }
    }
}

/// The multiplier is odd, so no two 4-grams share a hash.
#[inline]
fn hash(gram: &[u8; GRAM_BYTES]) -> u32 {
    u32::from_le_bytes(*gram).wrapping_mul(0x9E37_79B1)
}

#[cfg(test)]
mod tests {
    use crate::Store;

    #[test]
    fn a_value_of_any_length_is_found_at_any_offset() {
        for length in 8..24 {
            let value = &"madeUp1madeUp2madeUp3mad"[..length];
            let masker = Store::masker_of(&[("KEY", value)]);
            for before in 0..40 {
                let text = format!("{}{value}", "m".repeat(before));
                assert_eq!(
                    masker.find(text.as_bytes()),
                    [(before..text.len(), "[masked:KEY]")]
                );
            }
        }
    }
}
