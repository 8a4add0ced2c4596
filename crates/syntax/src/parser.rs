//! The interface of a language's parser, and the limits within which it works.

use std::ops::Range;
use std::time::Duration;

use crate::import::Import;
use crate::lexical::Mistake;
use crate::lines::Lines;
use crate::symbol::{RawOutline, RawSymbol};
use crate::usage::Usage;

/// The largest text that a grammar is given. A syntax tree is some thirty times its text.
pub const MAX_PARSE_BYTES: usize = 4 << 20;
/// The deadline counts processor time, so that a busy machine does not fail a sound file.
pub const PARSE_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum LimitExceeded {
    Size,
    Depth,
    Time,
}

pub(crate) type Parsed<T> = Result<T, LimitExceeded>;

/// Refuses a text that is too large to parse.
pub(crate) fn within_limit(text: &str) -> Parsed<&str> {
    match text.len() > MAX_PARSE_BYTES {
        true => Err(LimitExceeded::Size),
        false => Ok(text),
    }
}

/// A place that could not be parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    /// The last line that the error affects.
    pub end_line: usize,
    /// A description such as ``missing `;` `` or ``cannot parse `fn (` ``.
    pub message: String,
    pub kind: ErrorKind,
}

impl SyntaxError {
    pub(crate) fn new(mistake: Mistake, kind: ErrorKind, lines: &Lines) -> Self {
        Self {
            line: lines.line_at(mistake.bytes.start),
            end_line: lines.line_at(mistake.bytes.end),
            message: mistake.message,
            kind,
        }
    }
}

/// The kinds are ordered by how much they explain. A line reports only its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ErrorKind {
    ConflictMarker,
    /// A bracket, string or comment lacks its other end, which also confuses the grammar after it.
    Unpaired,
    /// This is a mistake in any version of the language.
    Certain,
    /// This is a mistake, a macro, or syntax that the grammar does not know.
    Possible,
}

/// Reads one text. A text with syntax errors gives whatever can be found in it.
///
/// Most languages use a [`Grammar`](crate::grammar::Grammar) with its queries. Documents need
/// only an [`OutlineFunction`].
pub(crate) trait Parser: Sync {
    fn symbols(&self, text: &str) -> Parsed<RawOutline>;
    fn imports(&self, text: &str) -> Parsed<Vec<Import>>;
    /// Returns the bytes of comments and of the text of strings, in order.
    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>>;
    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>>;
    /// Returns a hash of the parser's queries, so that editing one invalidates cached results.
    fn fingerprint(&self) -> u64;

    /// Returns the symbols that enclose the lines which start at these offsets, and perhaps others.
    /// It is `None` unless that is quicker than finding all.
    fn symbols_around(&self, _text: &str, _lines: &[usize]) -> Option<RawOutline> {
        None
    }

    /// Works as [`Parser::non_code`] does, for a definition that is cut out of its file.
    fn non_code_in_fragment(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        self.non_code(text)
    }

    /// Returns the kinds of the syntax nodes around each of `offsets`, innermost first. It is `None`
    /// if the text has an error, or if the parser builds no tree.
    fn contexts(&self, _text: &str, _offsets: &[usize]) -> Option<Vec<Vec<u16>>> {
        None
    }

    /// Returns the usage at each of `offsets`, which are the occurrences of one name, in order.
    fn usages(&self, _text: &str, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        Ok(vec![Usage::default(); offsets.len()])
    }

    /// Does now what the first use would otherwise do.
    fn compile_queries(&self) {}

    fn reads_prose(&self) -> bool {
        false
    }

    /// Returns whether finding a text's imports takes less time than caching them would.
    fn has_cheap_imports(&self) -> bool {
        false
    }
}

/// A parser that finds symbols with a plain function, and finds nothing else.
pub(crate) struct OutlineFunction(pub fn(&str) -> Vec<RawSymbol>);

impl Parser for OutlineFunction {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        Ok(RawOutline::new(self.0(text), Vec::new()))
    }

    fn imports(&self, _: &str) -> Parsed<Vec<Import>> {
        Ok(Vec::new())
    }

    fn non_code(&self, _: &str) -> Parsed<Vec<Range<usize>>> {
        Ok(Vec::new())
    }

    fn syntax_errors(&self, _: &str) -> Parsed<Vec<SyntaxError>> {
        Ok(Vec::new())
    }

    fn fingerprint(&self) -> u64 {
        0
    }

    fn reads_prose(&self) -> bool {
        true
    }
}
