//! Lays hits out, file by file, until the budget is spent.

use std::ops::RangeInclusive;

use protocol::tools::GrepArguments;
use search::Line;
use syntax::Piece;
use workspace::Request;

use super::bodies::Bodies;
use super::context::Context;
use super::file_hits::{LoadedHits, Wanted};
use crate::Memory;
use crate::budget::Page;
use crate::listing::{Listing, MAX_LINE_BYTES, numbered, row};
use crate::numbering::Numbering;
use crate::styled::Styled;

/// No hit takes fewer bytes than this, which bounds how many fit a budget.
const MIN_HIT_BYTES: usize = 4;

pub(super) struct Layout<'a> {
    request: &'a Request<'a>,
    memory: &'a Memory,
    arguments: &'a GrepArguments,
    pub page: Page,
    pub listing: Listing,
    /// The number of hits that the listing holds.
    pub shown: usize,
    /// With `callers`, this has a target for each symbol around a hit that is shown.
    pub enclosing_symbols: Vec<String>,
    pub bodies: Bodies,
    /// The page ended before the hits did.
    pub is_full: bool,
}

/// What has been printed of one file.
#[derive(Default)]
struct Printed {
    last_line: usize,
    bodies: Vec<RangeInclusive<usize>>,
    /// The lines that were not cut, which the caller may therefore replace.
    whole_lines: Vec<RangeInclusive<usize>>,
}

impl<'a> Layout<'a> {
    pub fn new(
        request: &'a Request<'a>,
        memory: &'a Memory,
        arguments: &'a GrepArguments,
        page: Page,
    ) -> Self {
        Self {
            request,
            memory,
            arguments,
            page,
            listing: Listing::default(),
            shown: 0,
            enclosing_symbols: Vec::new(),
            bodies: Bodies::default(),
            is_full: false,
        }
    }

    /// Returns how many lines go before and after each hit.
    pub fn context_of(arguments: &GrepArguments) -> [usize; 2] {
        [arguments.before, arguments.after].map(|it| it.or(arguments.context).unwrap_or(0))
    }

    fn context(&self) -> [usize; 2] {
        Self::context_of(self.arguments)
    }

    pub fn has_context(&self) -> bool {
        self.context() != [0, 0]
    }

    /// A caller that states a budget or a number of hits gets no extras beyond it.
    pub fn has_default_size(&self) -> bool {
        self.arguments.paging.max.is_none() && self.arguments.paging.limit.is_none()
    }

    fn needs_text(&self) -> bool {
        self.arguments.body == Some(true) || self.has_context()
    }

    /// Returns the most hits that may still fit.
    pub fn capacity(&self) -> usize {
        let remaining = self
            .page
            .budget
            .saturating_sub(self.listing.reply.text.len());
        (remaining / MIN_HIT_BYTES + 1).min(self.page.limit - self.shown)
    }

    /// Returns what to load of a file, for its hits after the first `skip`.
    pub fn wanted(&self, skip: usize) -> Wanted {
        Wanted {
            skip,
            hits: self.capacity(),
            needs_text: self.needs_text(),
            has_context: self.has_context(),
        }
    }

    /// Adds a file's hits after the first `skip`. Returns false once the page is full.
    pub fn add(&mut self, file: &LoadedHits, mut skip: usize) -> bool {
        if !file.parts.is_empty() {
            return file
                .parts
                .iter()
                .all(|part| match skip.checked_sub(part.hits.len()) {
                    Some(rest) => {
                        skip = rest;
                        true
                    }
                    None => self.add(part, std::mem::take(&mut skip)),
                });
        }
        let (location, context) = match (&file.document, &file.on_disk) {
            (Some(it), _) => (
                it.location.as_ref(),
                Some(Context::Loaded(it.text.indexed())),
            ),
            (_, Some((location, paged))) => (Some(location), Some(Context::OnDisk(paged))),
            _ => (None, None),
        };
        let lines = context.as_ref().filter(|_| self.needs_text());
        let mut printed = Printed::default();
        let all_fit = (skip - file.skipped..file.hits.len()).all(|index| {
            let is_added =
                self.shown < self.page.limit && self.add_hit(file, index, lines, &mut printed);
            self.shown += usize::from(is_added);
            if is_added {
                self.bodies.note(file, &file.hits[index]);
            }
            if is_added && self.arguments.callers {
                let target = file.enclosing_target(&file.hits[index]);
                self.enclosing_symbols
                    .extend(target.filter(|it| !self.enclosing_symbols.contains(it)));
            }
            is_added
        });
        if let Some(context) = context.filter(|_| !printed.whole_lines.is_empty()) {
            context.record_shown(self.request, self.memory, location, printed.whole_lines);
        }
        self.is_full = !all_fit || file.is_cut || self.shown >= self.page.limit;
        !self.is_full
    }

