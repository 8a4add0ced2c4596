//! The interface of a language's parser, and the limits within which it works.

use std::ops::Range;
use std::time::Duration;

use crate::import::Import;
use crate::symbol::RawSymbol;

/// The largest text that a grammar is given. A syntax tree is some thirty times its text.
pub const MAX_PARSE_BYTES: usize = 4 << 20;
/// The deadline counts processor time, so that a busy machine does not fail a sound file.
pub const PARSE_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum LimitExceeded {
    Size,
    Time,
}

pub(crate) type Parsed<T> = Result<T, LimitExceeded>;

/// A place that the grammar could not parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    pub end_line: usize,
    /// A description such as ``missing `)` `` or ``cannot parse `fn (` ``.
    pub message: String,
}

/// Reads one text. A text with syntax errors gives whatever can be found in it.
///
/// Most languages use a [`Grammar`](crate::grammar::Grammar) with its queries. Documents need
/// only an [`OutlineFunction`].
pub(crate) trait Parser: Sync {
    fn symbols(&self, text: &str) -> Parsed<Vec<RawSymbol>>;
    fn imports(&self, text: &str) -> Parsed<Vec<Import>>;
    /// Returns the bytes of comments and of the text of strings, in order.
    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>>;
    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>>;
    /// Returns a hash of the parser's queries, so that editing one invalidates cached results.
    fn fingerprint(&self) -> u64;
}

/// A parser that finds symbols with a plain function, and finds nothing else.
pub(crate) struct OutlineFunction(pub fn(&str) -> Vec<RawSymbol>);

impl Parser for OutlineFunction {
    fn symbols(&self, text: &str) -> Parsed<Vec<RawSymbol>> {
        Ok(self.0(text))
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
}
