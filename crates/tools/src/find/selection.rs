//! Chooses which hits are shown, and how much of each one's symbol.

use std::sync::Arc;

use find::Hit;
use syntax::Symbol;
use workspace::Request;
use workspace::text::{LineRange, line_span};

use crate::grep::import_lines::is_import;
use crate::quote::Quote;

/// Without a `max`, a hit is shown only if it is at least this likely, next to the best one.
const MIN_SHOWN_ODDS: f32 = 0.05;
/// While the reply is short, these odds are enough, since a second call costs far more.
const MIN_EARLY_ODDS: f32 = 0.012;
const EARLY_SHARE: f32 = 0.2;
/// A hit that is less likely than this, next to the best one, is not even listed.
const MIN_LISTED_ODDS: f32 = 0.005;
/// A long symbol is shown whole if it takes no more of the budget than this.
const WHOLE_SHARE: f32 = 0.2;
const BEST_WHOLE_SHARE: f32 = 0.45;
const MAX_SMALL_FILE_BYTES: usize = 800;
const MAX_SIGNATURE_LINES: usize = 8;
const MAX_SIGNATURE_BYTES: usize = 100;

/// One symbol, or one run of lines outside any function.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    /// This is the best of the entry's hits.
    pub hit: &'a Hit,
    /// The lines to show. They may overlap, and leave gaps only in a symbol that is cut.
    kept: Vec<LineRange>,
}

pub(super) struct Selection<'a> {
    pub shown: Vec<Entry<'a>>,
    pub others: Vec<Entry<'a>>,
}

impl<'a> Selection<'a> {
    /// Takes the hits in order while they fit. With `fills`, unlikely ones are taken too.
    pub fn new(request: &Request, hits: &'a [Hit], budget: usize, fills: bool) -> Self {
        let (mut shown, mut others) = (Vec::<Entry>::new(), Vec::<Entry>::new());
        let (mut left, size) = (budget, |it: &Entry| it.quote(request).size());
        for hit in hits {
            let odds = hit.score / hits[0].score;
            let is_early = ((budget - left) as f32) < budget as f32 * EARLY_SHARE;
            let is_wanted = fills
                || odds >= MIN_SHOWN_ODDS
                || is_early && odds >= MIN_EARLY_ODDS && unit_of(hit).is_some();
            if let Some(entry) = shown.iter_mut().find(|it| it.takes(hit)) {
                let mut wider = entry.clone();
                wider.kept.push(lines_of(hit));
                if let Some(rest) = (left + size(entry))
                    .checked_sub(size(&wider))
                    .filter(|_| is_wanted)
                {
                    (*entry, left) = (wider, rest);
                }
                continue;
            }
            if others.iter().any(|it| it.takes(hit)) {
                continue;
            }
            let is_best = std::ptr::eq(hit, &hits[0]);
            let share = if is_best {
                BEST_WHOLE_SHARE
            } else {
                WHOLE_SHARE
            };
            let is_first_of_file = !(shown.iter()).any(|it| Arc::ptr_eq(&it.hit.file, &hit.file));
            let whole = Entry::small_file(hit)
                .filter(|_| is_first_of_file)
                .or_else(|| Entry::whole(hit))
                .filter(|it| size(it) <= left.min((budget as f32 * share) as usize));
            // The best hit is shortened to fit, where any other is only listed.
            let shortest = if is_best {
                hit.start_line
            } else {
                hit.end_line
            };
            let mut cuts = (shortest..=hit.end_line)
                .rev()
                .map(|last| Entry::cut(hit, last));
            match whole
                .or_else(|| cuts.find(|it| size(it) <= left))
                .filter(|_| is_wanted)
            {
                Some(entry) => {
                    left -= size(&entry);
                    shown.push(entry);
                }
                None if odds >= MIN_LISTED_ODDS => others.push(Entry::cut(hit, hit.end_line)),
                None => {}
            }
        }
        if !shown.is_empty() {
            others.retain(|it| !it.starts_with_import());
        }
        Self { shown, others }
    }
}

impl<'a> Entry<'a> {
    fn whole(hit: &'a Hit) -> Option<Self> {
        let kept = vec![LineRange::of(unit_of(hit)?), lines_of(hit)];
        Some(Self { hit, kept })
    }

