//! Pairs deleted files with added ones, by git's similarity score and in git's order of preference.
//!
//! libgit2 computes similarity in another way, and so reports other pairs as renames.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::error::Result;
use crate::object::{Change, Object, is_binary};
use crate::paths;

/// Identical files get this score, and a rename needs half of it.
const MAX_SCORE: u64 = 60_000;
const MIN_SCORE: u64 = MAX_SCORE / 2;
/// A pair with the same file name and this score is chosen before any others are compared.
const MIN_SAME_NAME_SCORE: u64 = MAX_SCORE * 3 / 4;
/// Past this many pairs, git stops comparing contents.
const MAX_PAIRS: usize = 1000 * 1000;
const CANDIDATES_PER_FILE: usize = 4;

/// Reads an added or a deleted file, and gives `None` if it is too large to compare.
pub type Load<'a> = &'a dyn Fn(&Change) -> Result<Option<Vec<u8>>>;

/// Folds each renamed pair into the added file's change. The order is kept.
pub fn detect(changes: &mut Vec<Change>, load: Load<'_>) -> Result<()> {
    let mut matcher = Matcher::new(changes, |change| change.new.is_none(), load);
    if matcher.sources.is_empty() || matcher.targets.is_empty() {
        return Ok(());
    }
    matcher.pair_identical();
    matcher.pair_by_name()?;
    matcher.pair_by_content()?;

    for (source, target, score) in matcher.pairs {
        let percent = (score * 100 / MAX_SCORE) as u32;
        changes[target].old = changes[source].old.take();
        changes[target].from = Some((changes[source].path.clone(), percent));
    }
    changes.retain(|change| change.old.is_some() || change.new.is_some());
    Ok(())
}

/// Finds which of `files` `added` was most likely renamed or copied from. A deleted one is preferred.
pub fn origin(added: &Change, mut files: Vec<Change>, load: Load<'_>) -> Result<Option<Change>> {
    files.push(added.clone());
    let mut matcher = Matcher::new(&files, |change| change.old.is_some(), load);
    matcher.pair_identical();
    matcher.pair_by_content()?;
    let source = matcher.pairs.first().map(|&(source, ..)| source);
    Ok(source.map(|source| files.swap_remove(source)))
}

/// Returns whether files of these sizes could be similar enough to pair.
pub fn sizes_allow(a: usize, b: usize) -> bool {
    a.min(b) as u64 * MAX_SCORE >= a.max(b) as u64 * MIN_SCORE
}

struct Matcher<'a> {
    changes: &'a [Change],
    /// The old and the added files that have no partner yet, as sorted positions in `changes`.
    sources: Vec<usize>,
    targets: Vec<usize>,
    load: Load<'a>,
    signatures: HashMap<usize, Signature>,
    /// Each pair is a source, a target and their score.
    pairs: Vec<(usize, usize, u64)>,
}

impl<'a> Matcher<'a> {
    fn new(changes: &'a [Change], is_source: fn(&Change) -> bool, load: Load<'a>) -> Self {
        let all = || 0..changes.len();
        Self {
            changes,
            sources: all().filter(|&at| is_source(&changes[at])).collect(),
            targets: all().filter(|&at| changes[at].old.is_none()).collect(),
            load,
            signatures: HashMap::new(),
            pairs: Vec::new(),
        }
    }

    fn object(&self, at: usize) -> Option<Object> {
        self.changes[at].old.or(self.changes[at].new)
    }

