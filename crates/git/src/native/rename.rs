//! Pairs deleted files with added ones, by git's measure and in git's order of preference.
//!
//! libgit2 measures likeness in another way, and so calls other pairs renames.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::objects::{Change, Item, is_binary};
use crate::{Result, paths};

const IDENTICAL: u64 = 60_000;
const ALIKE: u64 = IDENTICAL / 2;
/// What a pair needs to be chosen early for having the same file name.
const ALIKE_BY_NAME: u64 = IDENTICAL * 3 / 4;
/// Past this many pairs, git stops comparing contents.
const MAX_PAIRS: usize = 1000 * 1000;
const CANDIDATES_PER_FILE: usize = 4;

/// Gives the content of an added or a deleted file; `None` if it is too large to compare.
pub type Load<'a> = &'a dyn Fn(&Change) -> Result<Option<Vec<u8>>>;

/// Folds each renamed pair into the added file's change. The order is kept.
pub fn detect(changes: &mut Vec<Change>, load: Load<'_>) -> Result<()> {
    let select = |keep: fn(&Change) -> bool| {
        (0..changes.len())
            .filter(|&at| keep(&changes[at]))
            .collect()
    };
    let mut matcher = Matcher {
        sources: select(|change| change.new.is_none()),
        targets: select(|change| change.old.is_none()),
        changes,
        load,
        signatures: HashMap::new(),
        pairs: Vec::new(),
    };
    if matcher.sources.is_empty() || matcher.targets.is_empty() {
        return Ok(());
    }
    matcher.pair_identical();
    matcher.pair_by_name()?;
    matcher.pair_by_content()?;

    for (source, target, score) in matcher.pairs {
        changes[target].old = changes[source].old.take();
        changes[target].from = Some((
            changes[source].path.clone(),
            (score * 100 / IDENTICAL) as u32,
        ));
    }
    changes.retain(|change| change.old.is_some() || change.new.is_some());
    Ok(())
}

/// Which of `sources` `added` was most likely renamed or copied from. A deleted one is preferred.
pub fn origin(added: &Change, sources: Vec<Change>, load: Load<'_>) -> Result<Option<Change>> {
    let mut changes = sources;
    changes.push(added.clone());
    let target = changes.len() - 1;
    let mut matcher = Matcher {
        changes: &changes,
        sources: (0..target).collect(),
        targets: vec![target],
        load,
        signatures: HashMap::new(),
        pairs: Vec::new(),
    };
    matcher.pair_identical();
    matcher.pair_by_content()?;
    Ok(matcher
        .pairs
        .first()
        .map(|&(source, ..)| changes[source].clone()))
}

/// Whether files of these sizes could be alike enough to pair.
pub fn sizes_allow(a: usize, b: usize) -> bool {
    a.min(b) as u64 * IDENTICAL >= a.max(b) as u64 * ALIKE
}

struct Matcher<'a> {
    changes: &'a [Change],
    /// Deleted and added files that have no partner yet, as sorted positions in `changes`.
    sources: Vec<usize>,
    targets: Vec<usize>,
    load: Load<'a>,
    signatures: HashMap<usize, Signature>,
    pairs: Vec<(usize, usize, u64)>,
}

impl<'a> Matcher<'a> {
    fn item(&self, at: usize) -> Option<Item> {
        self.changes[at].old.or(self.changes[at].new)
    }

