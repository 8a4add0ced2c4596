//! Finds the mistakes that need no grammar, such as an unclosed bracket or string.
//!
//! A grammar lags behind its language, but the rules for brackets, strings and comments hardly
//! ever change. So what is found here is a mistake in any version of the language.

mod brackets;
mod lexicon;
mod mistake;
mod scanner;

pub(crate) use self::lexicon::{Interpolation, Lexicon, Quote, Special};
pub(crate) use self::mistake::Mistake;

pub(crate) struct Scan {
    /// The text, with spaces in place of comments and of the text of strings. Offsets are kept.
    pub code: Vec<u8>,
    /// The brackets, strings and comments that do not pair up.
    pub unpaired: Vec<Mistake>,
    /// The statements that are laid out wrongly, in a language where that matters.
    pub misplaced: Vec<Mistake>,
}

pub(crate) fn scan(lexicon: &Lexicon, text: &str) -> Scan {
    let (mut code, unterminated) = scanner::blank_non_code(lexicon, text);
    let unpaired = match unterminated {
        Some(strings) if strings.is_empty() => brackets::unpaired(&code),
        // After an unterminated string, nobody can tell which brackets are code.
        strings => strings.unwrap_or_default(),
    };
    let layout = lexicon.layout.filter(|_| unpaired.is_empty());
    Scan {
        misplaced: layout.map_or_else(Vec::new, |check| check(&mut code)),
        code,
        unpaired,
    }
}
