//! Records what a resolver has read of the project, so that its result can be kept until that changes.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use vfs::RelPath;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Something that a resolver can learn about the project.
#[derive(Clone, Copy)]
pub(crate) enum Fact<'a> {
    /// Which files have this name, in any folder.
    FilesNamed(&'a [u8]),
    /// Which files lie directly in the folders of this name.
    FoldersNamed(&'a [u8]),
    /// Which files lie below this folder.
    Listing(&'a RelPath),
    Content(&'a RelPath),
    /// What this file imports, on whichever lines.
    Imports(&'a RelPath),
    /// Which files have come to declare this name or namespace. That one has ceased to is told by
    /// its content.
    Declares(&'a str),
}

impl Fact<'_> {
    /// Two facts with one key only cause needless work.
    pub fn key(self) -> u64 {
        let (bytes, seed) = match self {
            Self::FilesNamed(name) => (name, 0),
            Self::FoldersNamed(name) => (name, 1),
            Self::Listing(path) => (path.as_bytes(), 2),
            Self::Content(path) => (path.as_bytes(), 3),
            Self::Imports(path) => (path.as_bytes(), 4),
            Self::Declares(name) => (name.as_bytes(), 5),
        };
        xxh3_64_with_seed(bytes, seed)
    }
}

/// The facts behind one result.
#[derive(Default)]
pub(crate) struct Reads {
    keys: Vec<u64>,
    /// The reads of the memoised values that were used. Many results share each.
    shared: Vec<Arc<Reads>>,
}

impl Reads {
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&self.keys[..]) + size_of_val(&self.shared[..])
    }
}

/// The facts that have changed.
#[derive(Default)]
pub(crate) struct Changed {
    keys: HashSet<u64>,
    /// Holding each `Arc` keeps its address from being reused.
    verdicts: HashMap<*const Reads, (Arc<Reads>, bool)>,
}

impl Changed {
    pub fn add(&mut self, fact: Fact) {
        self.keys.insert(fact.key());
    }

    pub fn add_keys(&mut self, keys: Vec<u64>) {
        self.keys.extend(keys);
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Call this only after the last [`Changed::add`].
    pub fn affects(&mut self, reads: &Reads) -> bool {
        reads.keys.iter().any(|key| self.keys.contains(key))
            || reads.shared.iter().any(|it| self.affects_shared(it))
    }

    fn affects_shared(&mut self, reads: &Arc<Reads>) -> bool {
        if let Some((_, verdict)) = self.verdicts.get(&Arc::as_ptr(reads)) {
            return *verdict;
        }
        let verdict = self.affects(reads);
        (self.verdicts).insert(Arc::as_ptr(reads), (reads.clone(), verdict));
        verdict
    }
}

/// Holds the reads of each computation that is under way, innermost last.
#[derive(Default)]
pub(crate) struct Recorder(RefCell<Vec<Reads>>);

impl Recorder {
    pub fn record<T>(&self, compute: impl FnOnce() -> T) -> (T, Reads) {
        self.0.borrow_mut().push(Reads::default());
        let value = compute();
        let mut reads = self.0.borrow_mut().pop().unwrap_or_default();
        reads.keys.sort_unstable();
        reads.keys.dedup();
        reads.keys.shrink_to_fit();
        reads.shared.sort_unstable_by_key(Arc::as_ptr);
        reads.shared.dedup_by_key(|it| Arc::as_ptr(it));
        reads.shared.shrink_to_fit();
        (value, reads)
    }

    pub fn note(&self, fact: Fact) {
        if let Some(reads) = self.0.borrow_mut().last_mut() {
            reads.keys.push(fact.key());
        }
    }

    pub fn share(&self, other: &Arc<Reads>) {
        if let Some(reads) = self.0.borrow_mut().last_mut() {
            reads.shared.push(other.clone());
        }
    }
}
