//! Some lines of a text. They are shown whole if they fit, else folded, else as a first page.

use std::ops::RangeInclusive;

use syntax::{Cut, Detail, Lines, Outline, Piece, Symbol};
use vfs::text::Encoding;
use workspace::text::LineRange;
use workspace::{Document, Result};

use super::reader::Reader;
use super::texts::Window;
use crate::numbering::Numbering;

/// The words and numbers of a header or a notice take at most this.
const WORDING_BYTES: usize = 90;
/// With fewer symbols than this, a first page says more than a fold.
const MIN_SYMBOLS_TO_FOLD: usize = 3;
/// A data file that is too long is folded to at most this many levels.
const MAX_KEY_DEPTH: usize = 4;

pub(super) struct Excerpt {
    document: Document,
    /// The document's text lacks this many lines at its start.
    skipped: usize,
    range: LineRange,
    total_lines: usize,
    /// This follows the range in the header.
    title: String,
    /// Whether the excerpt may be folded without being asked.
    is_foldable: bool,
    /// The symbols that folding leaves open.
    open: Vec<Symbol>,
}

impl Excerpt {
    pub fn whole(document: Document) -> Self {
        let total_lines = document.text.indexed().count();
        let range = LineRange {
            first: 1,
            last: total_lines,
        };
        Self {
            document,
            skipped: 0,
            range,
            total_lines,
            title: String::new(),
            is_foldable: true,
            open: Vec::new(),
        }
    }

    pub fn lines(document: Document, lines: LineRange) -> Result<Self> {
        let whole = Self::whole(document);
        let range = lines.within(whole.total_lines, &whole.document.name)?;
        Ok(Self {
            range,
            is_foldable: false,
            ..whole
        })
    }

    pub fn of_window(window: Window) -> Self {
        Self {
            skipped: window.range.first - 1,
            range: window.range,
            total_lines: window.total_lines,
            is_foldable: false,
            ..Self::whole(window.document)
        }
    }

    /// Returns one symbol of this excerpt's document.
    pub fn symbol(&self, outline: &Outline, symbol: &Symbol) -> Self {
        Self {
            range: LineRange::of(symbol),
            title: format!(" #{}", outline.qualified_name(symbol)),
            is_foldable: has_members(outline, symbol),
            document: self.document.clone(),
            open: Vec::new(),
            ..*self
        }
    }

    /// Returns the entries from `first` to `last` of this excerpt's data file.
    pub fn keys(&self, path: &str, first: &Symbol, last: &Symbol) -> Self {
        Self {
            range: LineRange {
                first: first.start_line,
                last: last.end_line,
            },
            title: format!(" #{path}"),
            document: self.document.clone(),
            open: Vec::new(),
            ..*self
        }
    }

    /// Adds some words to the header.
    pub fn titled(self, title: String) -> Self {
        Self { title, ..self }
    }

    /// Returns the comment above this excerpt. It is shown apart, because replacing a symbol keeps it.
    pub fn comment(&self) -> Option<Self> {
        let path = self.document.path.as_ref()?.as_path();
        let language = syntax::Language::of_text(path, &self.document.text);
        (language.is_some_and(|it| it.is_code()) || syntax::has_keys(path)).then_some(())?;
        let lines = self.document.text.indexed();
        let range = LineRange {
            first: syntax::comment_above(&lines, self.range.first)?,
            last: self.range.first - 1,
        };
        Some(Self {
            range,
            title: " comment".to_owned(),
            is_foldable: false,
            open: Vec::new(),
            document: self.document.clone(),
            ..*self
        })
    }

    pub fn opening(self, symbols: &[&Symbol]) -> Self {
        Self {
            open: symbols.iter().copied().cloned().collect(),
            ..self
        }
    }

