//! Splits C or C++ into tokens. Any text is accepted, and no token splits a character.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// A string or character literal.
    Literal,
    /// A single byte of any other kind.
    Punctuation,
    Comment,
    /// A whole preprocessor line, with its continuations.
    Directive,
}

/// A token's offsets take 32 bits, because a table of data has millions of tokens.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub class: Class,
    start: u32,
    end: u32,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub struct Lexer<'text> {
    bytes: &'text [u8],
    at: usize,
    at_line_start: bool,
}

impl<'text> Lexer<'text> {
    pub fn new(text: &'text str) -> Self {
        Self {
            bytes: text.as_bytes(),
            at: text.len() - text.trim_start_matches('\u{feff}').len(),
            at_line_start: true,
        }
    }

    /// Returns the tokens of a directive, after its `#`.
    pub fn inside(text: &'text str, directive: Token) -> Self {
        let range = directive.range();
        Self {
            bytes: &text.as_bytes()[..range.end],
            at: range.start + 1,
            at_line_start: false,
        }
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, keep_going: impl Fn(u8) -> bool) {
        let rest = self.bytes[self.at..].iter();
        self.at += rest.take_while(|&&byte| keep_going(byte)).count();
    }

    fn skip_past(&mut self, needle: &[u8]) {
        let found = memchr::memmem::find(&self.bytes[self.at..], needle);
        self.at = found.map_or(self.bytes.len(), |offset| self.at + offset + needle.len());
    }

    /// Skips a backslash and what it escapes, which may be a CRLF.
    fn skip_escape(&mut self) {
        let is_crlf = self.peek(1) == b'\r' && self.peek(2) == b'\n';
        self.at = (self.at + if is_crlf { 3 } else { 2 }).min(self.bytes.len());
    }

    fn skip_comment(&mut self) {
        let is_block = self.peek(1) == b'*';
        self.at += 2;
        match is_block {
            true => self.skip_past(b"*/"),
            false => self.skip_while(|byte| byte != b'\n'),
        }
    }

    /// An unclosed quote ends with its line, since it may be an apostrophe in `#error`.
    fn skip_quoted(&mut self) {
        let quote = self.peek(0);
        self.at += 1;
        while let Some(&byte) = self.bytes.get(self.at) {
            match byte {
                b'\n' => return,
                b'\\' => self.skip_escape(),
                _ => self.at += 1,
            }
            if byte == quote {
                return;
            }
        }
    }

    fn skip_raw_string(&mut self) {
        let delimiter_start = self.at + 1;
        self.skip_while(|byte| byte != b'(' && byte != b'\n');
        let closing = [b")", &self.bytes[delimiter_start..self.at], b"\""].concat();
        self.skip_past(&closing);
    }

    fn skip_number(&mut self) {
        while is_word_byte(self.peek(0)) || self.peek(0) == b'\'' && is_word_byte(self.peek(1)) {
            self.at += 1;
        }
    }

    fn skip_directive(&mut self) {
        loop {
            self.skip_while(|byte| !matches!(byte, b'\n' | b'\\' | b'/' | b'"' | b'\''));
            match (self.peek(0), self.peek(1)) {
                (b'\\', _) => self.skip_escape(),
                (b'/', b'*' | b'/') => self.skip_comment(),
                (b'/', _) => self.at += 1,
                (b'"' | b'\'', _) => self.skip_quoted(),
                _ => return,
            }
        }
    }

    fn skip_token(&mut self) -> Class {
        let start = self.at;
        match (self.peek(0), self.peek(1)) {
            (b'/', b'*' | b'/') => {
                self.skip_comment();
                Class::Comment
            }
            (b'#', _) if self.at_line_start => {
                self.skip_directive();
                Class::Directive
            }
            (b'"' | b'\'', _) => {
                self.skip_quoted();
                Class::Literal
            }
            (b'0'..=b'9', _) => {
                self.skip_number();
                Class::Number
            }
            (byte, _) if is_word_byte(byte) => {
                self.skip_while(is_word_byte);
                let word = &self.bytes[start..self.at];
                if self.peek(0) == b'"' && matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
                    self.skip_raw_string();
                    return Class::Literal;
                }
                Class::Word
            }
            _ => {
                self.at += 1;
                Class::Punctuation
            }
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            match *self.bytes.get(self.at)? {
                b'\\' if matches!(self.peek(1), b'\r' | b'\n') => self.skip_escape(),
                byte if byte.is_ascii_whitespace() => {
                    self.at_line_start |= byte == b'\n';
                    self.at += 1;
                }
                _ => break,
            }
        }
        let start = self.at as u32;
        let class = self.skip_token();
        self.at_line_start &= class == Class::Comment;
        let end = self.at as u32;
        Some(Token { class, start, end })
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
