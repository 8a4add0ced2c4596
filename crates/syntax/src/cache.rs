//! Keeps what was learnt from a text, under a hash of that text.
//!
//! Invariant: a key covers the text, the language, its queries and this code's version, so an
//! entry can never be stale, and projects and branches share entries.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use quick_cache::Weighter;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128_with_seed};

use crate::store::Store;
use crate::{Error, Language};

/// Raise this when the same text and queries come to give another result.
const FORMAT: u32 = 2;
/// A shorter text is parsed about as fast as its entry is written.
const MIN_STORED_BYTES: usize = 2048;
/// How many files' latest versions are known. Others' stay in memory until the room is needed.
const TRACKED_FILES: usize = 16 << 10;

/// Something that follows from a text and its language alone.
pub(crate) trait Analysis: Serialize + DeserializeOwned + Sized {
    const NAME: &'static str;
    /// How many bytes of these stay in memory.
    const MEMORY: u64;

    fn analyse(language: &Language, text: &str) -> Result<Self, Error>;
    fn heap_bytes(&self) -> usize;
}

/// Where answers came from since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheStats {
    pub from_memory: u64,
    pub from_disk: u64,
    pub parsed: u64,
}

type Entry<T> = Result<Arc<T>, Error>;

#[derive(Clone)]
struct ByBytes;

impl<T: Analysis> Weighter<u128, Entry<T>> for ByBytes {
    fn weight(&self, _: &u128, entry: &Entry<T>) -> u64 {
        128 + entry.as_ref().map_or(0, |value| value.heap_bytes() as u64)
    }
}

pub(crate) struct Cache<T> {
    memory: quick_cache::sync::Cache<u128, Entry<T>, ByBytes>,
    /// By a hash of the path: the keys of the last two texts, since a diff needs both.
    versions: quick_cache::sync::Cache<u64, [u128; 2]>,
    store: Option<Store>,
    requests: AtomicU64,
    from_disk: AtomicU64,
    parsed: AtomicU64,
}

impl<T: Analysis> Cache<T> {
    pub fn new(store: Option<Store>) -> Self {
        // Few shards, because an entry larger than its shard is not kept.
        const ESTIMATED_ENTRIES: usize = 64;
        Self {
            memory: quick_cache::sync::Cache::with_weighter(ESTIMATED_ENTRIES, T::MEMORY, ByBytes),
            versions: quick_cache::sync::Cache::new(TRACKED_FILES),
            store,
            requests: AtomicU64::new(0),
            from_disk: AtomicU64::new(0),
            parsed: AtomicU64::new(0),
        }
    }

    /// Callers that ask for one text at once share one parse. Failures are remembered in memory,
    /// so a file stalls the parser only once.
    ///
    /// The flag is true when this call parsed nothing.
    pub fn get(&self, path: &Path, language: &Language, text: &str) -> (Entry<T>, bool) {
        self.requests.fetch_add(1, Relaxed);
        let key = xxh3_128_with_seed(text.as_bytes(), seed::<T>(language));
        self.supersede(path, key);
        let store = self
            .store
            .as_ref()
            .filter(|_| text.len() >= MIN_STORED_BYTES);
        let mut was_cached = true;
        let load = || {
            if let Some(value) = store.and_then(|store| store.read(key)) {
                self.from_disk.fetch_add(1, Relaxed);
                return Ok::<_, Infallible>(Ok(Arc::new(value)));
            }
            was_cached = false;
            self.parsed.fetch_add(1, Relaxed);
            let value = T::analyse(language, text);
            if let (Some(store), Ok(value)) = (store, &value) {
                store.write(key, value);
            }
            Ok(value.map(Arc::new))
        };
        let Ok(entry) = self.memory.get_or_insert_with(&key, load);
        (entry, was_cached)
    }

    /// Lets a file's older texts leave memory, so that editing it does not fill the cache.
    fn supersede(&self, path: &Path, key: u128) {
        let file = xxh3_64(path.as_os_str().as_encoded_bytes());
        let [last, earlier] = self.versions.get(&file).unwrap_or_default();
        if key != last {
            self.versions.insert(file, [key, last]);
        }
        if key != last && key != earlier {
            self.memory.remove(&earlier);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.memory.weight()
    }

    pub fn stats(&self) -> CacheStats {
        let (from_disk, parsed) = (self.from_disk.load(Relaxed), self.parsed.load(Relaxed));
        let from_memory = self
            .requests
            .load(Relaxed)
            .saturating_sub(from_disk + parsed);
        CacheStats {
            from_memory,
            from_disk,
            parsed,
        }
    }
}

fn seed<T: Analysis>(language: &Language) -> u64 {
    let mut hasher = Xxh3::new();
    hasher.update(&FORMAT.to_le_bytes());
    let queries = language
        .symbols
        .sources
        .iter()
        .chain(language.imports.sources);
    for part in [env!("CARGO_PKG_VERSION"), T::NAME, language.name]
        .iter()
        .chain(queries)
    {
        hasher.update(part.as_bytes());
    }
    hasher.digest()
}
