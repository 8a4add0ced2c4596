//! Parses C and C++, which a grammar alone reads badly and slowly.
//!
//! Unexpanded macros and `#ifdef` derail a grammar, and most of a file is function bodies and
//! tables that define nothing. So a lexer goes first. It finds macros, and in C also functions,
//! and hands the grammar a skeleton that holds only the declarations.

use std::ops::Range;

use super::excerpts::{self, Excerpts};
use super::lexer::{Class, Lexer};
use super::tokens::Tokens;
use super::{branches, cpp, directives, gaps, statements};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::lexical::{Lexicon, Quote, Special};
use crate::lines::Lines;
use crate::parser::{ErrorKind, LimitExceeded, Parsed, Parser, SyntaxError};
use crate::symbol::{RawOutline, RawSymbol};
use crate::usage::Usage;

/// The largest text that the lexer is given.
const MAX_SOURCE_BYTES: usize = 32 << 20;

static C: Grammar = Grammar {
    language: || tree_sitter_c::LANGUAGE.into(),
    symbols: query!("c/symbols"),
    imports: query!(),
    usages: query!("c/usages"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &[],
    lexicon: &Lexicon {
        line_comment: "//",
        quotes: &[Quote::line("\"")],
        special: &[
            Special::Characters,
            Special::DigitSeparators,
            Special::DelimitedRawStrings,
        ],
        layout: None,
    },
    semicolons: Semicolons::RequiredOutsideMacros,
    gaps: Gaps::new(&[gaps::SHARED, gaps::C, gaps::MACROS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

static CPP: Grammar = Grammar {
    language: || tree_sitter_cpp::LANGUAGE.into(),
    symbols: query!("c/symbols", "cpp/symbols"),
    imports: query!(),
    usages: query!("c/usages", "cpp/usages"),
    wrappers: &["template_declaration"],
    gaps: Gaps::new(&[gaps::SHARED, gaps::CPP, gaps::MACROS]),
    ..C
};

#[derive(PartialEq, Eq)]
pub enum Dialect {
    C,
    Cpp,
    /// The text is read as C++ if it contains something that only C++ has.
    Detected,
}

impl Dialect {
    fn is_cpp(&self, tokens: &Tokens) -> bool {
        *self == Self::Cpp || *self == Self::Detected && cpp::is_detected(tokens)
    }

    /// Adds what the tokens define to the `symbols` of the preprocessor.
    fn outline(&self, tokens: &Tokens, mut symbols: Vec<RawSymbol>) -> Parsed<RawOutline> {
        let (grammar, skeleton) = match self.is_cpp(tokens) {
            true => (&CPP, cpp::skeleton(tokens, &mut symbols)),
            false => (&C, statements::skeleton(tokens, &mut symbols)),
        };
        if skeleton.text.is_empty() {
            return Ok(RawOutline::new(symbols, Vec::new()));
        }
        let found = grammar.symbols(&skeleton.text)?;
        for mut symbol in found.symbols {
            symbol.relocate(|offset| skeleton.original_offset(offset));
            symbols.push(symbol);
        }
        let original = |bytes: Range<usize>| {
            skeleton.original_offset(bytes.start)..skeleton.original_offset(bytes.end - 1) + 1
        };
        let unparsed = found
            .unparsed
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(original)
            .collect();
        Ok(RawOutline::new(symbols, unparsed))
    }
}

impl Parser for Dialect {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let (tokens, macros) = directives::preprocess(text, lexer(text)?);
        self.outline(&tokens, macros)
    }

    fn symbols_around(&self, text: &str, lines: &[usize]) -> Option<RawOutline> {
        if *self == Self::Cpp || *self == Self::Detected && excerpts::may_be_cpp(text) {
            return None;
        }
        let excerpts = Excerpts::around(text, lines)?;
        let (tokens, macros) = directives::preprocess(&excerpts.text, lexer(&excerpts.text).ok()?);
        if self.is_cpp(&tokens) || !excerpts.are_balanced(&tokens) {
            return None;
        }
        let mut symbols = self.outline(&tokens, macros).ok()?.symbols;
        for symbol in &mut symbols {
            symbol.relocate(|offset| excerpts.original_offset(offset));
        }
        Some(RawOutline::new(symbols, Vec::new()))
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let (tokens, last) = (lexer(text)?, directives::last_possible_include(text));
        let lines = Lines::new(text);
        let import = |directive| {
            let path = directives::included(text, directive)?;
            let line = lines.line_at(path.start);
            Some(Import::new(Role::Import, &text[path], line))
        };
        let head = tokens.take_while(|it| it.range().start < last);
        let directives = head.filter(|token| token.class == Class::Directive);
        Ok(directives.filter_map(import).collect())
    }

    fn has_cheap_imports(&self) -> bool {
        true
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        let mut ranges = Vec::new();
        for token in lexer(text)? {
            match token.class {
                Class::Comment | Class::Literal => ranges.push(token.range()),
                Class::Directive => ranges.extend(directives::non_code(text, token)),
                _ => {}
            }
        }
        Ok(ranges)
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        let (tokens, _) = directives::preprocess(text, lexer(text)?);
        let is_cpp = self.is_cpp(&tokens);
        let grammar = if is_cpp { &CPP } else { &C };
        let branches = branches::Branches::of(text, is_cpp);
        let mut errors = Vec::new();
        for variant in branches.variants() {
            errors.extend(grammar.syntax_errors(&variant)?);
        }
        if branches.may_hide_brackets() {
            errors
                .iter_mut()
                .for_each(|it| it.kind = ErrorKind::Possible);
        }
        Ok(errors)
    }

    fn usages(&self, text: &str, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        let (tokens, _) = directives::preprocess(text, lexer(text)?);
        let grammar = if self.is_cpp(&tokens) { &CPP } else { &C };
        grammar.usages(text, offsets)
    }

    fn compile_queries(&self) {
        (if *self == Self::Cpp { &CPP } else { &C }).compile_queries();
    }

    /// The queries of C++ include those of C.
    fn fingerprint(&self) -> u64 {
        CPP.fingerprint()
    }
}

fn lexer(text: &str) -> Parsed<Lexer<'_>> {
    let is_small = text.len() <= MAX_SOURCE_BYTES;
    is_small
        .then(|| Lexer::new(text))
        .ok_or(LimitExceeded::Size)
}
