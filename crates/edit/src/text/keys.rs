//! Finds where each of many quotations may occur, in one pass over a text.
//!
//! A quotation's key is a part of it without its whitespace. So a text holds the key wherever it
//! holds the quotation, whatever its indentation and line ends.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::contiguous::NFA;
use foldhash::{HashMap, HashSet};

use crate::deadline::Deadline;
use crate::{Error, Result};

/// The keys of one call have about this many bytes in all, which bounds the automaton.
const TOTAL_KEY_BYTES: usize = 1 << 20;
const MIN_KEY_BYTES: usize = 32;
const MAX_KEY_BYTES: usize = 256;
/// Visiting one site costs about as much as searching this many bytes.
const SITE_COST_BYTES: usize = 1024;
const MAX_SITES: usize = 2 << 20;

pub(crate) struct Keys {
    automaton: NFA,
    /// Holds the id of each quotation's key.
    ids: Vec<Option<usize>>,
}

impl Keys {
    /// Each quotation comes with the offset of its most telling part. A blank one gets no key.
    pub fn new<T: AsRef<str>>(quotations: &[(T, usize)]) -> Result<Self> {
        let length = TOTAL_KEY_BYTES / quotations.len().max(1);
        let length = length.clamp(MIN_KEY_BYTES, MAX_KEY_BYTES);
        let (mut keys, mut known) = (Vec::new(), HashMap::default());
        let id_of = |(text, focus): &(T, usize)| {
            let key = Some(key(text.as_ref(), *focus, length)).filter(|it| !it.is_empty())?;
            Some(*known.entry(key).or_insert_with_key(|key| {
                keys.push(key.clone());
                keys.len() - 1
            }))
        };
        let ids = quotations.iter().map(id_of).collect();
        let automaton = NFA::builder().prefilter(false).build(&keys);
        let automaton = automaton.map_err(too_large)?;
        Ok(Self { automaton, ids })
    }

    pub fn longest(&self) -> usize {
        self.automaton.max_pattern_len()
    }

    /// Adds each occurrence of a key in `text` to `sites`, at the `site` of its last character.
    pub fn scan(
        &self,
        text: &str,
        site: impl Fn(usize) -> usize,
        sites: &mut Sites,
        deadline: &Deadline,
    ) -> Result<()> {
        let automaton = &self.automaton;
        let mut state = automaton.start_state(Anchored::No).map_err(too_large)?;
        for word in text.split_whitespace() {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            for (at, byte) in (start..).zip(word.bytes()) {
                deadline.tick()?;
                state = automaton.next_state(Anchored::No, state, byte);
                if !automaton.is_match(state) {
                    continue;
                }
                let site = site(text.floor_char_boundary(at));
                for index in 0..automaton.match_len(state) {
                    sites.add(automaton.match_pattern(state, index).as_usize(), site);
                }
            }
        }
        Ok(())
    }
}

fn too_large(error: impl std::fmt::Display) -> Error {
    Error::TooLarge(format!("cannot search for this many texts ({error}); split the call").into())
}

/// Returns at most `length` bytes around `focus`, without whitespace.
fn key(text: &str, focus: usize, length: usize) -> Vec<u8> {
    let squeezed = String::from_iter(text.split_whitespace()).into_bytes();
    let before = text[..text.floor_char_boundary(focus)].split_whitespace();
    let centre: usize = before.map(str::len).sum();
    let end = (centre + length / 2).max(length).min(squeezed.len());
    squeezed[end.saturating_sub(length)..end].to_vec()
}

/// The offsets at which keys occur in one text.
pub(crate) struct Sites {
    by_key: HashMap<usize, BTreeSet<usize>>,
    /// These keys occur so often that searching the whole text is quicker.
    common: HashSet<usize>,
    max_per_key: usize,
    total: usize,
}

impl Sites {
    pub fn of(text: &str, keys: &Keys, deadline: &Deadline) -> Result<Self> {
        let mut sites = Self {
            by_key: HashMap::default(),
            common: HashSet::default(),
            max_per_key: text.len() / SITE_COST_BYTES + 16,
            total: 0,
        };
        keys.scan(text, |at| at, &mut sites, deadline)?;
        Ok(sites)
    }

    fn add(&mut self, key: usize, site: usize) {
        if self.common.contains(&key) {
            return;
        }
        let sites = self.by_key.entry(key).or_default();
        self.total += usize::from(sites.insert(site));
        if sites.len() > self.max_per_key || self.total > MAX_SITES {
            self.total -= std::mem::take(sites).len();
            self.common.insert(key);
        }
    }

    /// Yields the sites of a quotation, in order. With `None`, it may be anywhere.
    pub fn within(
        &self,
        keys: &Keys,
        quotation: usize,
        range: Range<usize>,
    ) -> Option<impl Iterator<Item = usize>> {
        let key = keys.ids[quotation].filter(|key| !self.common.contains(key))?;
        let sites = self.by_key.get(&key).map(|sites| sites.range(range));
        Some(sites.into_iter().flatten().copied())
    }
}
