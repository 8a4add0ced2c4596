//! Lays hits out, file by file, until the budget is spent.

use std::ops::RangeInclusive;
use std::sync::Arc;

use search::{FileHits, Found, Line};
use syntax::{Kind, Lines, Outline, Symbol};

use super::{Arguments, rank};
use crate::Call;
use crate::code::listing::{Listing, MAX_LINE_BYTES, numbered, window};
use crate::document::{Document, Raw};

/// A larger file's hits go without labels, unless its text is needed anyway.
const MAX_LABELLED_BYTES: u64 = 2 << 20;
/// With more hits than this, a file's hits stay in line order, and only those needed are fetched.
const MAX_REORDERED_HITS: usize = 1000;
/// No hit takes fewer bytes, so this bounds how many fit a budget.
const MIN_HIT_BYTES: usize = 4;

/// One file's hits, in the order in which they are shown.
pub(super) struct FileView {
    name: String,
    hits: Vec<Line>,
    /// The very text that the hits were found in.
    document: Option<Document>,
    outline: Option<Arc<Outline>>,
}

impl FileView {
    /// At least the first `wanted` hits of `file`.
    pub fn open(
        call: &Call,
        arguments: &Arguments,
        found: &Found,
        file: &FileHits,
        wanted: usize,
    ) -> Self {
        let needs_text = arguments.body || arguments.surroundings() != (0, 0);
        let is_small = |location: &vfs::Location| {
            location
                .real
                .metadata()
                .is_ok_and(|it| it.len() <= MAX_LABELLED_BYTES)
        };
        let location = call
            .vfs
            .resolve_path(file.path.as_path())
            .ok()
            .filter(|it| needs_text || is_small(it));
        let Some(raw) = location.and_then(|location| Raw::file(call, location, None).ok()) else {
            return Self {
                name: call.show(&file.path),
                hits: found.lines(file, wanted),
                document: None,
                outline: None,
            };
        };
        let hits = found
            .pattern()
            .lines_in(&raw.bytes, wanted.max(MAX_REORDERED_HITS + 1));
        Self::of(call, arguments, raw.decode(), hits)
    }

    pub fn of(call: &Call, arguments: &Arguments, document: Document, mut hits: Vec<Line>) -> Self {
        let is_minified = hits
            .first()
            .is_some_and(|hit| hit.text.len() > 20 * MAX_LINE_BYTES);
        let outline = if is_minified {
            None
        } else {
            document.outline(call).ok()
        };
        if let Some(outline) = &outline
            && hits.len() <= MAX_REORDERED_HITS
            && arguments.surroundings() == (0, 0)
        {
            let holder = |hit: &Line| {
                label_holder(outline, hit.number as usize).map(|symbol| symbol.name_offset)
            };
            let defining: Vec<_> = hits
                .iter()
                .filter(|hit| rank::is_definition(outline, hit))
                .map(holder)
                .collect();
            hits.sort_by_cached_key(|hit| {
                (
                    holder(hit).is_some(),
                    !defining.contains(&holder(hit)),
                    holder(hit),
                )
            });
        }
        Self {
            name: document.name.clone(),
            hits,
            document: Some(document),
            outline,
        }
    }

    /// A target for the innermost symbol round `hit` that other code can use by name.
    fn holder(&self, hit: &Line) -> Option<String> {
        self.document.as_ref()?.current_path()?;
        let outline = self.outline.as_ref()?;
        let mut holders = outline.holders(hit.number as usize);
        let symbol = holders.find(|it| it.kind.is_definition())?;
        Some(format!("{}#{}", self.name, outline.qualified_name(symbol)))
    }

    fn label(&self, hit: &Line) -> Option<String> {
        let outline = self.outline.as_ref()?;
        label_holder(outline, hit.number as usize).map(|symbol| outline.qualified_name(symbol))
    }
}

/// The symbol that a line is listed under. One that the line shows whole would only repeat it.
fn label_holder(outline: &Outline, line: usize) -> Option<&Symbol> {
    let adds_something = |it: &&Symbol| {
        it.kind != Kind::Declaration && (it.end_line > it.start_line || it.kind.is_callable())
    };
    outline.holders(line).find(adds_something)
}

impl Arguments {
    /// How many lines go before and after each hit.
    fn surroundings(&self) -> (usize, usize) {
        (
            self.before.unwrap_or(self.context),
            self.after.unwrap_or(self.context),
        )
    }
}

pub(super) struct Page<'a> {
    call: &'a Call<'a>,
    arguments: &'a Arguments,
    pub listing: Listing,
    /// How many hits the listing holds.
    pub shown: usize,
    /// With `callers`: a target for each symbol that holds one of them.
    pub holders: Vec<String>,
}

/// What has been printed of one file.
#[derive(Default)]
struct Printed {
    last_line: usize,
    bodies: Vec<RangeInclusive<usize>>,
    /// Lines that were not cut, so that the caller may replace them.
    whole_lines: Vec<RangeInclusive<usize>>,
}

