//! Finds the mistakes that need no grammar, such as an unclosed bracket or string.
//!
//! A grammar lags behind its language, but the rules for brackets, strings and comments hardly
//! ever change. So what is found here is a mistake in any version of the language.

mod brackets;
mod lexer;
mod lexicon;
mod mistake;
mod scanner;

pub(crate) use self::brackets::{BLOCK_END, BLOCK_START, unpaired};
pub(crate) use self::lexer::{
    Heredoc, Lexer, Quoted, ReadLiteral, is_word_byte, partner, trailing_word, trim_blanks, words,
};
pub(crate) use self::lexicon::{Interpolation, Lexicon, Quote, Special};
pub(crate) use self::mistake::Mistake;

pub(crate) struct Scan {
    /// The text, with spaces in place of comments and of the text of strings. Offsets are kept.
    pub code: Vec<u8>,
    /// The brackets, strings and comments that do not pair up.
    pub unpaired: Vec<Mistake>,
    /// The statements that are laid out wrongly, in a language where that matters.
    pub misplaced: Vec<Mistake>,
    /// This is false if the text may have been misread, so that no mistake in it is certain.
    pub is_sure: bool,
}

/// A language's rules for brackets, strings and comments.
pub(crate) trait LexicalRules: Sync {
    fn scan(&self, text: &str) -> Scan;

    /// Scans a text that the grammar accepts, for the mistakes that grammars are lax about.
    fn scan_accepted(&self, text: &str) -> Option<Scan>;
}

/// The rules of a language that a [`Lexer`] reads.
pub(crate) struct Dialect {
    pub read_literal: ReadLiteral,
    /// This is set if keywords start and end blocks. It gets the code and a copy of it, and puts
    /// [`BLOCK_START`] or [`BLOCK_END`] in the copy at the first byte of each such keyword.
    pub mark_blocks: Option<MarkBlocks>,
}

type MarkBlocks = fn(&[u8], &mut [u8]);

pub(crate) fn scan(lexicon: &Lexicon, text: &str) -> Scan {
    let (mut code, unterminated) = scanner::blank_non_code(lexicon, text);
    let unpaired = match unterminated {
        Some(strings) if strings.is_empty() => brackets::unpaired(&code, &code),
        // After an unterminated string, nobody can tell which brackets are code.
        strings => strings.unwrap_or_default(),
    };
    let layout = lexicon.layout.filter(|_| unpaired.is_empty());
    Scan {
        misplaced: layout.map_or_else(Vec::new, |check| check(&mut code)),
        code,
        unpaired,
        is_sure: true,
    }
}

impl LexicalRules for Lexicon {
    fn scan(&self, text: &str) -> Scan {
        scan(self, text)
    }

    /// Grammars are lax about indentation. Brackets and strings count only if they object too.
    fn scan_accepted(&self, text: &str) -> Option<Scan> {
        self.layout.map(|_| Scan {
            unpaired: Vec::new(),
            ..scan(self, text)
        })
    }
}

impl LexicalRules for Dialect {
    fn scan(&self, text: &str) -> Scan {
        let lexer = Lexer::run(text, self.read_literal);
        let unpaired = match self.mark_blocks {
            _ if !lexer.unterminated.is_empty() => lexer.unterminated,
            Some(mark) => {
                let mut marked = lexer.code.clone();
                mark(&lexer.code, &mut marked);
                brackets::unpaired(&marked, &lexer.code)
            }
            None => brackets::unpaired(&lexer.code, &lexer.code),
        };
        Scan {
            code: lexer.code,
            unpaired,
            misplaced: Vec::new(),
            is_sure: lexer.is_sure,
        }
    }

    /// Grammars take a stray `end` or `fi` for a name.
    fn scan_accepted(&self, text: &str) -> Option<Scan> {
        let scan = self.mark_blocks.map(|_| self.scan(text))?;
        scan.is_sure.then_some(Scan {
            is_sure: false,
            ..scan
        })
    }
}
