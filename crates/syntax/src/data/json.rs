//! Finds the entries of JSON, with comments and trailing commas or without.
//!
//! Values are only passed over, so `NaN` and a lone surrogate do no harm, and an error keeps the
//! entries before it. [`crate::check`] is what judges the syntax.

use std::borrow::Cow;

use super::path;
use super::tree::{MAX_DEPTH, Stop, Style, Tree};
use crate::symbol::Kind;

/// Parses `text`, and keeps the entries of its first `levels` levels.
pub(crate) fn parse(text: &str, levels: usize) -> Tree {
    let mut parser = Parser {
        text,
        at: text.len() - text.trim_start_matches('\u{feff}').len(),
        levels,
        tree: Tree::default(),
    };
    let result = parser.document();
    parser.tree.finish(text, result)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    levels: usize,
    tree: Tree,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<(), Stop> {
        if self.peek().is_some() {
            self.value(None, 0)?;
        }
        self.peek().map_or(Ok(()), |_| Err(Stop(self.at)))
    }

    /// Passes white space and comments, and returns the byte after them.
    fn peek(&mut self) -> Option<u8> {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += match rest {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', inner @ ..] => {
                    memchr::memmem::find(inner, b"*/").map_or(rest.len(), |end| end + 4)
                }
                _ => return rest.first().copied(),
            };
        }
    }

    fn value(&mut self, owner: Option<usize>, depth: usize) -> Result<(), Stop> {
        let (close, kind) = match self.peek() {
            Some(b'{') if depth < MAX_DEPTH => (b'}', Kind::Key),
            Some(b'[') if depth < MAX_DEPTH => (b']', Kind::Item),
            _ => return self.scalar(),
        };
        self.at += 1;
        let mut count = 0;
        while self.peek() != Some(close) {
            let node = self.head(owner, kind, count, depth)?;
            self.value(node, depth + 1)?;
            let end = self.at;
            let comma = (self.peek() == Some(b',')).then_some(self.at);
            if let Some(node) = node.map(|it| &mut self.tree.nodes[it]) {
                (node.bytes.end, node.comma) = (end, comma);
            }
            match comma {
                Some(_) => self.at += 1,
                None if self.peek() == Some(close) => {}
                None => return Err(Stop(self.at)),
            }
            count += 1;
        }
        self.at += 1;
        Ok(())
    }

    /// Passes a key and its colon, and opens the entry's node if its level is kept.
    fn head(
        &mut self,
        owner: Option<usize>,
        kind: Kind,
        index: usize,
        depth: usize,
    ) -> Result<Option<usize>, Stop> {
        let (text, start) = (self.text, self.at);
        let mut key = None;
        if kind == Kind::Key {
            self.scalar()?;
            key = Some(&text[start..self.at]);
            if self.peek() != Some(b':') {
                return Err(Stop(self.at));
            }
            self.at += 1;
        } else if start == text.len() {
            return Err(Stop(start));
        }
        if depth >= self.levels {
            return Ok(None);
        }
        let name = match key {
            Some(key) => path::key(&string_body(key).map_or(key.into(), unescape)),
            None => path::index(index),
        };
        let form = (kind, Style::Flow);
        self.tree.open(owner, name, form, start..self.at).map(Some)
    }

    fn scalar(&mut self) -> Result<(), Stop> {
        let rest = &self.text.as_bytes()[self.at..];
        let length = match rest.first() {
            Some(b'"') => string_length(rest),
            _ => {
                let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-._$".contains(byte);
                Some(rest.iter().take_while(is_word).count()).filter(|&length| length > 0)
            }
        };
        self.at += length.ok_or(Stop(self.at))?;
        Ok(())
    }
}

/// Returns the length, with both quotes, of the string that `bytes` starts with.
pub(crate) fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// Returns what lies between the quotes of a string.
pub(crate) fn string_body(literal: &str) -> Option<&str> {
    literal.strip_prefix('"')?.strip_suffix('"')
}

/// Decodes the body of a string. A lone surrogate becomes U+FFFD, and an unknown escape stays.
pub(crate) fn unescape(body: &str) -> Cow<'_, str> {
    if !body.contains('\\') {
        return body.into();
    }
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut decoded, mut rest) = (String::with_capacity(body.len()), body);
    while let Some(at) = rest.find('\\') {
        decoded.push_str(&rest[..at]);
        rest = &rest[at..];
        let (letter, length) = match (rest.as_bytes().get(1), unit(rest)) {
            (_, Some(first)) => {
                let units = [first].into_iter().chain(unit(&rest[6..]));
                let letter = char::decode_utf16(units).next().and_then(Result::ok);
                let letter = letter.unwrap_or(char::REPLACEMENT_CHARACTER);
                (letter, 6 * letter.len_utf16())
            }
            (Some(b'n'), _) => ('\n', 2),
            (Some(b't'), _) => ('\t', 2),
            (Some(b'r'), _) => ('\r', 2),
            (Some(b'b'), _) => ('\u{8}', 2),
            (Some(b'f'), _) => ('\u{c}', 2),
            (Some(&byte @ (b'"' | b'\\' | b'/')), _) => (char::from(byte), 2),
            _ => ('\\', 1),
        };
        decoded.push(letter);
        rest = &rest[length..];
    }
    (decoded + rest).into()
}
