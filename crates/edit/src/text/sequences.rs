//! Finds many sequences of lines in one pass over a text, by a rolling hash (Rabin-Karp).
//!
//! The time does not depend on how nearly the text matches. A caller must confirm the place that
//! it uses, since hashes can collide.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0b5a_d4ec_eda1_ce2b;

#[derive(Default)]
pub(crate) struct SequenceFinder<'a> {
    lines: HashMap<&'a str, Line>,
    /// Maps a sequence's length and hash to its id.
    ids: HashMap<(usize, u64), usize>,
    /// Holds the hashes of the latest prefixes of the text, in a ring.
    prefixes: Vec<u64>,
    pushed: usize,
}

struct Line {
    hash: u64,
    /// Holds the length of each sequence that ends with this line, and `BASE` to that power.
    endings: Vec<(usize, u64)>,
}

impl<'a> SequenceFinder<'a> {
    /// Adds a sequence, before any line is pushed. Ids count from 0, and equal sequences share
    /// one. An empty sequence is never found.
    pub fn add(&mut self, lines: impl IntoIterator<Item = &'a str>) -> usize {
        let (mut hash, mut length, mut power, mut last) = (0, 0, 1, None);
        for text in lines {
            let line = self.lines.entry(text).or_insert_with(|| Line {
                hash: xxh3_64(text.as_bytes()) % MODULUS,
                endings: Vec::new(),
            });
            (hash, power) = (extend(hash, line.hash), multiply(power, BASE));
            (length, last) = (length + 1, Some(text));
        }
        if let Some(last) = last.and_then(|text| self.lines.get_mut(text))
            && !last.endings.contains(&(length, power))
        {
            last.endings.push((length, power));
        }
        self.prefixes.resize(self.prefixes.len().max(length + 1), 0);
        let next = self.ids.len();
        *self.ids.entry((length, hash)).or_insert(next)
    }

    /// Takes the text's next line. `found` gets the id and the first line of each sequence that it
    /// completes.
    pub fn push(&mut self, text: &str, mut found: impl FnMut(usize, usize)) {
        let (line, ring) = (self.lines.get(text), self.prefixes.len());
        let before = self.prefixes[self.pushed % ring];
        let prefix = extend(before, line.map_or(0, |it| it.hash));
        self.pushed += 1;
        self.prefixes[self.pushed % ring] = prefix;
        for &(length, power) in line.map_or(&[][..], |it| &it.endings) {
            let Some(start) = self.pushed.checked_sub(length) else {
                continue;
            };
            let hash = (prefix + MODULUS - multiply(self.prefixes[start % ring], power)) % MODULUS;
            if let Some(&id) = self.ids.get(&(length, hash)) {
                found(id, start);
            }
        }
    }
}

fn extend(hash: u64, line: u64) -> u64 {
    (multiply(hash, BASE) + line) % MODULUS
}

fn multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    ((product as u64 & MODULUS) + (product >> 61) as u64) % MODULUS
}
