//! Code that a reply shows unasked: some runs of a file's lines, with the gaps between them marked.

use std::ops::RangeInclusive;

use syntax::{Cut, Outline, Piece, Symbol};
use workspace::text::LineRange;
use workspace::{Document, Request};

use crate::Memory;
use crate::numbering::Numbering;
use crate::styled::Styled;

/// A gap this short is shown, since a reader would only ask for it.
const MIN_GAP_LINES: usize = 4;
/// The numbers and signs of a header or a marker take at most this.
const WORDING_BYTES: usize = 32;
const MAX_SIGNATURE_LINES: usize = 8;

pub(crate) struct Quote {
    document: Document,
    /// The runs are in order, and apart.
    runs: Vec<LineRange>,
    /// This is the qualified name of the symbol that the runs start and end.
    symbol: Option<String>,
}

impl Quote {
    /// The runs must lie within the document, and may overlap.
    pub fn new(document: Document, mut runs: Vec<LineRange>, symbol: Option<String>) -> Self {
        runs.sort_by_key(|it| it.first);
        runs.dedup_by(|next, run| {
            let touches = next.first <= run.last + MIN_GAP_LINES;
            if touches {
                run.last = run.last.max(next.last);
            }
            touches
        });
        Self {
            document,
            runs,
            symbol,
        }
    }

    /// Quotes a symbol's signature, its last line, and what is within `radius` lines of each of `lines`.
    pub fn within_symbol(
        document: Document,
        outline: &Outline,
        symbol: &Symbol,
        lines: &[usize],
        radius: usize,
    ) -> Self {
        let (first, last) = (symbol.start_line, symbol.end_line);
        let around = |line: &usize| LineRange {
            first: line.saturating_sub(radius).clamp(first, last),
            last: line.saturating_add(radius).clamp(first, last),
        };
        let signature_end = symbol
            .signature_end_line
            .min(symbol.name_line + MAX_SIGNATURE_LINES);
        let ends = [
            LineRange {
                first,
                last: signature_end.clamp(first, last),
            },
            LineRange { first: last, last },
        ];
        let runs = lines.iter().map(around).chain(ends).collect();
        Self::new(document, runs, Some(outline.qualified_name(symbol)))
    }

    /// Returns the most bytes that [`Self::render`] gives.
    pub fn size(&self) -> usize {
        let numbering = Numbering::of(&self.document, None);
        let lines = self.document.text.indexed();
        let size = |run: &LineRange| {
            lines.slice(run.first, run.last).len()
                + numbering.overhead(run.first, run.last)
                + WORDING_BYTES
        };
        let header = self.document.name.len() + self.symbol.as_ref().map_or(0, String::len);
        header + self.runs.iter().map(size).sum::<usize>()
    }

    /// Prints the quote, and records that its lines were shown.
    pub fn render(&self, request: &Request, memory: &Memory) -> Styled {
        let (lines, location) = (
            self.document.text.indexed(),
            self.document.location.as_ref(),
        );
        memory.record_shown(
            request,
            location,
            &lines,
            lines.count(),
            self.lines().collect(),
        );
        self.print()
    }

    pub fn lines(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        self.runs.iter().map(|it| it.first..=it.last)
    }

    pub fn print(&self) -> Styled {
        let (Some(start), Some(end)) = (self.runs.first(), self.runs.last()) else {
            return Styled::default();
        };
        let (mut pieces, mut next) = (Vec::new(), start.first);
        for &LineRange { first, last } in &self.runs {
            pieces.extend((next < first).then(|| Piece {
                first: next,
                last: first - 1,
                cut: Some(Cut::Folded),
            }));
            pieces.push(Piece {
                first,
                last,
                cut: None,
            });
            next = last + 1;
        }
        let lines = self.document.text.indexed();
        let (body, _) = Numbering::of(&self.document, None).page(&lines, &pieces, usize::MAX);
        let mut header = format!("==> {}:{}-{}", self.document.name, start.first, end.last);
        match &self.symbol {
            Some(name) => header += &format!(" #{name}"),
            None if (start.first, end.last) == (1, lines.count()) => {}
            None => header += &format!(" of {}", lines.count()),
        }
        let mut reply = Styled::headed(&header);
        reply.text += &body;
        reply
    }
}
