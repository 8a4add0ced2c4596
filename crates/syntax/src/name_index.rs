//! Narrows a search by name to a few symbols, so that many searches of one outline stay cheap.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

/// Pairs the hash of each key with the index of its symbol, in order. It is made on first use.
#[derive(Debug, Default)]
pub(crate) struct NameIndex(OnceLock<Vec<(u32, u32)>>);

impl NameIndex {
    /// Returns, in order, the indexes that may have one of `keys`. `entries` gives every pair.
    pub fn lookup<'a, K: AsRef<str>>(
        &self,
        keys: impl Iterator<Item = &'a str>,
        entries: impl Iterator<Item = (K, usize)>,
    ) -> Vec<usize> {
        let sorted = self.0.get_or_init(|| {
            let hashed = entries.map(|(key, index)| (hash(key.as_ref()), index as u32));
            let mut sorted = Vec::from_iter(hashed);
            sorted.sort_unstable();
            sorted
        });
        let with_hash = |hash| {
            let rest = sorted[sorted.partition_point(|it| it.0 < hash)..].iter();
            rest.map_while(move |it| (it.0 == hash).then_some(it.1 as usize))
        };
        let mut found = Vec::from_iter(keys.map(hash).flat_map(with_hash));
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The index follows from the symbols, so it tells no two outlines apart.
impl PartialEq for NameIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for NameIndex {}

fn hash(key: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() as u32
}
