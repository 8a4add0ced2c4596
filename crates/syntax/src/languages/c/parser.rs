//! Parses C and C++, which a grammar alone reads badly and slowly.
//!
//! Unexpanded macros and `#ifdef` derail a grammar, and most of a file is function bodies and
//! tables that define nothing. So a lexer goes first. It finds macros, and in C also functions,
//! and hands the grammar a skeleton that holds only the declarations.

use std::ops::Range;

use super::lexer::{Class, Lexer};
use super::tokens::Tokens;
use super::{cpp, directives, statements};
use crate::grammar::{Grammar, plain_import, query};
use crate::import::{Import, Role};
use crate::lines::Lines;
use crate::parser::{LimitExceeded, Parsed, Parser, SyntaxError};
use crate::symbol::RawSymbol;

/// The largest text that the lexer is given.
const MAX_SOURCE_BYTES: usize = 32 << 20;

static C: Grammar = Grammar {
    language: || tree_sitter_c::LANGUAGE.into(),
    symbols: query!("c/symbols"),
    imports: query!(),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &[],
};

static CPP: Grammar = Grammar {
    language: || tree_sitter_cpp::LANGUAGE.into(),
    symbols: query!("c/symbols", "cpp/symbols"),
    imports: query!(),
    wrappers: &["template_declaration"],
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
}

impl Parser for Dialect {
    fn symbols(&self, text: &str) -> Parsed<Vec<RawSymbol>> {
        let (tokens, mut symbols) = directives::preprocess(text, lexer(text)?);
        let (grammar, skeleton) = match self.is_cpp(&tokens) {
            true => (&CPP, cpp::skeleton(&tokens)),
            false => (&C, statements::skeleton(&tokens, &mut symbols)),
        };
        for mut symbol in grammar.symbols(&skeleton.text)? {
            symbol.relocate(|offset| skeleton.original_offset(offset));
            symbols.push(symbol);
        }
        Ok(symbols)
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let (tokens, lines) = (lexer(text)?, Lines::new(text));
        let import = |directive| {
            let path = directives::included(text, directive)?;
            let line = lines.line_at(path.start);
            Some(Import::new(Role::Import, &text[path], line))
        };
        let directives = tokens.filter(|token| token.class == Class::Directive);
        Ok(directives.filter_map(import).collect())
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
        let grammar = if self.is_cpp(&tokens) { &CPP } else { &C };
        grammar.syntax_errors(text)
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
