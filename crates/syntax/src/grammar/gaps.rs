//! Works around the valid syntax that a grammar does not know.
//!
//! When a text does not parse, each known construct near an error is overwritten with an older
//! one of the same length, and the result is parsed instead. Offsets do not change, so the new
//! tree describes the original text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use tree_sitter::{Language, Tree};

use super::tree::{Deadline, parse, walk};
use crate::lines::Lines;

/// One rewrite can bring another error to light, so there are several rounds.
/// A grammar may notice an error some lines from its cause, so each round looks this far around.
const NEARBY_LINES: [usize; 5] = [0, 0, 1, 2, 2];

/// In a pattern, each of these names stands for any text in which those brackets pair up.
const BALANCED: [(&str, &str, &str); 4] = [
    ("{ROUND}", r"\(", r"\)"),
    ("{SQUARE}", r"\[", r"\]"),
    ("{CURLY}", r"\{", r"\}"),
    ("{ANGLE}", "<", ">"),
];
const MAX_BALANCED_DEPTH: usize = 4;

/// A construct that a grammar rejects.
pub struct Gap {
    /// This is matched against code whose comments and strings are blank.
    pattern: &'static str,
    /// This overwrites the pattern's group, padded with spaces. `_` fills the group with one name.
    replacement: &'static str,
    keeps_symbols: bool,
    needs_nearby_error: bool,
}

impl Gap {
    pub const fn new(pattern: &'static str, replacement: &'static str) -> Self {
        Self {
            pattern,
            replacement,
            keeps_symbols: true,
            needs_nearby_error: true,
        }
    }

    /// Makes a gap whose rewrite may hide a definition or move its ends, so outlines do without it.
    pub const fn lossy(pattern: &'static str, replacement: &'static str) -> Self {
        Self {
            keeps_symbols: false,
            ..Self::new(pattern, replacement)
        }
    }

    /// Marks a construct that the grammar misreads in silence, only to fail somewhere else.
    pub const fn everywhere(mut self) -> Self {
        self.needs_nearby_error = false;
        self
    }

    fn compile(&self) -> Regex {
        let mut pattern = self.pattern.to_owned();
        for (name, open, close) in BALANCED {
            let flat = format!("[^{open}{close}]");
            let nest = |inner, _| format!("(?:{flat}|{open}{inner}{close})*");
            pattern = pattern.replace(
                name,
                &(1..MAX_BALANCED_DEPTH).fold(format!("{flat}*"), nest),
            );
        }
        let mut builder = RegexBuilder::new(&pattern);
        let regex = builder.unicode(false).multi_line(true).build();
        regex.expect("a test compiles every pattern")
    }

    /// Returns whether that changed anything.
    fn overwrite(&self, group: &mut [u8]) -> bool {
        let (mut replacement, mut is_changed) = (self.replacement.bytes(), false);
        for byte in group {
            let padding = match *byte {
                _ if self.replacement == "_" => b'_',
                b'\n' => b'\n',
                _ => b' ',
            };
            let new = replacement.next().unwrap_or(padding);
            is_changed |= std::mem::replace(byte, new) != new;
        }
        is_changed
    }
}

/// A grammar's gaps, in the order in which they are rewritten. They are compiled on first use.
pub struct Gaps(&'static [&'static [Gap]], OnceLock<Vec<Regex>>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Symbols,
    Errors,
}

impl Gaps {
    pub const fn new(lists: &'static [&'static [Gap]]) -> Self {
        Self(lists, OnceLock::new())
    }

    /// Returns the tree with the fewest errors, starting from `tree`, which has some.
    pub fn reparse(
        &self,
        language: fn() -> Language,
        (text, mut code): (&str, Vec<u8>),
        tree: Tree,
        purpose: Purpose,
        deadline: &Deadline,
    ) -> Tree {
        let lines = Lines::new(text);
        let mut errors = error_ranges(&tree);
        let (mut best, mut least) = (tree, cost(&errors));
        // Blanking the strings is a rewrite too, since grammars have gaps inside those.
        let mut is_changed = code != text.as_bytes();
        for nearby in NEARBY_LINES {
            is_changed |= self.rewrite(
                &mut code,
                &lines,
                &surroundings(&errors, &lines, nearby),
                purpose,
            );
            if !std::mem::take(&mut is_changed) {
                continue;
            }
            let Ok(tree) = parse(language, &code, deadline) else {
                break;
            };
            errors = error_ranges(&tree);
            if cost(&errors) < least {
                (best, least) = (tree, cost(&errors));
            }
        }
        best
    }

    /// Returns whether anything changed. A line gets only one gap's rewrite, which may be enough.
    fn rewrite(
        &self,
        code: &mut [u8],
        lines: &Lines,
        places: &[Range<usize>],
        purpose: Purpose,
    ) -> bool {
        if places.is_empty() {
            return false;
        }
        let gaps = || self.0.iter().copied().flatten();
        let regexes = self.1.get_or_init(|| gaps().map(Gap::compile).collect());
        let is_near_error = |group: &Range<usize>| {
            let next = places.partition_point(|place| place.end <= group.start);
            places
                .get(next)
                .is_some_and(|place| place.start < group.end)
        };
        let mut rewritten_by = HashMap::new();
        for (index, (gap, regex)) in gaps().zip(regexes).enumerate() {
            let mut from = 0;
            while from < code.len()
                && (gap.keeps_symbols || purpose == Purpose::Errors)
                && let Some(found) = regex.captures_at(code, from)
                && let Some(group) = found.get(1).map(|it| it.range())
            {
                // What follows one group may be what precedes the next.
                from = group.end.max(from + 1);
                let line = lines.line_at(group.start);
                let is_free = rewritten_by.get(&line).is_none_or(|&it| it == index);
                if (!gap.needs_nearby_error || is_free && is_near_error(&group))
                    && gap.overwrite(&mut code[group])
                {
                    rewritten_by.insert(line, index);
                }
            }
        }
        !rewritten_by.is_empty()
    }
}

/// Returns the bytes of the outermost errors, in order.
pub fn error_ranges(tree: &Tree) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    walk(tree, |node| {
        if !node.has_error() {
            return false;
        }
        let is_inside =
            !node.is_error() && node.children(&mut node.walk()).any(|it| it.has_error());
        ranges.extend((!is_inside).then(|| node.byte_range()));
        is_inside
    });
    ranges
}

fn cost(errors: &[Range<usize>]) -> usize {
    const BYTES_PER_ERROR: usize = 100;
    errors.iter().map(|it| it.len() + BYTES_PER_ERROR).sum()
}

fn surroundings(errors: &[Range<usize>], lines: &Lines, nearby: usize) -> Vec<Range<usize>> {
    let widen = |error: &Range<usize>| {
        let first = lines.line_at(error.start).saturating_sub(nearby);
        lines.start_of(first)..lines.start_of(lines.line_at(error.end) + nearby + 1)
    };
    errors.iter().map(widen).collect()
}
