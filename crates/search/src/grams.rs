//! How text maps to index keys. Building and querying must agree on this, so
//! any change here needs a new segment format version.

/// A gram of this length sets one of `ROWS` bits in its block's signature.
pub(crate) const LONG: usize = 4;
/// A gram of this length has an exact list of the chunks that hold it.
pub(crate) const SHORT: usize = 3;

const ROW_BITS: u32 = 12;
pub(crate) const ROWS: usize = 1 << ROW_BITS;
pub(crate) const BUCKET_BITS: u32 = 16;
/// Hashed trigrams come first, then a bucket for each UTF-8 lead byte and continuation byte.
pub(crate) const BUCKETS: usize = (1 << BUCKET_BITS) + 64 * 64;

/// This mask folds ASCII case. It also merges some punctuation, which only adds candidates.
const FOLD: u32 = 0x2020_2020;
const SCATTER: u32 = 0x9E37_79B1;

#[inline]
pub(crate) fn row(gram: [u8; LONG]) -> usize {
    ((u32::from_le_bytes(gram) | FOLD).wrapping_mul(SCATTER) >> (32 - ROW_BITS)) as usize
}

#[inline]
pub(crate) fn bucket([a, b, c]: [u8; SHORT]) -> usize {
    ((u32::from_le_bytes([a, b, c, 0]) | FOLD).wrapping_mul(SCATTER) >> (32 - BUCKET_BITS)) as usize
}

/// Yields a bucket for each non-ASCII character's first two bytes, as it may lack a third.
pub(crate) fn leading_pair_buckets(text: &[u8]) -> impl Iterator<Item = usize> {
    let pairs = text
        .array_windows()
        .filter(|[lead, next]| *lead >= 0xC2 && (0x80..0xC0).contains(next));
    pairs.map(|[lead, next]| {
        (1 << BUCKET_BITS) + usize::from(lead % 64) * 64 + usize::from(next % 64)
    })
}