    /// Takes over what another fold of the same file opens, so that the file is shown once.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let fits = !other.open.is_empty()
            && (&self.document.name, self.range) == (&other.document.name, other.range)
            && *self.document.text == *other.document.text;
        if fits {
            self.open.extend(other.open.iter().cloned());
        }
        fits
    }

    pub fn span(&self) -> (&Document, RangeInclusive<usize>) {
        (&self.document, self.range.first..=self.range.last)
    }

    pub fn is_whole(&self) -> bool {
        (self.range.first, self.range.last) == (1, self.total_lines)
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.document.name == other.document.name
            && self.range.first <= other.range.first
            && other.range.last <= self.range.last
    }

    /// Prints the target that names exactly these lines, and their title.
    pub fn place(&self) -> String {
        format!("{}:{}{}", self.document.name, self.range, self.title)
    }

    pub fn want(&self, reader: &Reader) -> usize {
        let numbering = self.numbering(reader);
        let lines = self.document.text.indexed().below(self.skipped);
        let body = if reader.arguments.fold || reader.arguments.strip_noise {
            numbering.size(&lines, &self.pieces(reader, &lines, usize::MAX))
        } else {
            let LineRange { first, last } = self.range;
            lines.slice(first, last).len() + numbering.overhead(first, last)
        };
        self.header_bytes() + body
    }

    fn numbering(&self, reader: &Reader) -> Numbering {
        Numbering::of(&self.document, reader.arguments.numbers)
    }

    fn header_bytes(&self) -> usize {
        self.document.name.len() + self.title.len() + WORDING_BYTES
    }

    /// Chooses the fullest view that fits `budget`, or else the one to page through.
    fn pieces(&self, reader: &Reader, lines: &Lines, budget: usize) -> Vec<Piece> {
        let LineRange { first, last } = self.range;
        let fits = |pieces: &Vec<Piece>| self.numbering(reader).size(lines, pieces) <= budget;
        let all = if reader.arguments.strip_noise {
            syntax::strip_noise(lines)
        } else {
            vec![Piece {
                first,
                last,
                cut: None,
            }]
        };
        let plain = syntax::clip(&all, first, last);
        if !reader.arguments.fold && (!self.is_foldable || fits(&plain)) {
            return plain;
        }
        let is_worth_folding = |it: &std::sync::Arc<Outline>| {
            reader.arguments.fold || it.symbols().len() >= MIN_SYMBOLS_TO_FOLD
        };
        let Some(outline) = reader
            .request
            .outline_of(&self.document)
            .ok()
            .filter(is_worth_folding)
        else {
            return plain;
        };
        if outline.has_keys() {
            let fold = |depth| {
                syntax::clip(
                    &syntax::fold_keys(lines, &outline, first..=last, depth, &[]),
                    first,
                    last,
                )
            };
            return match (reader.arguments.fold, outline.unparsed().is_empty()) {
                (false, false) => plain,
                (true, _) => Some(fold(2)).filter(fits).unwrap_or_else(|| fold(1)),
                _ => (2..=MAX_KEY_DEPTH)
                    .rev()
                    .map(fold)
                    .find(fits)
                    .unwrap_or_else(|| fold(1)),
            };
        }
        let open: Vec<_> = self.open.iter().collect();
        let fold =
            |detail| syntax::clip(&syntax::fold(lines, &outline, detail, &open), first, last);
        let coarser: &[Detail] = if self.title.is_empty() && !reader.arguments.fold {
            &[Detail::TopLevel]
        } else {
            &[]
        };
        let details = [Detail::Signatures, Detail::Names].iter().chain(coarser);
        details
            .copied()
            .map(fold)
            .find(fits)
            .unwrap_or_else(|| fold(Detail::Names))
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> String {
        let name = &self.document.name;
        if self.total_lines == 0 {
            return format!("==> {name} (empty)");
        }
        let lines = self.document.text.indexed().below(self.skipped);
        let mut budget = budget.saturating_sub(self.header_bytes());
        let pieces = self.pieces(reader, &lines, budget);
        if self.numbering(reader).size(&lines, &pieces) > budget {
            budget = budget
                .saturating_sub(name.len() + WORDING_BYTES)
                .max(WORDING_BYTES);
        }
        let (mut body, shown) = self.numbering(reader).page(&lines, &pieces, budget);
        let Some(last) = shown.last().map(|piece| piece.last) else {
            return self.window(lines.get(self.range.first), reader.skip(), budget);
        };
        let is_folded = pieces.iter().any(|piece| piece.cut == Some(Cut::Folded));
        if shown.iter().any(|piece| piece.cut.is_some()) {
            reader
                .request
                .meter
                .compacted(lines.slice(self.range.first, last).len(), body.len());
        }
        body.extend(is_folded.then(|| self.unparsed_notice(reader)).flatten());
        if last < self.range.last {
            let how = if is_folded { " with fold" } else { "" };
            body += &format!(
                "[cut after line {last} of {}; read {name}:{}-{}{how}]",
                self.total_lines,
                last + 1,
                self.range.last
            );
        }
        let verbatim = shown.iter().filter(|piece| piece.cut.is_none());
        reader.memory.record_shown(
            reader.request,
            self.document.location.as_ref(),
            &lines,
            self.total_lines,
            verbatim.map(|piece| piece.first..=piece.last).collect(),
        );
        self.header(last, is_folded) + &body
    }

    /// Says where a fold may lack signatures.
    fn unparsed_notice(&self, reader: &Reader) -> Option<String> {
        let outline = reader.request.outline_of(&self.document).ok()?;
        let is_hidden = |it: &&std::ops::RangeInclusive<usize>| {
            (it.start() < it.end() || outline.enclosing(*it.start()).is_none())
                && *it.start() <= self.range.last
                && self.range.first <= *it.end()
        };
        let ranges = outline.unparsed().iter().filter(is_hidden);
        let ranges = workspace::text::abridged_list(
            ranges.map(|it| format!("{}-{}", it.start(), it.end())),
            3,
        );
        (!ranges.is_empty())
            .then(|| format!("[lines {ranges} could not be parsed, and may hold more symbols]\n"))
    }

    fn header(&self, last: usize, is_folded: bool) -> String {
        let mut header = format!(
            "==> {}:{}-{last}{}",
            self.document.name, self.range.first, self.title
        );
        if self.title.is_empty() && (self.range.first, last) != (1, self.total_lines) {
            header += &format!(" of {}", self.total_lines);
        }
        match self.document.encoding {
            Encoding::Utf8 | Encoding::Utf8Bom => {}
            Encoding::Windows1252 => header += " (not UTF-8; shown as Windows-1252)",
            other => header += &format!(" ({})", other.name()),
        }
        if is_folded {
            header += " folded; read a #symbol or a … range to open it";
        }
        header + "\n"
    }

    /// Shows part of a first line that is longer than the budget, from `skip` bytes in.
    fn window(&self, line: &str, skip: usize, budget: usize) -> String {
        let (name, number) = (&self.document.name, self.range.first);
        let start = line.floor_char_boundary(skip);
        let end = line.floor_char_boundary(start + budget);
        let mut notice = format!("[bytes {start}-{end} of {} in this line", line.len());
        if end < line.len() {
            notice += &format!(
                "; read {name}:{number}-{} with skip={end}, or grep it",
                self.range.last
            );
        } else if number < self.range.last {
            notice += &format!("; read {name}:{}-{}", number + 1, self.range.last);
        }
        format!(
            "{}{}\n{notice}]",
            self.header(number, false),
            &line[start..end]
        )
    }
}

/// Whether folding a symbol leaves more than its own signature.
pub(super) fn has_members(outline: &Outline, symbol: &Symbol) -> bool {
    let is_member =
        |it: &Symbol| it.kind != syntax::Kind::Variant && outline.parent(it) == Some(symbol);
    !symbol.kind.is_callable() && outline.symbols().iter().any(is_member)
}