    fn add_hit(
        &mut self,
        file: &LoadedHits,
        index: usize,
        lines: Option<&Context>,
        printed: &mut Printed,
    ) -> bool {
        let (hit, budget) = (&file.hits[index], self.page.budget);
        let number = hit.number as usize;
        if printed.bodies.iter().any(|body| body.contains(&number)) {
            return true;
        }
        let mut label = file.label(hit);
        if let (Some(true), Some(Context::Loaded(lines)), Some((symbol, name))) =
            (self.arguments.body, lines, &mut label)
        {
            let (first, last) = (symbol.start_line, symbol.end_line);
            let body = lines.slice(first, last).trim_end_matches(['\r', '\n']);
            if body.len() <= budget * 3 / 4 {
                let piece = [Piece {
                    first,
                    last,
                    cut: None,
                }];
                let numbering = file
                    .document
                    .as_ref()
                    .map_or(Numbering::None, |it| Numbering::of(it, None));
                let (body, _) = numbering.page(lines, &piece, usize::MAX);
                let body = body.trim_end_matches(['\r', '\n']);
                let section = format!("==> {}:{first}-{last} #{name}\n{body}\n", file.name);
                let fits = self
                    .listing
                    .push_section(budget, &Styled::with_first_line(section));
                printed.bodies.extend(fits.then_some(first..=last));
                printed.whole_lines.extend(fits.then_some(first..=last));
                return fits;
            }
            *name += &format!(" (lines {first}-{last}, too long for this budget; read it)");
        }
        // The body of a hit in a notebook is its cell.
        if let (Some(true), Some(Context::Loaded(lines)), true) =
            (self.arguments.body, lines, file.is_cell())
            && let (all, last) = (lines.slice(1, lines.count()), lines.count())
            && all.len() <= budget * 3 / 4
        {
            let section = format!(
                "==> {}:1-{last}\n{}\n",
                file.name,
                all.trim_end_matches(['\r', '\n'])
            );
            let fits = self
                .listing
                .push_section(budget, &Styled::with_first_line(section));
            printed.bodies.extend(fits.then_some(1..=last));
            printed.whole_lines.extend(fits.then_some(1..=last));
            return fits;
        }
        let (block, range) = match lines.filter(|_| self.has_context()) {
            Some(lines) => self.with_context(
                &file.name,
                lines,
                hit,
                printed.last_line,
                file.hits.get(index + 1),
            ),
            None => (numbered(number, &hit.text, hit.column), number..=number),
        };
        let fits = self.listing.push(
            budget,
            &file.name,
            label.as_ref().map(|(_, name)| &name[..]),
            &block,
        );
        if fits {
            printed.last_line = *range.end();
            let length = |line| match lines {
                Some(lines) => lines.get(line).map_or(usize::MAX, |it| it.len()),
                None => hit.text.trim().len(),
            };
            let whole = range.filter(|&line| length(line) <= MAX_LINE_BYTES);
            printed.whole_lines.extend(whole.map(|line| line..=line));
        }
        fits
    }

    /// Prints a hit among its neighbours, with their indentation. They stop at what is printed
    /// already, and at the next hit.
    fn with_context(
        &self,
        name: &str,
        lines: &Context,
        hit: &Line,
        last_printed: usize,
        next: Option<&Line>,
    ) -> (Styled, RangeInclusive<usize>) {
        let ([before, after], number) = (self.context(), hit.number as usize);
        let row = |line: usize| match line == number {
            true => Some(row(line, ':', &hit.text, hit.column)),
            false => Some(row(line, '-', &lines.get(line)?, 0)),
        };
        let budget = self.page.budget * 4 / 5 / (usize::from(before > 0) + usize::from(after > 0));
        let farthest_that_fits = |neighbours: &mut dyn Iterator<Item = usize>| {
            let mut spent = 0;
            let fitting = neighbours.take_while(|&line| {
                spent += row(line).map_or(budget + 1, |it| it.text.len());
                spent <= budget
            });
            fitting.last().unwrap_or(number)
        };
        let end = next.map_or(usize::MAX, |next| next.number as usize - 1);
        let end = lines.clamp(end.min(number.saturating_add(after)));
        let start = number.saturating_sub(before).max(last_printed + 1);
        let first = farthest_that_fits(&mut (start..number).rev());
        let last = farthest_that_fits(&mut (number + 1..=end));
        let mut block = Styled::default();
        (first..=last)
            .filter_map(row)
            .for_each(|row| block.append(&row));
        if first > start || last < end {
            block.text += &format!("[context cut to fit; read {name}:{start}-{end}]\n");
        }
        (block, first..=last)
    }
}
