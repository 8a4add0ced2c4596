//! Blanks the comments and the text of strings, so that only code is left.
//!
//! Strings and JSX hold code, which holds strings again. That nesting is kept on a stack instead
//! of by recursion, so any text is safe to scan.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::lexicon::{Interpolation, Lexicon, Quote, Special};
use super::mistake::Mistake;

/// After one of these words, `/` starts a regular expression and `<` an element.
const BEFORE_OPERAND: &[&str] = &[
    "await", "case", "default", "delete", "do", "else", "in", "of", "return", "throw", "typeof",
    "void", "yield",
];
const MAX_RAW_DELIMITER_BYTES: usize = 16;

#[derive(Clone, Copy)]
enum Context {
    String {
        quote: Quote,
        start: usize,
    },
    /// The code between the braces of a string or an element, with the brackets and braces open in it.
    Embedded {
        depth: usize,
        braces: usize,
        has_format: bool,
    },
    /// What follows the colon in `{value:format}`.
    Format,
    /// The inside of a JSX tag, with the `<` of type arguments that are open in it.
    Tag {
        depth: usize,
        is_closing: bool,
    },
    /// What lies between an element's tags.
    Children,
}

struct Scanner<'a> {
    lexicon: &'a Lexicon,
    text: &'a [u8],
    code: Vec<u8>,
    at: usize,
    contexts: Vec<Context>,
    expects_operand: bool,
    unterminated: Vec<Mistake>,
    /// The first string that spans lines and runs into a word. A lost quote does that.
    suspect_string: Option<usize>,
}

/// Returns the code, and the strings and comments that never end. Those are unknown if an element
/// never ends, since its `<` may have meant something else.
pub(super) fn blank_non_code(lexicon: &Lexicon, text: &str) -> (Vec<u8>, Option<Vec<Mistake>>) {
    let mut scanner = Scanner {
        lexicon,
        text: text.as_bytes(),
        code: text.into(),
        at: 0,
        contexts: Vec::new(),
        expects_operand: true,
        unterminated: Vec::new(),
        suspect_string: None,
    };
    if text.starts_with("#!/") {
        scanner.blank_to(scanner.line_end());
    }
    while scanner.at < text.len() {
        match scanner.contexts.last().copied() {
            None | Some(Context::Embedded { .. }) => scanner.in_code(),
            Some(Context::String { quote, start }) => scanner.in_string(quote, start),
            Some(Context::Format) => scanner.in_format(),
            Some(Context::Tag { depth, is_closing }) => scanner.in_tag(depth, is_closing),
            Some(Context::Children) => scanner.in_children(),
        }
    }
    if let Some(&Context::String { start, .. }) = scanner.contexts.last() {
        scanner.report(scanner.suspect_string.unwrap_or(start), "string");
    }
    let is_element = |it: &Context| matches!(it, Context::Tag { .. } | Context::Children);
    let is_lost = scanner.contexts.iter().any(is_element);
    (scanner.code, (!is_lost).then_some(scanner.unterminated))
}

impl<'a> Scanner<'a> {
    fn has(&self, special: Special) -> bool {
        self.lexicon.special.contains(&special)
    }

    fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.text.len(), |offset| self.at + offset)
    }

    /// Returns the length of a backslash and what it escapes, which may be a CRLF.
    fn escape_length(&self) -> usize {
        2 + usize::from(self.rest().starts_with(b"\\\r\n"))
    }

    fn blank_to(&mut self, end: usize) {
        let end = end.min(self.text.len());
        self.code[self.at..end].fill(b' ');
        self.at = end;
    }

    fn report(&mut self, start: usize, what: &str) {
        self.unterminated.push(Mistake {
            bytes: start..self.text.len(),
            message: format!("unterminated {what}"),
        });
    }

    fn enter_code(&mut self, opening_bytes: usize, has_format: bool) {
        self.at += opening_bytes;
        self.expects_operand = true;
        self.contexts.push(Context::Embedded {
            depth: 0,
            braces: 0,
            has_format,
        });
    }

    fn replace_context(&mut self, context: Context) {
        self.contexts.pop();
        self.contexts.push(context);
    }

    fn in_code(&mut self) {
        let byte = self.text[self.at];
        if byte.is_ascii_whitespace() {
            self.at += 1;
        } else if is_word_byte(byte) {
            self.word();
        } else if !self.comment() && !self.string(b"") && !self.other_literal(byte) {
            self.punctuation(byte);
        }
    }

    fn word(&mut self) {
        let start = self.at;
        let has_separators = self.peek(0).is_ascii_digit() && self.has(Special::DigitSeparators);
        while is_word_byte(self.peek(0))
            || has_separators && self.peek(0) == b'\'' && is_word_byte(self.peek(1))
        {
            self.at += 1;
        }
        let word = &self.text[start..self.at];
        self.expects_operand = self.has(Special::RegularExpressions)
            && BEFORE_OPERAND.iter().any(|it| it.as_bytes() == word)
            && !self.text[..start].ends_with(b".");
        if matches!(self.peek(0), b'"' | b'\'' | b'#') && !self.raw_string(word) {
            self.string(word);
        }
    }

    fn punctuation(&mut self, byte: u8) {
        self.expects_operand = match byte {
            b')' | b']' | b'}' => false,
            // These may come before an operand or after one.
            b'!' => self.expects_operand,
            b'+' | b'-' if self.peek(1) == byte => {
                self.at += 1;
                self.expects_operand
            }
            _ => true,
        };
        self.at += 1;
        let Some(Context::Embedded {
            depth,
            braces,
            has_format,
        }) = self.contexts.last_mut()
        else {
            return;
        };
        match byte {
            b'}' if *braces == 0 => drop(self.contexts.pop()),
            b':' if *depth == 0 && *has_format => self.replace_context(Context::Format),
            b'{' => (*depth, *braces) = (*depth + 1, *braces + 1),
            b'}' => (*depth, *braces) = (depth.saturating_sub(1), *braces - 1),
            b'(' | b'[' => *depth += 1,
            b')' | b']' => *depth = depth.saturating_sub(1),
            _ => {}
        }
    }

    fn comment(&mut self) -> bool {
        if self
            .rest()
            .starts_with(self.lexicon.line_comment.as_bytes())
        {
            self.blank_to(self.line_end());
            return true;
        }
        if self.lexicon.line_comment != "//" || !self.rest().starts_with(b"/*") {
            return false;
        }
        let (start, nests, mut depth) = (self.at, self.has(Special::NestedComments), 0);
        while self.at < self.text.len() {
            match (self.text[self.at], self.peek(1)) {
                (b'/', b'*') if depth == 0 || nests => depth += 1,
                (b'*', b'/') => depth -= 1,
                (byte, _) => {
                    self.code[self.at] = if byte == b'\n' { byte } else { b' ' };
                    self.at += 1;
                    continue;
                }
            }
            self.blank_to(self.at + 2);
            if depth == 0 {
                return true;
            }
        }
        self.code[start..start + 2].copy_from_slice(b"/*");
        self.report(start, "comment");
        true
    }

    fn string(&mut self, prefix: &[u8]) -> bool {
        let opens = |it: &&Quote| self.rest().starts_with(it.mark.as_bytes());
        let Some(mut quote) = self.lexicon.quotes.iter().find(opens).copied() else {
            return false;
        };
        if quote.interpolation == Some(Interpolation::Format) {
            let prefix = prefix.to_ascii_lowercase();
            let is_format = matches!(
                prefix[..],
                [b'f' | b't'] | [b'r', b'f' | b't'] | [b'f' | b't', b'r']
            );
            quote.interpolation = quote.interpolation.filter(|_| is_format);
        }
        let start = self.at;
        self.at += quote.mark.len();
        self.contexts.push(Context::String { quote, start });
        true
    }

    fn in_string(&mut self, quote: Quote, start: usize) {
        let is_format = quote.interpolation == Some(Interpolation::Format);
        let is_plain =
            |&&byte: &&u8| !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'\n' | b'$' | b'{');
        self.blank_to(self.at + self.rest().iter().take_while(is_plain).count());
        match (self.peek(0), self.peek(1)) {
            _ if self.rest().starts_with(quote.mark.as_bytes()) => {
                self.at += quote.mark.len();
                if is_word_byte(self.peek(0)) && self.text[start..self.at].contains(&b'\n') {
                    self.suspect_string.get_or_insert(start);
                }
                self.expects_operand = false;
                self.contexts.pop();
            }
            (b'\n', _) if !quote.spans_lines => {
                self.report(start, "string");
                self.contexts.pop();
            }
            // In `\N{DASH}` the braces hold a name, but in a raw string they hold code.
            (b'\\', b'N') if is_format && self.peek(2) == b'{' => self.blank_to(self.at + 3),
            (b'\\', b'{') if is_format => self.blank_to(self.at + 1),
            (b'\\', _) if quote.has_escapes => self.blank_to(self.at + self.escape_length()),
            (b'{', b'{') if is_format => self.blank_to(self.at + 2),
            (b'{', _) if is_format => self.enter_code(1, true),
            (b'$', b'{') if quote.interpolation == Some(Interpolation::Template) => {
                self.enter_code(2, false);
            }
            _ => self.blank_to(self.at + 1),
        }
    }

    fn in_format(&mut self) {
        match self.peek(0) {
            b'{' => self.enter_code(1, true),
            b'}' => {
                self.at += 1;
                self.contexts.pop();
            }
            _ => self.blank_to(self.at + 1),
        }
    }

    fn raw_string(&mut self, prefix: &[u8]) -> bool {
        let rest = self.rest();
        let (opening_bytes, closing) = match prefix {
            b"r" | b"br" | b"cr" if self.has(Special::HashedRawStrings) => {
                let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
                if self.peek(hashes) != b'"' {
                    return false;
                }
                (hashes + 1, [b"\"", &rest[..hashes]].concat())
            }
            b"R" | b"LR" | b"uR" | b"UR" | b"u8R" if self.has(Special::DelimitedRawStrings) => {
                let mut delimiter = rest.iter().take(MAX_RAW_DELIMITER_BYTES + 2);
                match delimiter.position(|&byte| byte == b'(') {
                    Some(open) if rest[0] == b'"' => {
                        (open + 1, [b")", &rest[1..open], b"\""].concat())
                    }
                    _ => return false,
                }
            }
            _ => return false,
        };
        let start = self.at;
        self.at += opening_bytes;
        match memmem::find(self.rest(), &closing) {
            Some(length) => {
                self.blank_to(self.at + length);
                self.at += closing.len();
            }
            None => {
                self.report(start, "string");
                self.at = self.text.len();
            }
        }
        true
    }

    fn other_literal(&mut self, byte: u8) -> bool {
        match byte {
            b'\'' if self.has(Special::Characters) => self.character(),
            b'/' if self.expects_operand && self.has(Special::RegularExpressions) => {
                self.regular_expression()
            }
            b'<' if self.expects_operand && self.has(Special::Jsx) && self.starts_element() => {
                self.enter_tag();
                true
            }
            _ => false,
        }
    }

    fn character(&mut self) -> bool {
        let rest = self.rest();
        let first_bytes = match self.peek(1) {
            b'\\' => 2,
            byte => (byte.leading_ones() as usize).max(1),
        };
        let is_one = self.peek(1) == b'\\' || self.peek(1 + first_bytes) == b'\'';
        if !is_one && self.has(Special::Lifetimes) {
            return false;
        }
        let mut end = 1;
        while !matches!(rest.get(end), None | Some(b'\'' | b'\n')) {
            end += 1 + usize::from(rest[end] == b'\\');
        }
        let start = self.at;
        if rest.get(end) != Some(&b'\'') {
            self.report(start, "character");
            self.at += end;
            return true;
        }
        // Several characters are a mistake in most languages, so they stay several.
        self.blank_to(start + end + 1);
        let close = if is_one && end > 1 {
            start + 2
        } else {
            start + end
        };
        (self.code[start], self.code[close]) = (b'\'', b'\'');
        true
    }

    fn regular_expression(&mut self) -> bool {
        let Some(body) = self.regular_expression_body() else {
            return false;
        };
        self.at = body.end + 1;
        self.code[body].fill(b'_');
        self.expects_operand = false;
        true
    }

    fn regular_expression_body(&self) -> Option<Range<usize>> {
        let (mut end, mut in_class) = (self.at + 1, false);
        loop {
            match *self.text.get(end)? {
                b'\n' => return None,
                b'/' if !in_class => return Some(self.at + 1..end),
                b'\\' => end += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                _ => {}
            }
            end += 1;
        }
    }

    /// Tells `<Name>` from a shift, and from the type parameters of `<T,>(a: T) => a`.
    fn starts_element(&self) -> bool {
        let inside = self.rest()[1..].trim_ascii_start();
        let (name, after) =
            inside.split_at(inside.iter().take_while(|&&it| is_word_byte(it)).count());
        let after = after.trim_ascii_start();
        let are_type_parameters = name == b"const"
            || after.starts_with(b",")
            || after.starts_with(b"=")
            || after.starts_with(b"extends") && after.get(7).is_some_and(u8::is_ascii_whitespace)
            || after.starts_with(b">(") && name.first().is_some_and(u8::is_ascii_uppercase);
        !self.text[..self.at].ends_with(b"<")
            && !are_type_parameters
            && (!name.is_empty() || after.starts_with(b">"))
    }

    fn enter_tag(&mut self) {
        let is_closing = self.peek(1) == b'/';
        self.at += 1 + usize::from(is_closing);
        let depth = 0;
        self.contexts.push(Context::Tag { depth, is_closing });
    }

    fn in_tag(&mut self, depth: usize, is_closing: bool) {
        if self.comment() {
            return;
        }
        let nested = |depth| Context::Tag { depth, is_closing };
        match self.peek(0) {
            b'{' => return self.enter_code(1, false),
            quote @ (b'"' | b'\'') => {
                self.at += 1;
                self.blank_to(memchr(quote, self.rest()).map_or(usize::MAX, |it| self.at + it));
            }
            b'<' => self.replace_context(nested(depth + 1)),
            b'>' if self.text[self.at - 1] == b'=' => {}
            b'>' if depth > 0 => self.replace_context(nested(depth - 1)),
            b'>' if is_closing || self.text[self.at - 1] == b'/' => {
                let ended = 1 + usize::from(is_closing);
                self.contexts
                    .truncate(self.contexts.len().saturating_sub(ended));
                self.expects_operand = false;
            }
            b'>' => self.replace_context(Context::Children),
            _ => {}
        }
        self.at += 1;
    }

    fn in_children(&mut self) {
        match self.peek(0) {
            b'{' => self.enter_code(1, false),
            b'<' => self.enter_tag(),
            // The first two are mistakes here, and stay for the checks that follow.
            b'}' | b'>' | b'\n' => self.at += 1,
            _ => self.blank_to(self.at + 1),
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
