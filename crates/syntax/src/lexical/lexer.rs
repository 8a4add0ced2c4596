//! Blanks comments and strings in a language whose literals a [`Lexicon`](super::Lexicon) cannot
//! list, because they have delimiters of the writer's choice or depend on what precedes them.
//!
//! The language gives one function that recognises a literal, and reads it with the methods here.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::mistake::Mistake;

/// Strings hold code, which holds strings again. Deeper nesting than this is not followed.
const MAX_NESTING: usize = 32;

/// Reads the comment or literal at the cursor, and returns false if there is none. It is called at
/// the start of each word, and at each other byte of code.
pub(crate) type ReadLiteral = fn(&mut Lexer) -> bool;

pub(crate) struct Lexer<'a> {
    pub text: &'a [u8],
    /// The text, with what has been read so far blanked.
    pub code: Vec<u8>,
    pub at: usize,
    /// This is cleared on meeting a construct that may have been misread.
    pub is_sure: bool,
    /// The strings and comments that never end.
    pub unterminated: Vec<Mistake>,
    /// The bytes that were blanked, in order.
    pub blanked: Vec<Range<usize>>,
    read_literal: ReadLiteral,
    nesting: usize,
    heredocs: Vec<(usize, Heredoc<'a>)>,
    /// The first string that spans lines and runs into a word. A lost quote does that.
    suspect_string: Option<usize>,
}

/// How a string goes on after its opening mark.
#[derive(Clone, Copy)]
pub(crate) struct Quoted<'a> {
    pub close: &'a [u8],
    /// A bracket that nests, as in Ruby's `%w(a (b))`.
    pub nests: Option<u8>,
    pub spans_lines: bool,
    /// This takes the meaning from the byte after it. It is empty in a raw string.
    pub escape: &'a [u8],
    /// These are plain text, although they start like a mark.
    pub literals: &'a [&'a [u8]],
    /// Each of these starts code, which ends at the partner of the bracket in it.
    pub interpolations: &'a [&'a [u8]],
    /// A colon ends such code, and a format follows it.
    pub has_formats: bool,
    /// Reads any other construct that the string may hold.
    pub read_inner: ReadLiteral,
}

/// A string whose text starts on the next line.
pub(crate) struct Heredoc<'a> {
    pub terminator: &'a [u8],
    pub may_be_indented: bool,
    /// Code may follow the terminator on its line.
    pub code_follows: bool,
}

impl<'a> Quoted<'a> {
    /// A raw string in triple quotes.
    pub const TRIPLE: Self = Self::block(b"\"\"\"").raw();

    /// Describes a string with backslash escapes that ends on its line.
    pub const fn line(close: &'a [u8]) -> Self {
        Self {
            close,
            nests: None,
            spans_lines: false,
            escape: b"\\",
            literals: &[],
            interpolations: &[],
            has_formats: false,
            read_inner: |_| false,
        }
    }

    /// Describes a string with backslash escapes that may span lines.
    pub const fn block(close: &'a [u8]) -> Self {
        Self {
            spans_lines: true,
            ..Self::line(close)
        }
    }

    pub const fn raw(mut self) -> Self {
        self.escape = b"";
        self
    }

    pub const fn with(mut self, interpolations: &'a [&'a [u8]]) -> Self {
        self.interpolations = interpolations;
        self
    }

    pub const fn except(mut self, literals: &'a [&'a [u8]]) -> Self {
        self.literals = literals;
        self
    }
}

