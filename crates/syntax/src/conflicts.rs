//! Finds the markers that a merge leaves, and reads the text around them as code.
//!
//! No grammar parses a conflict, but each side of it is ordinary code. So a text is parsed once
//! for each side, with the other side blanked, which keeps every offset.

use std::collections::HashMap;
use std::ops::Range;

use crate::lines::blank;
use crate::parser::{Parsed, Parser};
use crate::symbol::{RawOutline, RawSymbol};

/// Git's markers are this long, or longer if `conflict-marker-size` says so.
const MARKER_BYTES: usize = 7;

/// A line such as `<<<<<<< HEAD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConflictMarker {
    pub line: usize,
    /// The repeated character: `<`, `|`, `=` or `>`.
    sign: char,
    /// The line's bytes, with its line end.
    bytes: Range<usize>,
    length: usize,
}

impl ConflictMarker {
    /// Returns the marker without its label.
    pub fn text(&self) -> String {
        self.sign.to_string().repeat(MARKER_BYTES)
    }
}

/// Returns the lines that look like conflict markers. A line of `=` may also underline a title.
pub fn conflict_markers(text: &str) -> Vec<ConflictMarker> {
    let has = |run: &&str| memchr::memmem::find(text.as_bytes(), run.as_bytes()).is_some();
    if !["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(has) {
        return Vec::new();
    }
    let mut markers: Vec<ConflictMarker> = Vec::new();
    let mut start = 0;
    for (index, whole) in text.split_inclusive('\n').enumerate() {
        let bytes = start..start + whole.len();
        start = bytes.end;
        let line = whole.trim_start_matches('\u{feff}');
        let Some(sign) = line.chars().next().filter(|&c| "<|=>".contains(c)) else {
            continue;
        };
        let label = line.trim_start_matches(sign);
        let length = line.len() - label.len();
        let continues = markers
            .last()
            .is_some_and(|it| it.sign != '>' && it.length == length);
        let has_label = label.starts_with(' ') && sign != '=' && !label.trim_end().ends_with(sign);
        let is_marker = match length {
            ..MARKER_BYTES => false,
            MARKER_BYTES => has_label || label.trim().is_empty(),
            _ => has_label || continues && label.trim().is_empty(),
        };
        let line = index + 1;
        markers.extend(is_marker.then_some(ConflictMarker {
            line,
            sign,
            bytes,
            length,
        }));
    }
    markers
}

/// A conflict that has all its markers.
struct Conflict {
    whole: Range<usize>,
    /// Our lines and theirs, without the markers.
    sides: [Range<usize>; 2],
}

/// A text that has conflict markers.
pub(crate) struct Conflicted<'a> {
    text: &'a str,
    pub markers: Vec<ConflictMarker>,
    conflicts: Vec<Conflict>,
}

impl<'a> Conflicted<'a> {
    /// In a document, a line of `=` counts only inside a conflict.
    pub fn of(text: &'a str, is_document: bool) -> Option<Self> {
        let mut markers = conflict_markers(text);
        let mut conflicts = Vec::new();
        for run in markers.chunk_by(|earlier, later| earlier.sign != '>' && later.sign != '<') {
            if let [first, second, .., last] = run
                && (first.sign, last.sign) == ('<', '>')
                && let Some(middle) = run.iter().rfind(|it| it.sign == '=')
            {
                conflicts.push(Conflict {
                    whole: first.bytes.start..last.bytes.end,
                    sides: [
                        first.bytes.end..second.bytes.start,
                        middle.bytes.end..last.bytes.start,
                    ],
                });
            }
        }
        markers.retain(|it| !is_document || it.sign != '=');
        (!markers.is_empty()).then_some(Self {
            text,
            markers,
            conflicts,
        })
    }

    /// Returns the text as each side would have it, without any marker.
    pub fn sides(&self) -> impl Iterator<Item = String> {
        (0..if self.conflicts.is_empty() { 1 } else { 2 }).map(|side| {
            let others = self.conflicts.iter().flat_map(|it| {
                let kept = &it.sides[side];
                [it.whole.start..kept.start, kept.end..it.whole.end]
            });
            blank(
                self.text,
                self.markers.iter().map(|it| it.bytes.clone()).chain(others),
            )
        })
    }

    /// Returns the symbols of both sides. One that reaches into a conflict covers all of it.
    pub fn outline(&self, parser: &dyn Parser) -> Parsed<RawOutline> {
        let mut all = RawOutline {
            has_conflicts: true,
            ..RawOutline::default()
        };
        let mut known: HashMap<_, usize> = HashMap::new();
        for side in self.sides() {
            let RawOutline {
                symbols, unparsed, ..
            } = parser.symbols(&side)?;
            all.unparsed.extend(unparsed);
            for mut symbol in symbols {
                let place = self.widen(&mut symbol);
                match known.get(&(place, symbol.name.clone())) {
                    Some(&index) => {
                        let bytes = &mut all.symbols[index].bytes;
                        *bytes =
                            bytes.start.min(symbol.bytes.start)..bytes.end.max(symbol.bytes.end);
                    }
                    None => {
                        known.insert((place, symbol.name.clone()), all.symbols.len());
                        all.symbols.push(symbol);
                    }
                }
            }
        }
        Ok(all)
    }

    /// Returns an offset that identifies the symbol on both sides, even if each side names it.
    fn widen(&self, symbol: &mut RawSymbol) -> usize {
        let around = |offset: usize| {
            let next = self.conflicts.partition_point(|it| it.whole.end <= offset);
            self.conflicts
                .get(next)
                .map(|it| &it.whole)
                .filter(|it| it.contains(&offset))
        };
        let (first, last) = (
            around(symbol.bytes.start),
            around(symbol.bytes.end.saturating_sub(1)),
        );
        if first == last {
            return symbol.name_offset;
        }
        symbol.bytes.start = first.map_or(symbol.bytes.start, |it| it.start);
        symbol.bytes.end = last.map_or(symbol.bytes.end, |it| self.text[..it.end].trim_end().len());
        around(symbol.name_offset).map_or(symbol.name_offset, |it| it.start)
    }
}
