//! Notices lines that are alike, since what a command prints again and again is seldom the news.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hasher};

use super::vocabulary::Meaning;

/// Each table holds at most this many kinds of line.
const MAX_ENTRIES: usize = 1 << 14;
/// Only this much of a line decides what it means.
const MAX_READ_BYTES: usize = 2000;
const TEMPLATE_WORDS: usize = 4;
/// A template is bulk output once it fills `BULK_LINES` of `WINDOW` lines in a row.
const WINDOW: usize = 24;
const BULK_LINES: usize = 8;
const MAX_RARE: u32 = 3;

/// Remembers what lines mean, so that those which differ only in their numbers are read once.
#[derive(Default)]
pub(super) struct Meanings {
    known: HashMap<u64, Meaning>,
    buffer: Vec<u8>,
}

impl Meanings {
    pub fn of(&mut self, text: &str) -> Meaning {
        // Only a number's first digit can matter, as in "0 failed".
        let mut in_number = false;
        let start = text.bytes().take(MAX_READ_BYTES);
        self.buffer.clear();
        self.buffer.extend(start.map(|byte| {
            let follows_digit = std::mem::replace(&mut in_number, byte.is_ascii_digit());
            match in_number && (follows_digit || byte != b'0') {
                true => b'1',
                false => byte,
            }
        }));
        if self.known.len() == MAX_ENTRIES {
            self.known.clear();
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.buffer);
        let meaning = || Meaning::of(&self.buffer);
        *self.known.entry(hasher.finish()).or_insert_with(meaning)
    }
}

/// Stands for all the lines that start alike, such as `cc -c FILE -o`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Template(u64);

impl Template {
    /// Keeps punctuation, words in capitals and the first other word. The rest may vary.
    pub fn of(text: &str) -> Self {
        let (mut hasher, mut has_word) = (DefaultHasher::new(), false);
        for word in text.split_ascii_whitespace().take(TEMPLATE_WORDS) {
            let bare = word.trim_matches(|it: char| it.is_ascii_punctuation());
            let is_fixed = bare.bytes().all(|it| it.is_ascii_uppercase())
                || (is_word(bare) && !std::mem::replace(&mut has_word, true));
            hasher.write(if is_fixed { word.as_bytes() } else { b"" });
            hasher.write_u8(b' ');
        }
        Self(hasher.finish())
    }
}

fn is_word(text: &str) -> bool {
    text.chars().all(char::is_alphabetic)
}

#[derive(Default)]
pub(super) struct Templates {
    /// Each template has its count, and whether it is bulk output.
    seen: HashMap<Template, (u32, bool)>,
    recent: VecDeque<Template>,
}

impl Templates {
    pub fn add(&mut self, template: Template) {
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(template);
        if self.seen.len() == MAX_ENTRIES {
            self.seen.clear();
        }
        let (count, is_bulk) = self.seen.entry(template).or_default();
        *count = count.saturating_add(1);
        let nearby = || self.recent.iter().filter(|it| **it == template).count();
        *is_bulk = *is_bulk || nearby() >= BULK_LINES;
    }

    pub fn is_bulk(&self, template: Template) -> bool {
        self.seen.get(&template).is_some_and(|it| it.1)
    }

    pub fn is_rare(&self, template: Template) -> bool {
        self.seen.get(&template).is_none_or(|it| it.0 <= MAX_RARE)
    }
}

/// Counts the problems that have the same message, whatever their places, names and numbers.
#[derive(Default)]
pub(super) struct Messages(HashMap<u64, usize>);

impl Messages {
    /// Returns how many came before this one.
    pub fn add(&mut self, text: &str) -> usize {
        let mut hasher = DefaultHasher::new();
        let words = text.split_ascii_whitespace();
        let bare = words.map(|word| word.trim_matches([':', ',', '.', '[', ']']));
        for word in bare.filter(|word| is_word(word)) {
            hasher.write(word.as_bytes());
        }
        if self.0.len() == MAX_ENTRIES {
            self.0.clear();
        }
        let count = self.0.entry(hasher.finish()).or_default();
        std::mem::replace(count, *count + 1)
    }
}