impl<'a> Lexer<'a> {
    /// Reads the whole of `text`.
    pub fn run(text: &'a str, read_literal: ReadLiteral) -> Self {
        let mut lexer = Self {
            text: text.as_bytes(),
            code: text.into(),
            at: 0,
            is_sure: true,
            unterminated: Vec::new(),
            blanked: Vec::new(),
            read_literal,
            nesting: 0,
            heredocs: Vec::new(),
            suspect_string: None,
        };
        lexer.code_until(None, false);
        lexer
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Returns 0 past the end of the text.
    pub fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    /// Returns the byte before the cursor, or a line end at the start of the text.
    pub fn behind(&self) -> u8 {
        self.text[..self.at].last().copied().unwrap_or(b'\n')
    }

    pub fn sees(&self, mark: &[u8]) -> bool {
        self.rest().starts_with(mark)
    }

    /// Counts the bytes in a row that are `wanted`, from `ahead` bytes after the cursor.
    pub fn count(&self, ahead: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest().iter().skip(ahead);
        rest.take_while(|&&byte| wanted(byte)).count()
    }

    /// Returns the word that starts `ahead` bytes after the cursor, which may be empty.
    pub fn word(&self, ahead: usize) -> &'a [u8] {
        let end = ahead + self.count(ahead, is_word_byte);
        self.rest().get(ahead..end).unwrap_or_default()
    }

    /// Returns the code before the cursor, less the blanks at the end of its last line.
    pub fn before(&self) -> &[u8] {
        trim_blanks(&self.code[..self.at])
    }

    pub fn starts_line(&self) -> bool {
        matches!(self.before().last(), None | Some(b'\n'))
    }

