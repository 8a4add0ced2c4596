//! Compiles a query's pattern as `rg --crlf` does, and finds its matching lines in some bytes.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use memchr::memmem::Finder;
use regex_syntax::ast::ErrorKind::NestLimitExceeded;
use regex_syntax::hir::Hir;
use secrets::{MARKER_START, Masker};
use vfs::{Location, text};

use crate::error::{Error, MAX_PATTERN_BYTES, Result};
use crate::page::{Line, Page};
use crate::plan::Plan;

const MAX_DFA_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The pattern is in ripgrep's syntax.
    pub pattern: String,
    pub fixed: bool,
    pub ignore_case: bool,
    pub word: bool,
    pub multiline: bool,
    pub path: Option<Location>,
    pub globs: Vec<String>,
    /// The result cache is neither read nor filled.
    pub bypass_cache: bool,
}

#[derive(Clone)]
enum Engine {
    /// A plain text within one line needs no regex, whose compilation would take longer than many
    /// a search.
    Text(Box<Finder<'static>>),
    Regex(RegexMatcher),
}

impl Engine {
    fn new(query: &Query) -> Result<Self> {
        let text = &query.pattern;
        let has_flags = query.ignore_case || query.word;
        if is_literal(query) && !has_flags && !text.is_empty() && !text.contains(['\r', '\n']) {
            return Ok(Self::Text(Box::new(Finder::new(text).into_owned())));
        }
        let mut builder = RegexMatcherBuilder::new();
        builder
            .multi_line(true)
            .crlf(true)
            .dfa_size_limit(MAX_DFA_BYTES)
            .fixed_strings(query.fixed)
            .case_insensitive(query.ignore_case)
            .word(query.word);
        if query.multiline {
            builder.line_terminator(None);
        }
        let matcher = builder.build(text).map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => Error::NeedsMultiline,
            // The pattern has parsed, so only its size is left to fail.
            _ => Error::PatternTooComplex,
        })?;
        Ok(Self::Regex(matcher))
    }

    fn find_at(&self, bytes: &[u8], start: usize) -> Option<Range<usize>> {
        match self {
            Self::Text(finder) => {
                let found = start + finder.find(bytes.get(start..)?)?;
                Some(found..found + finder.needle().len())
            }
            Self::Regex(matcher) => {
                let found = matcher.find_at(bytes, start).ok()??;
                Some(found.start()..found.end())
            }
        }
    }
}

pub struct Pattern {
    engine: Engine,
    pub(crate) plan: Plan,
    pub(crate) multiline: bool,
    pub(crate) is_ascii: bool,
    /// No match has more bytes than this.
    pub(crate) longest_match: Option<usize>,
    /// Files are searched as this masks them, so that no hit depends on a secret.
    pub(crate) masker: Masker,
    /// Whether the pattern names a marker, which no file holds until it is masked.
    pub(crate) seeks_marker: bool,
}

impl Pattern {
    pub fn new(query: &Query) -> Result<Self> {
        if query.pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::PatternTooLong(query.pattern.len()));
        }
        let hir = parse(query)?;
        let engine = Engine::new(query)?;
        let plan = Plan::of(&hir);
        let is_ascii = query.pattern.is_ascii() && !plan.needs_non_ascii();
        Ok(Self {
            engine,
            plan,
            multiline: query.multiline,
            is_ascii,
            longest_match: hir.properties().maximum_len(),
            masker: Masker::default(),
            seeks_marker: false,
        })
    }

    /// Compiles a pattern for files that have not been masked yet.
    pub(crate) fn masking(query: &Query, masker: &Masker) -> Result<Self> {
        let mut pattern = Self::new(query)?;
        pattern.masker = masker.clone();
        if !masker.is_empty() && query.pattern.contains(&MARKER_START[1..]) {
            (pattern.seeks_marker, pattern.plan) = (true, Plan::Anything);
        }
        Ok(pattern)
    }

    /// Returns `limit` matching lines of a whole file's bytes, after the first `skip`. Only lines
    /// whose numbers are `in_scope` count.
    pub fn lines_in(
        &self,
        bytes: &[u8],
        skip: usize,
        limit: usize,
        in_scope: impl Fn(u64) -> bool,
    ) -> Vec<Line> {
        let mut page = Page::uncut(skip, limit);
        self.visit(
            &mut self.scanner(),
            &searchable(bytes),
            1,
            |number, line| !in_scope(number) || page.offer(|| self.decode_line(number, line)),
        );
        page.lines
    }

    /// Counts the lines from which [`Pattern::lines_in`] selects.
    pub fn count_in(&self, bytes: &[u8], in_scope: impl Fn(u64) -> bool) -> usize {
        let mut count = 0;
        self.visit(&mut self.scanner(), &searchable(bytes), 1, |number, _| {
            count += usize::from(in_scope(number));
            true
        });
        count
    }

    /// Offers `page` the matching lines in `bytes`, which start at line `first_line`.
    pub(crate) fn collect(
        &self,
        scanner: &mut Scanner,
        bytes: &[u8],
        first_line: u64,
        page: &mut Page,
    ) {
        self.visit(scanner, bytes, first_line, |number, line| {
            page.offer(|| self.decode_line(number, line))
        });
    }

    /// Calls `on_line` with each masked line that matches, and its number, until it returns false.
    fn visit(
        &self,
        scanner: &mut Scanner,
        bytes: &[u8],
        first_line: u64,
        mut on_line: impl FnMut(u64, &[u8]) -> bool,
    ) {
        let bytes = &self.masker.bytes(bytes)[..];
        let (mut number, mut counted) = (first_line, 0);
        scanner.search(bytes, |line| {
            number += memchr::memchr_iter(b'\n', &bytes[counted..line.start]).count() as u64;
            counted = line.start;
            on_line(number, without_line_end(&bytes[line]))
        });
    }

    /// Finds the first match at or after `start`. What lies before `start` is its context.
    pub(crate) fn find_at(&self, bytes: &[u8], start: usize) -> Option<Range<usize>> {
        self.engine.find_at(bytes, start)
    }

    fn decode_line(&self, number: u64, line: &[u8]) -> Line {
        // The line is copied first, since mapped bytes may change between validation and use.
        let line = line.to_vec();
        let start = self.find_at(&line, 0).map_or(0, |first| first.start);
        let (text, column) = match String::from_utf8(line) {
            Ok(text) => (text, start),
            Err(error) => (
                text::from_windows_1252(error.as_bytes()),
                text::from_windows_1252(&error.as_bytes()[..start]).len(),
            ),
        };
        Line {
            number,
            column: text.floor_char_boundary(column),
            text,
        }
    }

    pub(crate) fn scanner(&self) -> Scanner<'_> {
        Scanner {
            engine: Cow::Borrowed(&self.engine),
            multiline: self.multiline,
            searcher: None,
        }
    }
}

