//! Reads C and C++, which a grammar alone reads badly and slowly.
//!
//! Unexpanded macros and `#ifdef` derail a grammar, and most of a file is function bodies and
//! tables that define nothing. So a lexer goes first. It finds macros, and in C also functions,
//! and hands the grammar a skeleton: the declarations alone.

mod cpp;
mod directives;
mod lexer;
mod plain;
mod skeleton;
mod tokens;

use std::ops::Range;

pub(crate) use self::directives::includes;
use self::lexer::{Class, Lexer};
use self::tokens::Tokens;
use crate::Error;
use crate::language::{C, CPP, Language};
use crate::outline::query;
use crate::parse::Deadline;
use crate::symbol::Found;

/// The most that the lexer is given.
const MAX_SOURCE_BYTES: usize = 32 << 20;

pub(crate) fn definitions(language: &Language, text: &str) -> Result<Vec<Found>, Error> {
    let (tokens, mut found) = tokenize(text)?;
    let dialect = dialect_of(language, &tokens);
    let skeleton = if dialect.is(&CPP) {
        cpp::skeleton(&tokens)
    } else {
        plain::skeleton(&tokens, &mut found)
    };
    for mut item in query::definitions(dialect, skeleton.text(), &Deadline::start())? {
        item.relocate(|offset| skeleton.original_offset(offset));
        found.push(item);
    }
    Ok(found)
}

/// Whether a file of this family is C or C++.
pub(crate) fn dialect(language: &Language, text: &str) -> Result<&'static Language, Error> {
    Ok(dialect_of(language, &tokenize(text)?.0))
}

/// Comments, literals and the names of included files.
pub(crate) fn prose(text: &str) -> Result<Vec<Range<usize>>, Error> {
    check_size(text)?;
    let mut ranges = Vec::new();
    for token in Lexer::new(text) {
        match token.class {
            Class::Comment | Class::Literal => ranges.push(token.range()),
            Class::Directive => ranges.extend(directives::prose(text, token)),
            _ => {}
        }
    }
    Ok(ranges)
}

fn check_size(text: &str) -> Result<(), Error> {
    if text.len() > MAX_SOURCE_BYTES {
        Err(Error::TooLarge)
    } else {
        Ok(())
    }
}

fn tokenize(text: &str) -> Result<(Tokens<'_>, Vec<Found>), Error> {
    check_size(text)?;
    let (tokens, macros) = directives::preprocess(text);
    Ok((Tokens::new(text, tokens), macros))
}

fn dialect_of(language: &Language, tokens: &Tokens) -> &'static Language {
    if language.is(&CPP) || !language.is(&C) && cpp::is_evident(tokens) {
        &CPP
    } else {
        &C
    }
}
