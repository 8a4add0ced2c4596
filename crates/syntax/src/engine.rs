//! The entry point: analyses of texts, cached by content.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cache::{Analysis, Cache, CacheStats};
use crate::imports::Imports;
use crate::project::Shortlists;
use crate::prose::Prose;
use crate::store::Store;
use crate::{Error, Language, Outline, Symbol};

/// Parses each distinct text once. Safe to share between threads.
pub struct Syntax {
    pub(crate) outlines: Cache<Outline>,
    pub(crate) imports: Cache<Imports>,
    pub(crate) prose: Cache<Prose>,
    pub(crate) shortlists: Shortlists,
}

impl Syntax {
    /// Results outlive the process in `cache_folder`, which several processes may share.
    pub fn new(cache_folder: Option<PathBuf>) -> Self {
        let store = cache_folder.map(Store::new);
        Self {
            outlines: Cache::new(store.clone()),
            imports: Cache::new(store.clone()),
            shortlists: Shortlists::default(),
            prose: Cache::new(store),
        }
    }

    /// The outline of `text`, whose language `path` gives. The file itself is not read.
    pub fn outline(&self, path: &Path, text: &str) -> Result<Arc<Outline>, Error> {
        self.outline_and_hit(path, text).0
    }

    /// [`Syntax::outline`], and whether it came from the cache.
    pub fn outline_and_hit(&self, path: &Path, text: &str) -> (Result<Arc<Outline>, Error>, bool) {
        Language::of(path).map_or((Err(Error::NoGrammar), false), |it| {
            self.outlines.get(path, it, text)
        })
    }

    /// What the analyses in memory take.
    pub fn cached_bytes(&self) -> u64 {
        self.outlines.bytes() + self.imports.bytes() + self.prose.bytes()
    }

    /// Where outlines have come from.
    pub fn stats(&self) -> CacheStats {
        self.outlines.stats()
    }
}

impl Analysis for Outline {
    const NAME: &'static str = "outline";
    const MEMORY: u64 = 64 << 20;

    fn analyse(language: &Language, text: &str) -> Result<Self, Error> {
        Self::parse(language, text)
    }

    fn heap_bytes(&self) -> usize {
        self.symbols()
            .iter()
            .map(|symbol| size_of::<Symbol>() + symbol.name.len())
            .sum()
    }
}