impl<'a> Page<'a> {
    pub fn new(call: &'a Call, arguments: &'a Arguments) -> Self {
        Self {
            call,
            arguments,
            listing: Listing::default(),
            shown: 0,
            holders: Vec::new(),
        }
    }

    /// The most hits that may still fit.
    pub fn capacity(&self) -> usize {
        let room = self
            .arguments
            .room()
            .saturating_sub(self.listing.text.len());
        (room / MIN_HIT_BYTES + 1).min(self.arguments.limit() - self.shown)
    }

    /// Adds a file's hits after the first `skip`. False once the page is full.
    pub fn add(&mut self, file: &FileView, skip: usize) -> bool {
        let needs_text = self.arguments.body || self.arguments.surroundings() != (0, 0);
        let lines = file
            .document
            .as_ref()
            .filter(|_| needs_text)
            .map(|document| Lines::new(&document.text));
        let mut printed = Printed::default();
        let has_room = (skip..file.hits.len()).all(|index| {
            let is_added = self.shown < self.arguments.limit()
                && self.add_hit(file, index, lines.as_ref(), &mut printed);
            self.shown += usize::from(is_added);
            if is_added && self.arguments.callers {
                let holder = file.holder(&file.hits[index]);
                self.holders
                    .extend(holder.filter(|it| !self.holders.contains(it)));
            }
            is_added
        });
        if let Some(document) = file
            .document
            .as_ref()
            .filter(|_| !printed.whole_lines.is_empty())
        {
            document.record_shown(self.call, printed.whole_lines);
        }
        has_room && self.shown < self.arguments.limit()
    }

    fn add_hit(
        &mut self,
        file: &FileView,
        index: usize,
        lines: Option<&Lines>,
        printed: &mut Printed,
    ) -> bool {
        let (hit, room) = (&file.hits[index], self.arguments.room());
        let number = hit.number as usize;
        let mut label = file.label(hit);
        if printed.bodies.iter().any(|body| body.contains(&number)) {
            return true;
        }
        if self.arguments.body
            && let (Some(lines), Some(outline)) = (lines, &file.outline)
            && let Some(symbol) = label_holder(outline, number)
        {
            let (first, last) = (symbol.start_line, symbol.end_line);
            let body = lines.slice(first, last).trim_end_matches(['\r', '\n']);
            if body.len() <= room * 3 / 4 {
                let section = format!(
                    "==> {}:{first}-{last} #{}\n{body}\n",
                    file.name,
                    outline.qualified_name(symbol)
                );
                let fits = self.listing.push_apart(room, &section);
                printed.bodies.extend(fits.then_some(first..=last));
                printed.whole_lines.extend(fits.then_some(first..=last));
                return fits;
            }
            label = label.map(|label| {
                format!("{label} (lines {first}-{last}, too long for this budget; read it)")
            });
        }
        let (block, range) = match lines.filter(|_| self.arguments.surroundings() != (0, 0)) {
            Some(lines) => self.with_context(
                &file.name,
                lines,
                hit,
                printed.last_line,
                file.hits.get(index + 1),
            ),
            None => (numbered(number, &hit.text, hit.column), number..=number),
        };
        let fits = self
            .listing
            .push(room, &file.name, label.as_deref(), &block);
        if fits {
            printed.last_line = *range.end();
            let length = |line| lines.map_or(hit.text.trim().len(), |lines| lines.get(line).len());
            printed.whole_lines.extend(
                range
                    .filter(|&line| length(line) <= MAX_LINE_BYTES)
                    .map(|line| line..=line),
            );
        }
        fits
    }

    /// A hit among its neighbours, with their indentation. They stop at what is printed, and at the next hit.
    fn with_context(
        &self,
        name: &str,
        lines: &Lines,
        hit: &Line,
        last_printed: usize,
        next: Option<&Line>,
    ) -> (String, RangeInclusive<usize>) {
        let (before, after) = self.arguments.surroundings();
        let number = hit.number as usize;
        let row = |line: usize| match line == number {
            true => format!("{line}: {}\n", window(&hit.text, hit.column)),
            false => format!("{line}- {}\n", window(lines.get(line), 0)),
        };
        let fitting = |neighbours: &mut dyn Iterator<Item = usize>, mut room: usize| {
            neighbours
                .take_while(|&line| {
                    room.checked_sub(row(line).len())
                        .inspect(|left| room = *left)
                        .is_some()
                })
                .last()
        };
        let room =
            self.arguments.room() * 4 / 5 / (usize::from(before > 0) + usize::from(after > 0));
        let end = next
            .map_or(lines.count(), |next| next.number as usize - 1)
            .min(number.saturating_add(after));
        let start = number.saturating_sub(before).max(last_printed + 1);
        let first = fitting(&mut (start..number).rev(), room).unwrap_or(number);
        let last = fitting(&mut (number + 1..=end), room).unwrap_or(number);
        let is_cut = first > start || last < end;
        let notice = is_cut.then(|| format!("[context cut to fit; read {name}:{start}-{end}]\n"));
        (
            (first..=last).map(row).chain(notice).collect(),
            first..=last,
        )
    }
}