    fn name(&self, at: usize) -> &'a [u8] {
        paths::split(&self.changes[at].path).1
    }

    fn is_kept(&self, source: usize) -> bool {
        self.changes[source].new.is_some()
    }

    /// Does nothing if either already has a partner.
    fn pair(&mut self, source: usize, target: usize, score: u64) {
        if let (Ok(s), Ok(t)) = (
            self.sources.binary_search(&source),
            self.targets.binary_search(&target),
        ) {
            self.pairs
                .push((self.sources.remove(s), self.targets.remove(t), score));
        }
    }

    fn pair_identical(&mut self) {
        // The executable bit may differ; the kind may not. A file too large to hash has no id.
        let key = |item: Option<Item>| {
            item.filter(|item| !item.id.is_zero())
                .map(|item| (item.id, item.mode >> 12))
        };
        let mut by_content: HashMap<_, Vec<usize>> = HashMap::new();
        for &source in &self.sources {
            by_content
                .entry(key(self.item(source)))
                .or_default()
                .push(source);
        }
        for target in self.targets.clone() {
            let Some(same) = by_content
                .get_mut(&key(self.item(target)))
                .filter(|same| !same.is_empty())
            else {
                continue;
            };
            let merit = |source| {
                u8::from(!self.is_kept(source)) + u8::from(self.name(source) == self.name(target))
            };
            let best = (0..same.len().min(100)).min_by_key(|&at| Reverse(merit(same[at])));
            self.pair(same.remove(best.unwrap_or(0)), target, IDENTICAL);
        }
    }

    fn pair_by_name(&mut self) -> Result<()> {
        let [sources, targets] = [&self.sources, &self.targets].map(|files| {
            let mut unique = HashMap::new();
            for &file in files {
                unique
                    .entry(self.name(file))
                    .and_modify(|only| *only = None)
                    .or_insert(Some(file));
            }
            unique
        });
        for (name, source) in sources {
            if let (Some(source), Some(&Some(target))) = (source, targets.get(name)) {
                let score = self.score(source, target)?;
                if score >= ALIKE_BY_NAME {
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
            // A better candidate takes the place of the first of the worst; ties then go by place.
            let mut best = [None; CANDIDATES_PER_FILE];
            for &source in &sources {
                let rank = (
                    self.score(source, target)?,
                    self.name(source) == self.name(target),
                );
                let rank_of =
                    |slot: &Option<((u64, bool), usize, usize)>| slot.map(|(rank, ..)| rank);
                if let Some(worst) = best.iter_mut().min_by_key(|slot| rank_of(slot))
                    && rank_of(worst) < Some(rank)
                {
                    *worst = Some((rank, source, target));
                }
            }
            candidates.extend(
                best.into_iter()
                    .flatten()
                    .filter(|((score, _), ..)| *score >= ALIKE),
            );
            self.signatures.remove(&target);
        }
        candidates.sort_by_key(|&(rank, source, _)| (self.is_kept(source), Reverse(rank)));
        for ((score, _), source, target) in candidates {
            self.pair(source, target, score);
        }
        Ok(())
    }

    fn score(&mut self, source: usize, target: usize) -> Result<u64> {
        for file in [source, target] {
            if !self.item(file).is_some_and(Item::is_file) {
                return Ok(0);
            }
            if !self.signatures.contains_key(&file) {
                let content = (self.load)(&self.changes[file])?.unwrap_or_default();
                self.signatures.insert(file, Signature::of(&content));
            }
        }
        Ok(self.signatures[&source].likeness(&self.signatures[&target]))
    }
}

/// How many bytes of a file fall in chunks of each hash. A chunk is a line, or 64 bytes of one.
struct Signature {
    size: usize,
    /// Sorted by hash.
    chunks: Vec<(u32, u32)>,
}

impl Signature {
    fn of(content: &[u8]) -> Self {
        let is_text = !is_binary(content);
        let mut chunks = Vec::new();
        let (mut state, mut len) = ((0u32, 0u32), 0);
        for (at, &byte) in content.iter().enumerate() {
            if is_text && byte == b'\r' && content.get(at + 1) == Some(&b'\n') {
                continue;
            }
            let (a, b) = state;
            state = (
                (a << 7 ^ b >> 25).wrapping_add(byte.into()),
                b << 7 ^ a >> 25,
            );
            len += 1;
            if len == 64 || byte == b'\n' || at + 1 == content.len() {
                chunks.push((
                    state.0.wrapping_add(state.1.wrapping_mul(0x61)) % 107_927,
                    len,
                ));
                (state, len) = ((0, 0), 0);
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

    /// The share of the larger file that both have, out of [`IDENTICAL`].
    fn likeness(&self, other: &Self) -> u64 {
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
        shared * IDENTICAL / self.size.max(other.size) as u64
    }
}
