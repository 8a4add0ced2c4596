//! Keeps each analysis of a text under a hash of that text.
//!
//! Invariant: a key covers the text, the file type, its queries and this code's version. So an
//! entry can never be stale, and projects and branches share entries.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use quick_cache::Weighter;
use serde::Serialize;
use serde::de::DeserializeOwned;
use vfs::Version;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::error::Error;
use crate::language::FileType;
use crate::languages::{recognise, recognise_text};
use crate::parser::{Parsed, Parser};
use crate::store::Store;

/// Raise this when a change to the code makes the same text and queries give another result.
const FORMAT: u32 = 23;
/// A shorter text is not stored on disk, because parsing it is about as fast as writing its entry.
const MIN_STORED_BYTES: usize = 2048;
/// The latest versions of this many files are tracked. Other entries stay until they are evicted.
const TRACKED_FILES: usize = 16 << 10;
/// A low estimate gives the cache few shards, and an entry larger than its shard is not kept.
const ESTIMATED_ENTRIES: usize = 64;

/// A result that depends only on a text and its parser.
pub(crate) trait Analysis: Serialize + DeserializeOwned {
    const NAME: &'static str;
    /// Results of this type may take this many bytes of memory in all.
    const MEMORY: u64;

    fn analyse(parser: &dyn Parser, text: &str) -> Parsed<Self>;
    fn heap_bytes(&self) -> usize;
}

/// Counts where results have come from since the process started.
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
    /// Maps the hash of a path to the keys of its last two texts, since a diff needs both.
    versions: quick_cache::sync::Cache<u64, [u128; 2]>,
    store: Option<Store>,
    from_memory: AtomicU64,
    from_disk: AtomicU64,
    parsed: AtomicU64,
}

impl<T: Analysis> Cache<T> {
    pub fn new(store: Option<Store>) -> Self {
        Self {
            memory: quick_cache::sync::Cache::with_weighter(ESTIMATED_ENTRIES, T::MEMORY, ByBytes),
            versions: quick_cache::sync::Cache::new(TRACKED_FILES),
            store,
            from_memory: AtomicU64::new(0),
            from_disk: AtomicU64::new(0),
            parsed: AtomicU64::new(0),
        }
    }

    /// Returns the analysis of `text`, and whether it was cached. `path` gives the language.
    ///
    /// Callers that ask for one text at once share one parse. Failures are remembered in memory,
    /// so a file stalls the parser only once.
    pub fn get(&self, path: &Path, text: &str) -> (Entry<T>, bool) {
        let Some((_, file_type)) = recognise_text(path, text) else {
            return (Err(Error::NoGrammar), false);
        };
        let key = key::<T>(file_type, Version::of(text.as_bytes()));
        self.evict_older_versions(path, key);
        let store = self.store_for(text);
        let (mut counter, mut was_cached) = (&self.from_memory, true);
        let Ok(entry) = self.memory.get_or_insert_with(&key, || {
            if let Some(value) = store.and_then(|store| store.read(key)) {
                counter = &self.from_disk;
                return Ok::<_, Infallible>(Ok(Arc::new(value)));
            }
            (counter, was_cached) = (&self.parsed, false);
            tracing::debug!("finding the {} of {}", T::NAME, path.display());
            let value = T::analyse(file_type.parser, text);
            if let (Some(store), Ok(value)) = (store, &value) {
                store.write(key, value);
            }
            Ok(value.map(Arc::new).map_err(Error::from))
        });
        counter.fetch_add(1, Relaxed);
        (entry, was_cached)
    }

    /// Returns the analysis of `text` if that takes no parse.
    pub fn cached(&self, path: &Path, text: &str) -> Option<Arc<T>> {
        let key = key::<T>(recognise_text(path, text)?.1, Version::of(text.as_bytes()));
        match self.memory.get(&key) {
            Some(entry) => entry.ok(),
            None => self.store_for(text)?.read(key).map(Arc::new),
        }
    }

    /// Keeps an analysis that was worked out in another way, in memory only.
    pub fn insert(&self, path: &Path, text: &str, value: T) {
        if let Some((_, file_type)) = recognise_text(path, text) {
            let key = key::<T>(file_type, Version::of(text.as_bytes()));
            self.evict_older_versions(path, key);
            self.memory.insert(key, Ok(Arc::new(value)));
        }
    }

    /// Sees to it that [`Self::get`] need not parse `text`. What the disk can hold takes no memory.
    /// Returns false if this or an earlier attempt has failed.
    ///
    /// The entry is claimed first. So a text on which a grammar stalls, or aborts the process, is
    /// never tried again unasked.
    pub fn prepare(&self, path: &Path, text: &str) -> bool {
        let (Some(store), Some((_, file_type))) = (&self.store, recognise(path)) else {
            return false;
        };
        let key = key::<T>(file_type, Version::of(text.as_bytes()));
        if !store.claim(key) {
            return store.is_written(key);
        }
        match self.store_for(text) {
            Some(_) => (T::analyse(file_type.parser, text).map(|it| store.write(key, &it))).is_ok(),
            None => self
                .get(path, text)
                .0
                .inspect(|_| store.remove(key))
                .is_ok(),
        }
    }

    fn store_for(&self, text: &str) -> Option<&Store> {
        (self.store.as_ref()).filter(|_| text.len() >= MIN_STORED_BYTES)
    }

    /// Returns the analysis that is in memory for the text with this hash, if there is one.
    pub fn peek(&self, path: &Path, content: Version) -> Option<Entry<T>> {
        let entry = self.memory.get(&key::<T>(recognise(path)?.1, content))?;
        self.from_memory.fetch_add(1, Relaxed);
        Some(entry)
    }

    /// Keeps only a file's last two texts in memory, so that editing it does not fill the cache.
    fn evict_older_versions(&self, path: &Path, key: u128) {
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
        CacheStats {
            from_memory: self.from_memory.load(Relaxed),
            from_disk: self.from_disk.load(Relaxed),
            parsed: self.parsed.load(Relaxed),
        }
    }
}

fn key<T: Analysis>(file_type: &FileType, content: Version) -> u128 {
    let parts = [
        &content.0.to_le_bytes()[..],
        &file_type.parser.fingerprint().to_le_bytes(),
        &FORMAT.to_le_bytes(),
        env!("CARGO_PKG_VERSION").as_bytes(),
        T::NAME.as_bytes(),
        file_type.extensions[0].as_bytes(),
    ];
    xxh3_128(&parts.concat())
}