    /// Loose lines of a small file mean little without the rest of it.
    fn small_file(hit: &'a Hit) -> Option<Self> {
        let text = &hit.file.text;
        (unit_of(hit).is_none() && text.len() <= MAX_SMALL_FILE_BYTES).then(|| Self {
            hit,
            kept: vec![LineRange {
                first: 1,
                last: text.lines().count(),
            }],
        })
    }

    /// Keeps the hit's lines up to `last`, and what frames them: a signature, and the last line.
    fn cut(hit: &'a Hit, last: usize) -> Self {
        let (first, end) = (
            hit.start_line,
            unit_of(hit).map_or(hit.end_line, |it| it.end_line),
        );
        let mut kept = vec![
            LineRange { first, last },
            LineRange {
                first: end,
                last: end,
            },
        ];
        kept.extend(unit_of(hit).map(|it| LineRange {
            first: it.start_line,
            last: signature_end(it),
        }));
        Self { hit, kept }
    }

    /// Whether `hit` is another part of this entry's symbol or lines.
    fn takes(&self, hit: &Hit) -> bool {
        let holds = |it: &Symbol| LineRange::of(it).contains(hit.end_line);
        let is_within = unit_of(self.hit).is_some_and(holds) || self.shows(hit.end_line);
        Arc::ptr_eq(&self.hit.file, &hit.file) && is_within
    }

    /// Such an entry's row would tell nothing.
    fn starts_with_import(&self) -> bool {
        let line = line_span(
            &self.hit.file.text,
            self.hit.start_line,
            self.hit.start_line,
        );
        unit_of(self.hit).is_none() && is_import(line.as_bytes())
    }

    pub fn shows(&self, line: usize) -> bool {
        self.kept.iter().any(|it| it.contains(line))
    }

    pub fn quote(&self, request: &Request) -> Quote {
        let name = unit_of(self.hit).and_then(|_| self.hit.name());
        Quote::new(request.document_of_hit(self.hit), self.kept.clone(), name)
    }

    /// Prints the entry's place, and its signature or its first line.
    pub fn row(&self, request: &Request) -> String {
        let (hit, path) = (self.hit, request.show(&self.hit.file.location.path));
        let (lines, first, last) = match unit_of(hit) {
            Some(it) => (LineRange::of(it), it.name_line, signature_end(it)),
            None => (lines_of(hit), hit.start_line, hit.start_line),
        };
        let words = line_span(&hit.file.text, first, last).split_whitespace();
        let line = Vec::from_iter(words.take(MAX_SIGNATURE_BYTES)).join(" ");
        let line = line
            .trim_end_matches([' ', '{'])
            .replace("( ", "(")
            .replace(", )", ")")
            .replace(" )", ")");
        let end = line.floor_char_boundary(MAX_SIGNATURE_BYTES);
        let ellipsis = if end < line.len() { "…" } else { "" };
        let owner = match (&hit.outline, hit.symbol()) {
            (Some(outline), Some(symbol)) if unit_of(hit).is_some() => outline.owner(symbol),
            (_, symbol) => symbol.map(|it| it.name.as_str()),
        };
        let owner = owner
            .filter(|it| !line.contains(it))
            .map(|it| format!(" (in {it})"));
        format!(
            "{path}:{lines} {}{ellipsis}{}",
            &line[..end],
            owner.unwrap_or_default()
        )
    }
}

/// Returns the hit's symbol, unless that only groups others, as a class or a long section does.
pub(super) fn unit_of(hit: &Hit) -> Option<&Symbol> {
    let is_all = |it: &Symbol| hit.start_line <= it.start_line && it.end_line <= hit.end_line;
    hit.symbol()
        .filter(|it| it.kind.is_callable() || is_all(it))
}

fn signature_end(symbol: &Symbol) -> usize {
    let last = symbol
        .signature_end_line
        .min(symbol.name_line + MAX_SIGNATURE_LINES);
    last.max(symbol.name_line)
        .clamp(symbol.start_line, symbol.end_line)
}

fn lines_of(hit: &Hit) -> LineRange {
    LineRange {
        first: hit.start_line,
        last: hit.end_line,
    }
}