    fn name(&self, at: usize) -> &'a [u8] {
        paths::split(&self.changes[at].path).1
    }

    /// Returns whether the source still exists, so that pairing it would make a copy.
    fn is_copy(&self, source: usize) -> bool {
        self.changes[source].new.is_some()
    }

    /// Records a pair, unless either file already has a partner.
    fn pair(&mut self, source: usize, target: usize, score: u64) {
        if let Ok(source_position) = self.sources.binary_search(&source)
            && let Ok(target_position) = self.targets.binary_search(&target)
        {
            self.sources.remove(source_position);
            self.targets.remove(target_position);
            self.pairs.push((source, target, score));
        }
    }

    fn pair_identical(&mut self) {
        // The executable bit may differ, but not the kind. A file too large to hash has no id.
        let key = |object: Option<Object>| {
            object
                .filter(|object| !object.id.is_zero())
                .map(|object| (object.id, object.kind()))
        };
        let mut by_content: HashMap<_, Vec<usize>> = HashMap::new();
        for &source in &self.sources {
            let same = by_content.entry(key(self.object(source))).or_default();
            same.push(source);
        }
        for target in self.targets.clone() {
            let same = by_content.entry(key(self.object(target))).or_default();
            let rank = |source| {
                u8::from(!self.is_copy(source)) + u8::from(self.name(source) == self.name(target))
            };
            // Git looks at no more than 100 identical sources.
            if let Some(best) = (0..same.len().min(100)).min_by_key(|&at| Reverse(rank(same[at]))) {
                self.pair(same.remove(best), target, MAX_SCORE);
            }
        }
    }

    /// Pairs files whose name occurs once among the sources and once among the targets.
    fn pair_by_name(&mut self) -> Result<()> {
        let [sources, targets] = [&self.sources, &self.targets].map(|files| {
            let mut unique = HashMap::new();
            for &file in files {
                let entry = unique.entry(self.name(file));
                entry.and_modify(|only| *only = None).or_insert(Some(file));
            }
            unique
        });
        for (name, source) in sources {
            if let (Some(source), Some(&Some(target))) = (source, targets.get(name)) {
                let score = self.score(source, target)?;
                if score >= MIN_SAME_NAME_SCORE {
                    self.pair(source, target, score);
                }
            }
        }
        Ok(())
    }

    fn pair_by_content(&mut self) -> Result<()> {
        if self.sources.len() * self.targets.len() > MAX_PAIRS {
            return Ok(());
        }
        let mut candidates = Vec::new();
        let sources = self.sources.clone();
        for target in self.targets.clone() {
            // As in git, a better candidate replaces the first of the worst, and the order of the
            // slots later breaks ties.
            let mut best = [None; CANDIDATES_PER_FILE];
            for &source in &sources {
                let same_name = self.name(source) == self.name(target);
                let rank = (self.score(source, target)?, same_name);
                let rank_of =
                    |slot: &Option<((u64, bool), usize, usize)>| slot.map(|(rank, ..)| rank);
                if let Some(worst) = best.iter_mut().min_by_key(|slot| rank_of(slot))
                    && rank_of(worst) < Some(rank)
                {
                    *worst = Some((rank, source, target));
                }
            }
            let best = best.into_iter().flatten();
            candidates.extend(best.filter(|((score, _), ..)| *score >= MIN_SCORE));
            self.signatures.remove(&target);
        }
        candidates.sort_by_key(|&(rank, source, _)| (self.is_copy(source), Reverse(rank)));
        for ((score, _), source, target) in candidates {
            self.pair(source, target, score);
        }
        Ok(())
    }

    fn score(&mut self, source: usize, target: usize) -> Result<u64> {
        for file in [source, target] {
            if !self.object(file).is_some_and(Object::is_file) {
                return Ok(0);
            }
            if !self.signatures.contains_key(&file) {
                let content = (self.load)(&self.changes[file])?.unwrap_or_default();
                self.signatures.insert(file, Signature::of(&content));
            }
        }
        Ok(self.signatures[&source].similarity(&self.signatures[&target]))
    }
}

/// Counts how many bytes of a file fall in chunks of each hash. A chunk is a line, or 64 bytes of one.
struct Signature {
    size: usize,
    /// Holds each hash with its number of bytes, sorted by hash.
    chunks: Vec<(u32, u32)>,
}

impl Signature {
    fn of(content: &[u8]) -> Self {
        let is_text = !is_binary(content);
        let mut chunks = Vec::new();
        // The hash must be git's own, since its collisions affect the score.
        let (mut a, mut b, mut len) = (0u32, 0u32, 0);
        for (at, &byte) in content.iter().enumerate() {
            if is_text && byte == b'\r' && content.get(at + 1) == Some(&b'\n') {
                continue;
            }
            (a, b) = (a << 7 ^ b >> 25, b << 7 ^ a >> 25);
            a = a.wrapping_add(byte.into());
            len += 1;
            if len == 64 || byte == b'\n' || at + 1 == content.len() {
                chunks.push((a.wrapping_add(b.wrapping_mul(0x61)) % 107_927, len));
                (a, b, len) = (0, 0, 0);
            }
        }
        chunks.sort_unstable();
        let chunks = chunks
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|chunk| chunk.1).sum()));
        Self {
            size: content.len(),
            chunks: chunks.collect(),
        }
    }

    /// Returns the share of the larger file that both have, out of [`MAX_SCORE`].
    fn similarity(&self, other: &Self) -> u64 {
        if other.size == 0 || !sizes_allow(self.size, other.size) {
            return 0;
        }
        let mut theirs = other.chunks.iter().peekable();
        let mut shared = 0;
        for &(hash, len) in &self.chunks {
            while theirs.next_if(|chunk| chunk.0 < hash).is_some() {}
            shared += theirs
                .next_if(|chunk| chunk.0 == hash)
                .map_or(0, |chunk| u64::from(chunk.1.min(len)));
        }
        shared * MAX_SCORE / self.size.max(other.size) as u64
    }
}
