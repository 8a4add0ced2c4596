//! A pattern compiled as `rg --crlf` compiles it, and its matching lines in some bytes.

use std::borrow::Cow;
use std::io;

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use regex_syntax::hir::Hir;
use vfs::text;

use crate::plan::Plan;
use crate::{Error, Query, Result};

pub const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_DFA_BYTES: usize = 32 << 20;

pub struct Pattern {
    matcher: RegexMatcher,
    pub(crate) plan: Plan,
    pub(crate) multiline: bool,
    pub(crate) is_ascii: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: u64,
    /// Decoded, without its line end.
    pub text: String,
    /// The byte offset in `text` of the first match.
    pub column: usize,
}

impl Pattern {
    pub fn new(query: &Query) -> Result<Self> {
        if query.pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::PatternTooLong(query.pattern.len()));
        }
        let hir = parse(query)?;
        let mut builder = RegexMatcherBuilder::new();
        builder
            .multi_line(true)
            .crlf(true)
            .dfa_size_limit(MAX_DFA_BYTES);
        builder
            .fixed_strings(query.fixed)
            .case_insensitive(query.ignore_case)
            .word(query.word);
        if query.multiline {
            builder.line_terminator(None);
        }
        let matcher = builder
            .build(&query.pattern)
            .map_err(|error| match error.kind() {
                ErrorKind::NotAllowed(_) => Error::NeedsMultiline,
                _ => Error::BadPattern(error.to_string()),
            })?;
        let plan = Plan::of(&hir);
        let is_ascii = query.pattern.is_ascii() && !plan.needs_non_ascii();
        Ok(Self {
            matcher,
            plan,
            multiline: query.multiline,
            is_ascii,
        })
    }

    /// The first `limit` matching lines in a whole file's bytes.
    pub fn lines_in(&self, bytes: &[u8], limit: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        self.numbering_scanner()
            .collect(&searchable(bytes), 1, limit, &mut lines);
        lines
    }

    pub(crate) fn counting_scanner(&self) -> Scanner<'_> {
        self.scanner(false)
    }

    pub(crate) fn numbering_scanner(&self) -> Scanner<'_> {
        self.scanner(true)
    }

    fn scanner(&self, line_number: bool) -> Scanner<'_> {
        let mut builder = SearcherBuilder::new();
        builder
            .line_terminator(LineTerminator::crlf())
            .multi_line(self.multiline)
            .line_number(line_number)
            .bom_sniffing(false);
        Scanner {
            matcher: Cow::Borrowed(&self.matcher),
            searcher: builder.build(),
        }
    }
}

/// The same tree that the matcher is built from, less the word boundaries and the ban on line ends: both only narrow it.
fn parse(query: &Query) -> Result<Hir> {
    let is_literal = query.fixed || !query.pattern.contains(regex_syntax::is_meta_character);
    if is_literal && !query.ignore_case {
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

/// What ripgrep searches: the bytes after a BOM, transcoded if that BOM is UTF-16's.
pub(crate) fn searchable(bytes: &[u8]) -> Cow<'_, [u8]> {
    if text::is_utf16(bytes) {
        return Cow::Owned(text::decode(bytes).text.into_owned().into_bytes());
    }
    Cow::Borrowed(bytes.strip_prefix(text::UTF8_BOM).unwrap_or(bytes))
}

/// One thread's means of searching.
pub(crate) struct Scanner<'a> {
    matcher: Cow<'a, RegexMatcher>,
    searcher: Searcher,
}

impl Scanner<'_> {
    /// A matcher's scratch space is quick only for the first thread that uses it.
    pub(crate) fn with_own_scratch(mut self) -> Self {
        self.matcher.to_mut();
        self
    }

    /// `bytes` are whole lines.
    pub(crate) fn count(&mut self, bytes: &[u8]) -> u64 {
        let mut count = 0;
        let spans_lines = self.searcher.multi_line();
        self.searcher
            .search_slice(
                &*self.matcher,
                bytes,
                OnMatch(|found: &SinkMatch| {
                    count += if spans_lines {
                        found.lines().count() as u64
                    } else {
                        1
                    };
                    true
                }),
            )
            .ok();
        count
    }

    /// Adds matching lines until `lines` holds `limit`.
    pub(crate) fn collect(
        &mut self,
        bytes: &[u8],
        first_line: u64,
        limit: usize,
        lines: &mut Vec<Line>,
    ) {
        let matcher = &*self.matcher;
        let on_match = |found: &SinkMatch| {
            let numbers = first_line + found.line_number().unwrap_or(1) - 1..;
            for (number, line) in numbers.zip(found.lines()).take(limit - lines.len()) {
                // Copied first: mapped bytes may change between validation and use.
                let line = line
                    .strip_suffix(b"\n")
                    .map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
                    .to_vec();
                let start = matcher
                    .find(&line)
                    .ok()
                    .flatten()
                    .map_or(0, |first| first.start());
                let (text, column) = match String::from_utf8(line) {
                    Ok(text) => (text, start),
                    Err(error) => (
                        text::from_windows_1252(error.as_bytes()),
                        text::from_windows_1252(&error.as_bytes()[..start]).len(),
                    ),
                };
                lines.push(Line {
                    number,
                    column: text.floor_char_boundary(column),
                    text,
                });
            }
            lines.len() < limit
        };
        self.searcher
            .search_slice(matcher, bytes, OnMatch(on_match))
            .ok();
    }
}

/// Never fails, and neither does searching a slice with it.
struct OnMatch<F>(F);

impl<F: FnMut(&SinkMatch) -> bool> Sink for OnMatch<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        Ok(self.0(found))
    }
}