pub(crate) fn without_line_end(line: &[u8]) -> &[u8] {
    let cut = line.strip_suffix(b"\n");
    cut.map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

fn is_literal(query: &Query) -> bool {
    query.fixed || !query.pattern.contains(regex_syntax::is_meta_character)
}

/// Returns the matcher's syntax tree. It lacks the word boundaries and the ban on line ends, which
/// only narrow the matches.
fn parse(query: &Query) -> Result<Hir> {
    if is_literal(query) && !query.ignore_case {
        return Ok(Hir::literal(query.pattern.as_bytes()));
    }
    let source = if query.fixed {
        regex_syntax::escape(&query.pattern)
    } else {
        query.pattern.clone()
    };
    let mut parser = regex_syntax::ParserBuilder::new();
    parser
        .utf8(false)
        .multi_line(true)
        .crlf(true)
        .case_insensitive(query.ignore_case);
    parser.build().parse(&source).map_err(|error| {
        let (reason, span) = match &error {
            regex_syntax::Error::Parse(error) if matches!(error.kind(), NestLimitExceeded(_)) => {
                return Error::PatternTooComplex;
            }
            regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span()),
            regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span()),
            _ => return Error::BadPattern(error.to_string()),
        };
        Error::BadPattern(format!(
            "{reason}, at character {}. Escape it, or set fixed to take it literally",
            span.start.column
        ))
    })
}

/// Returns what ripgrep searches: the bytes after a BOM, transcoded if the BOM is UTF-16's.
pub(crate) fn searchable(bytes: &[u8]) -> Cow<'_, [u8]> {
    if text::is_utf16(bytes) {
        return Cow::Owned(text::decode(bytes).text.into_owned().into_bytes());
    }
    Cow::Borrowed(bytes.strip_prefix(text::UTF8_BOM).unwrap_or(bytes))
}

/// Holds the state that one thread needs to search.
pub(crate) struct Scanner<'a> {
    engine: Cow<'a, Engine>,
    multiline: bool,
    searcher: Option<Searcher>,
}

impl Scanner<'_> {
    /// Clones the matcher, whose scratch space is quick only for the first thread that uses it.
    pub(crate) fn use_own_scratch(&mut self) {
        self.engine.to_mut();
    }

    /// Returns where the first match in a line starts, or 0 if the match spans lines.
    pub(crate) fn column(&self, line: &[u8]) -> usize {
        self.engine.find_at(line, 0).map_or(0, |first| first.start)
    }

    /// Calls `on_line` with the range of each matching line and its line end, until it returns
    /// false. `bytes` must be whole lines.
    pub(crate) fn search(&mut self, bytes: &[u8], mut on_line: impl FnMut(Range<usize>) -> bool) {
        let matcher = match &*self.engine {
            Engine::Regex(matcher) => matcher,
            Engine::Text(finder) => {
                let mut from = 0;
                while let Some(found) = finder.find(&bytes[from..]) {
                    let newline = memchr::memrchr(b'\n', &bytes[from..from + found]);
                    let start = newline.map_or(from, |at| from + at + 1);
                    from = line_end_after(bytes, from + found);
                    if !on_line(start..from) {
                        break;
                    }
                }
                return;
            }
        };
        let searcher = self.searcher.get_or_insert_with(|| {
            SearcherBuilder::new()
                .line_terminator(LineTerminator::crlf())
                .multi_line(self.multiline)
                .line_number(false)
                .bom_sniffing(false)
                // A slice is searched in place, so the buffer for readers can be left out.
                .heap_limit(Some(1))
                .build()
        });
        let on_match = OnMatch(|found: &SinkMatch| {
            let mut end = found.absolute_byte_offset() as usize;
            found.lines().all(|line| {
                end += line.len();
                on_line(end - line.len()..end)
            })
        });
        // A search of a slice cannot fail.
        searcher.search_slice(matcher, bytes, on_match).ok();
    }
}

/// Returns the end of the line that holds the byte at `offset`.
pub(crate) fn line_end_after(bytes: &[u8], offset: usize) -> usize {
    bytes
        .get(offset..)
        .and_then(|rest| memchr::memchr(b'\n', rest))
        .map_or(bytes.len(), |newline| offset + newline + 1)
}

struct OnMatch<F>(F);

impl<F: FnMut(&SinkMatch) -> bool> Sink for OnMatch<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        Ok(self.0(found))
    }
}
