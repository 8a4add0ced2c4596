//! Keeps the outlines of data files under a hash of their text.
//!
//! They stay off the disk, because parsing one is about as fast as loading it.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use vfs::Version;

use super::format::Format;
use super::parse::parse;
use crate::error::Error;
use crate::outline::Outline;
use crate::symbol::Symbol;

const MEMORY: u64 = 32 << 20;
/// A low estimate gives the cache one shard, and an entry larger than its shard is not kept.
const ESTIMATED_ENTRIES: usize = 32;

type Key = (Format, Version);
type Entry = Result<Arc<Outline>, Error>;

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Entry> for ByBytes {
    fn weight(&self, _: &Key, entry: &Entry) -> u64 {
        let symbols = entry.iter().flat_map(|it| it.symbols());
        let sizes = symbols.map(|it| size_of::<Symbol>() + it.name.len());
        128 + sizes.sum::<usize>() as u64
    }
}

pub(crate) struct KeyCache(Cache<Key, Entry, ByBytes>);

impl KeyCache {
    pub fn new() -> Self {
        Self(Cache::with_weighter(ESTIMATED_ENTRIES, MEMORY, ByBytes))
    }

    /// Returns the outline of `text`, and whether it was cached.
    pub fn get(&self, format: Format, text: &str) -> (Entry, bool) {
        let key = (format, Version::of(text.as_bytes()));
        if let Some(entry) = self.0.get(&key) {
            return (entry, true);
        }
        let entry = parse(format, text).map(|tree| Arc::new(tree.outline(text)));
        self.0.insert(key, entry.clone());
        (entry, false)
    }

    pub fn bytes(&self) -> u64 {
        self.0.weight()
    }
}
