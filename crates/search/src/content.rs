//! Identifies a file by its bytes.
//!
//! Git's blob ids would save reading the file, but filters and line-end conversion let one blob
//! stand for different bytes, and nothing records which of them applied at the checkout.

use xxhash_rust::xxh3::xxh3_128_with_seed;

/// A larger file is searched whole by every query.
pub(crate) const MAX_FILE_BYTES: u64 = 128 << 20;
const HEAD_BYTES: usize = 8 << 10;

/// Files with equal ids have equal entries in the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ContentId(pub(crate) u128);

impl ContentId {
    /// `indexed` is the [`indexed_part`] of a file of `size` bytes.
    pub(crate) fn of(indexed: &[u8], size: u64) -> Self {
        let size_if_cut = size - indexed.len() as u64;
        Self(xxh3_128_with_seed(indexed, size_if_cut))
    }
}

/// Returns the bytes that decide a file's entry in the index, or `None` if it is too large for one.
pub(crate) fn indexed_part(bytes: &[u8]) -> Option<&[u8]> {
    // A NUL near the start proves a file binary, whatever follows.
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    if !vfs::text::is_utf16(head) && memchr::memchr(0, head).is_some() {
        return Some(head);
    }
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}