    pub fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.text.len(), |offset| self.at + offset)
    }

    /// Leaves `length` bytes as they are. Like the methods below, it returns true for its caller.
    pub fn keep(&mut self, length: usize) -> bool {
        self.at = self.text.len().min(self.at + length);
        true
    }

    /// Overwrites `length` bytes, line ends included.
    pub fn fill(&mut self, length: usize, filler: u8) -> bool {
        let start = self.at;
        self.keep(length);
        self.code[start..self.at].fill(filler);
        true
    }

    /// Overwrites all but the line ends with spaces, up to the offset `end`.
    pub fn blank_to(&mut self, end: usize) -> bool {
        let (start, end) = (self.at, end.clamp(self.at, self.text.len()));
        let bytes = self.code[start..end].iter_mut();
        bytes.filter(|it| **it != b'\n').for_each(|it| *it = b' ');
        match self.blanked.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => self.blanked.push(start..end),
        }
        self.at = end;
        true
    }

    pub fn line_comment(&mut self) -> bool {
        self.blank_to(self.line_end())
    }

    /// Blanks up to and including `close`, for a comment that does not nest.
    pub fn comment_until(&mut self, opening_bytes: usize, close: &[u8]) -> bool {
        let inside = self.rest().get(opening_bytes..).unwrap_or_default();
        match memmem::find(inside, close) {
            Some(length) => self.blank_to(self.at + opening_bytes + length + close.len()),
            None => self.unterminated_comment(opening_bytes),
        }
    }

    /// Reads a `//` or `/* */` comment, or a `#!` line, if one is at the cursor.
    pub fn c_comment(&mut self, nests: bool) -> bool {
        match self.rest() {
            [b'/', b'/', ..] => self.line_comment(),
            [b'#', b'!', ..] if self.at == 0 => self.line_comment(),
            [b'/', b'*', ..] if nests => self.nested_comment(),
            [b'/', b'*', ..] => self.comment_until(2, b"*/"),
            _ => false,
        }
    }

    pub fn nested_comment(&mut self) -> bool {
        let (mut length, mut depth) = (2, 1);
        while depth > 0 {
            match self.rest().get(length..length + 2) {
                Some(b"/*") => (length, depth) = (length + 2, depth + 1),
                Some(b"*/") => (length, depth) = (length + 2, depth - 1),
                Some(_) => length += 1,
                None => return self.unterminated_comment(2),
            }
        }
        self.blank_to(self.at + length)
    }

    fn unterminated_comment(&mut self, opening_bytes: usize) -> bool {
        self.report(self.at, "unterminated comment");
        self.keep(opening_bytes);
        self.blank_to(usize::MAX)
    }

    /// Reads a literal such as `'a'` or `'\n'`, if one is at the cursor, and leaves `'_'` for it.
    pub fn character(&mut self) -> bool {
        let length = match self.peek(1) {
            b'\\' => 2 + self.count(3, |byte| !matches!(byte, b'\'' | b'\n')),
            byte => (byte.leading_ones() as usize).max(1),
        };
        self.peek(1 + length) == b'\''
            && self.keep(1)
            && self.fill(1, b'_')
            && self.fill(1, b'\'')
            && self.fill(length - 1, b' ')
    }

    /// Reads a name between backticks, which may hold any punctuation.
    pub fn quoted_name(&mut self) -> bool {
        let length = self.count(1, |byte| !matches!(byte, b'`' | b'\n'));
        self.peek(1 + length) == b'`' && self.keep(1) && self.fill(length, b'_') && self.keep(1)
    }

    /// Reads a string that opens with `opening_bytes` bytes. Its marks and its code are kept.
    pub fn string(&mut self, opening_bytes: usize, quoted: Quoted) -> bool {
        let (start, mut depth) = (self.at, 0);
        self.keep(opening_bytes);
        while self.at < self.text.len() && (quoted.spans_lines || self.peek(0) != b'\n') {
            let at_cursor = |marks: &[&[u8]]| marks.iter().position(|it| self.sees(it));
            if let Some(index) = at_cursor(quoted.literals) {
                self.blank_to(self.at + quoted.literals[index].len());
            } else if let Some(index) = at_cursor(quoted.interpolations) {
                self.embedded_code(quoted.interpolations[index], quoted.has_formats);
            } else if (quoted.read_inner)(self) {
                continue;
            } else if !quoted.escape.is_empty() && self.sees(quoted.escape) {
                self.blank_to(self.at + quoted.escape.len());
                self.escaped();
            } else if quoted.close == b"\"\"\""
                && self.sees(b"\"\"\"\"")
                && quoted.escape.is_empty()
            {
                // Of a longer run of quotes, the last three end the string.
                self.blank_to(self.at + 1);
            } else if self.sees(quoted.close) && depth == 0 {
                let spans_lines = self.text[start..self.at].contains(&b'\n');
                self.keep(quoted.close.len());
                if spans_lines && self.peek(0).is_ascii_alphanumeric() {
                    self.suspect_string.get_or_insert(start);
                }
                return true;
            } else {
                depth += usize::from(quoted.nests == Some(self.peek(0)));
                depth -= usize::from(self.sees(quoted.close));
                self.blank_to(self.at + 1);
            }
        }
        let suspect = self.suspect_string.filter(|_| quoted.spans_lines);
        self.report(suspect.unwrap_or(start), "unterminated string");
        true
    }

    fn escaped(&mut self) {
        match self.rest() {
            [b'\r', b'\n', ..] => self.fill(2, b' '),
            [b'\n', ..] => self.fill(1, b' '),
            // Lua's `\z` skips the line ends after it.
            [b'z', b'\r' | b'\n', ..] => {
                self.fill(1 + self.count(1, |it| it.is_ascii_whitespace()), b' ')
            }
            _ => self.blank_to(self.at + 1),
        };
    }

    /// Reads code from `opening`, which is at the cursor, to the partner of the bracket in it.
    pub fn embedded_code(&mut self, opening: &[u8], has_formats: bool) -> bool {
        let start = self.at;
        let brackets = if opening.contains(&b'(') {
            b"()"
        } else {
            b"{}"
        };
        self.keep(opening.len());
        if self.nesting == MAX_NESTING {
            self.is_sure = false;
            return true;
        }
        self.nesting += 1;
        if !self.code_until(Some(*brackets), has_formats) {
            let (closer, opening) = (brackets[1] as char, String::from_utf8_lossy(opening));
            let message = format!("missing `{closer}` for this line's `{opening}`");
            self.report(start, &message);
        }
        self.nesting -= 1;
        true
    }

    /// Keeps the `opening_bytes` bytes at the cursor, and blanks the text once their line ends.
    pub fn heredoc(&mut self, opening_bytes: usize, heredoc: Heredoc<'a>) -> bool {
        self.heredocs.push((self.at, heredoc));
        self.keep(opening_bytes)
    }

    /// Returns whether the closing bracket was found.
    fn code_until(&mut self, brackets: Option<[u8; 2]>, has_formats: bool) -> bool {
        let (mut depth, mut other_depth) = (0, 0);
        while let Some(&byte) = self.text.get(self.at) {
            if byte == b'\n' && !self.heredocs.is_empty() {
                self.at += 1;
                for (start, heredoc) in std::mem::take(&mut self.heredocs) {
                    self.heredoc_text(start, &heredoc);
                }
                continue;
            }
            if (self.read_literal)(self) {
                continue;
            }
            match (brackets, byte) {
                (Some([_, close]), _) if byte == close && depth == 0 => return self.keep(1),
                (Some([_, close]), _) if byte == close => depth -= 1,
                (Some([open, _]), _) if byte == open => depth += 1,
                (_, b'(' | b'[') => other_depth += 1,
                (_, b')' | b']') => other_depth -= 1,
                (_, b':') if has_formats && (depth, other_depth) == (0, 0) => {
                    self.fill(self.count(0, |it| !matches!(it, b'}' | b'\n')), b' ');
                    continue;
                }
                _ => {}
            }
            self.keep(self.word(0).len().max(1));
        }
        false
    }

    fn heredoc_text(&mut self, start: usize, heredoc: &Heredoc) {
        while self.at < self.text.len() {
            let line = &self.text[self.at..self.line_end()];
            let margin = match heredoc.may_be_indented {
                true => self.count(0, |it| matches!(it, b' ' | b'\t')),
                false => 0,
            };
            match line[margin..].strip_prefix(heredoc.terminator) {
                Some([] | [b'\r']) => {
                    self.keep(line.len() + 1);
                    return;
                }
                Some(&[next, ..]) if heredoc.code_follows && !is_word_byte(next) => {
                    self.keep(margin + heredoc.terminator.len());
                    return;
                }
                // In a command substitution, a shell lets the bracket follow.
                Some([b')', ..]) if self.nesting > 0 => self.is_sure = false,
                _ => {}
            }
            self.blank_to(self.at + line.len() + 1);
        }
        self.report(start, "unterminated heredoc");
    }

    /// Only the first mistake is kept, since the rest may follow from it.
    fn report(&mut self, start: usize, message: &str) {
        if self.unterminated.is_empty() {
            self.unterminated.push(Mistake {
                bytes: start..self.text.len(),
                message: message.to_owned(),
            });
        }
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..)
}

/// Drops the spaces and tabs at the end, but not a line end.
pub(crate) fn trim_blanks(code: &[u8]) -> &[u8] {
    let blanks = code.iter().rev().take_while(|it| b" \t\r".contains(it));
    &code[..code.len() - blanks.count()]
}

/// Returns the word with which `code` ends, which may be empty.
pub(crate) fn trailing_word(code: &[u8]) -> &[u8] {
    let word = code.iter().rev().take_while(|&&it| is_word_byte(it));
    &code[code.len() - word.count()..]
}

/// Yields each word of `code`, with its offset.
pub(crate) fn words(code: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    let parts = code.split(|&byte| !is_word_byte(byte)).map(move |word| {
        let start = next;
        next += word.len() + 1;
        (start, word)
    });
    parts.filter(|(_, word)| !word.is_empty())
}

/// Returns the byte that ends a literal which `open` starts, and `open` itself if that nests.
pub(crate) fn partner(open: u8) -> (u8, Option<u8>) {
    match b"([{<".iter().position(|&it| it == open) {
        Some(index) => (b")]}>"[index], Some(open)),
        None => (open, None),
    }
}
