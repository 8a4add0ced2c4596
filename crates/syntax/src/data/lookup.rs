//! Finds keys by their paths, and by their places.

use std::borrow::Cow;
use std::iter::successors;

use itertools::Itertools;

use super::{path, tree};
use crate::outline::Outline;
use crate::symbol::{Kind, Symbol};

/// Spells a printed path in the way in which it is compared.
type Spelling = fn(&str) -> Cow<'_, str>;

impl Outline {
    /// Yields the indexes of the entries directly inside the one at `parent`, or at the top.
    pub(crate) fn child_indexes(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        tree::children(self.symbols(), parent, |it| (it.parent, &it.bytes))
    }

    /// Yields the entries directly inside `parent`, or those at the top.
    pub fn entries(&self, parent: Option<&Symbol>) -> impl Iterator<Item = &Symbol> {
        let parent = parent.and_then(|it| self.symbols().element_offset(it));
        self.child_indexes(parent).map(|at| &self.symbols()[at])
    }

    /// Returns the indexes of the entries that `wanted` names, or that together make up its value.
    ///
    /// Only if the path as printed names nothing may quotes, brackets and the YAML document be
    /// left out. No other step ever may, so a missing key is never mistaken for a deeper one.
    pub(crate) fn key_indexes(&self, wanted: &str) -> Vec<usize> {
        let exact: Spelling = |name| name.into();
        let flat: Spelling = |name| path::flatten(name).into();
        let attempts = [
            (path::normalise(wanted), exact),
            (Some(wanted.to_owned()), flat),
            (Some(path::flatten(wanted)), flat),
        ];
        let mut found = Vec::new();
        for (wanted, spell) in attempts {
            let Some(wanted) = wanted.filter(|it| !it.is_empty()) else {
                continue;
            };
            self.collect(None, &wanted, spell, &mut found);
            if found.is_empty() {
                let documents = self.child_indexes(None);
                for at in documents.take_while(|&at| self.symbols()[at].kind == Kind::Document) {
                    self.collect(Some(at), &wanted, spell, &mut found);
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    fn collect(&self, parent: Option<usize>, wanted: &str, spell: Spelling, all: &mut Vec<usize>) {
        for at in self.child_indexes(parent) {
            let name = spell(&self.symbols()[at].name);
            // A TOML header or dotted key may go on past the end of the path.
            let goes_on =
                || path::prefixes(&self.symbols()[at].name).any(|it| spell(&it) == wanted);
            match after_steps(wanted, &name) {
                Some("") => all.push(at),
                Some(rest) => self.collect(Some(at), rest, spell, all),
                None if after_steps(&name, wanted).is_some() && goes_on() => all.push(at),
                None => {}
            }
        }
    }

    /// Groups entries, which are in order, into runs that no other entry interrupts.
    pub fn runs<'a>(&'a self, entries: &[&'a Symbol]) -> Vec<(&'a Symbol, &'a Symbol)> {
        let symbols = self.symbols();
        let follows = |a: &&Symbol, b: &&Symbol| {
            let next = symbols.partition_point(|it| it.bytes.start < a.bytes.end);
            a.parent == b.parent && symbols.get(next).is_some_and(|it| std::ptr::eq(it, *b))
        };
        let ends = |run: &[&'a Symbol]| (run[0], run[run.len() - 1]);
        entries.chunk_by(follows).map(ends).collect()
    }

    /// Prints the whole path of an entry.
    pub(crate) fn key_path(&self, entry: &Symbol) -> String {
        let mut printed = String::new();
        let steps = Vec::from_iter(successors(Some(entry), |it| self.parent(it)));
        (steps.iter().rev()).for_each(|it| path::push(&mut printed, &it.name));
        printed
    }

    /// Returns the innermost entry that holds the byte at `offset`, or else the first that starts
    /// on its `line`. A plain item of an array gives way to the array.
    pub fn key_at(&self, offset: usize, line: usize) -> Option<&Symbol> {
        let symbols = self.symbols();
        let started = symbols.partition_point(|it| it.bytes.start <= offset);
        let last = symbols[..started].last();
        let holder = successors(last, |it| self.parent(it)).find(|it| it.bytes.end > offset);
        // A match may start in the indentation, or in the comment after a value.
        let beside = || {
            let before = successors(last, |it| self.parent(it)).find(|it| it.end_line == line);
            before.or(symbols.get(started).filter(|it| it.start_line == line))
        };
        let entry = (holder.filter(|it| it.start_line == line))
            .or_else(beside)
            .or(holder)?;
        let is_plain = entry.kind == Kind::Item && self.entries(Some(entry)).next().is_none();
        self.parent(entry).filter(|_| is_plain).or(Some(entry))
    }

    /// Returns the deepest entry on the way to `wanted`, which names none.
    pub fn key_toward(&self, wanted: &str) -> Option<&Symbol> {
        let mut prefixes = wanted.rmatch_indices(['.', '[']).take(tree::MAX_DEPTH);
        let found = prefixes.find_map(|(end, _)| self.key_indexes(&wanted[..end]).pop());
        found.map(|at| &self.symbols()[at])
    }

    /// Returns up to `limit` paths that end as `wanted` does, the shortest first.
    pub fn keys_ending_like(&self, wanted: &str, limit: usize) -> Vec<String> {
        let printed = path::normalise(wanted).unwrap_or_else(|| path::key(wanted));
        let last = printed.rsplit('.').next().unwrap_or_default();
        let is_alike =
            |it: &&Symbol| it.kind == Kind::Key && it.name.rsplit('.').next() == Some(last);
        let alike = self.symbols().iter().filter(is_alike);
        let shallow =
            alike.k_smallest_by_key(limit, |it| (self.ancestors(it).count(), it.bytes.start));
        shallow.map(|it| self.key_path(it)).unique().collect()
    }
}

/// Returns what is left of `path` after `steps`, if it starts with them.
fn after_steps<'a>(path: &'a str, steps: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(steps)?;
    match rest.strip_prefix('.') {
        Some(rest) => Some(rest).filter(|it| !it.is_empty()),
        None => (rest.is_empty() || rest.starts_with('[')).then_some(rest),
    }
}
