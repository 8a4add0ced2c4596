//! Reads one tag, or one expression in braces.

use std::ops::Range;

use crate::lexical::is_word_byte;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    Html,
    Vue,
    Svelte,
    Astro,
}

impl Flavor {
    /// Returns whether single braces hold code, in text and in tags.
    pub fn has_braces(self) -> bool {
        matches!(self, Self::Svelte | Self::Astro)
    }
}

pub struct Tag<'a> {
    pub name: &'a str,
    /// The bytes from `<` to `>`.
    pub bytes: Range<usize>,
    pub attributes: Vec<Attribute<'a>>,
    pub is_end: bool,
    pub closes_itself: bool,
}

#[derive(Clone)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub start: usize,
    /// The value is empty if there is none, and has no quotes.
    pub value: &'a str,
    pub value_start: usize,
}

impl Attribute<'_> {
    pub fn name_bytes(&self) -> Range<usize> {
        self.start..self.start + self.name.len()
    }

    pub fn value_bytes(&self) -> Range<usize> {
        self.value_start..self.value_start + self.value.len()
    }
}

impl<'a> Tag<'a> {
    /// Reads the tag whose `<` is at `start`. Returns `None` if it never ends.
    pub fn read(text: &'a str, start: usize, flavor: Flavor) -> Option<Self> {
        let bytes = text.as_bytes();
        let is_end = bytes.get(start + 1) == Some(&b'/');
        // Returns the next offset that holds one of `stops` or a space, outside any expression.
        let until = |mut at: usize, stops: &[u8], is_quoted: bool| loop {
            match *bytes.get(at)? {
                b'{' if flavor == Flavor::Svelte || flavor == Flavor::Astro && !is_quoted => {
                    at = end_of_braces(text, at, flavor)?;
                }
                byte if stops.contains(&byte) || !is_quoted && byte.is_ascii_whitespace() => {
                    return Some(at);
                }
                _ => at += 1,
            }
        };
        let skip_spaces = |at: usize| bytes.len() - bytes[at..].trim_ascii_start().len();
        let name_start = start + 1 + usize::from(is_end);
        let mut at = until(name_start, b"/>", false)?;
        let (name, mut attributes) = (&text[name_start..at], Vec::new());
        loop {
            let next = skip_spaces(at);
            match &bytes[next..] {
                [] => return None,
                rest @ ([b'>', ..] | [b'/', b'>', ..]) => {
                    let closes_itself = rest[0] == b'/';
                    let bytes = start..next + 1 + usize::from(closes_itself);
                    return Some(Self {
                        name,
                        bytes,
                        attributes,
                        is_end,
                        closes_itself,
                    });
                }
                [b'/' | b'=', ..] => at = next + 1,
                _ => {
                    let name_end = until(next, b"/>=", false)?;
                    let mut value = name_end..name_end;
                    at = name_end;
                    if bytes.get(skip_spaces(at)) == Some(&b'=') {
                        let first = skip_spaces(skip_spaces(at) + 1);
                        (value, at) = match *bytes.get(first)? {
                            quote
                                if b"\"'".contains(&quote)
                                    || quote == b'`' && flavor == Flavor::Astro =>
                            {
                                until(first + 1, &[quote], true)
                                    .map(|end| (first + 1..end, end + 1))?
                            }
                            _ if flavor.has_braces() && bytes[first] == b'{' => {
                                until(first, b"/>", false).map(|end| (first..end, end))?
                            }
                            _ => until(first, b">", false).map(|end| (first..end, end))?,
                        };
                    }
                    attributes.push(Attribute {
                        name: &text[next..name_end],
                        start: next,
                        value_start: value.start,
                        value: &text[value],
                    });
                }
            }
        }
    }

    pub fn is(&self, names: &str) -> bool {
        is_one_of(self.name, names)
    }

    pub fn get(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(name))
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.get(name).map(|it| it.value)
    }
}

/// A name with a capital is a component's, unless it is all capitals, as in old pages.
fn is_one_of(name: &str, names: &str) -> bool {
    let is_uniform = !name.starts_with(char::is_uppercase) || !name.contains(char::is_lowercase);
    is_uniform && names.split(' ').any(|it| it.eq_ignore_ascii_case(name))
}

/// Returns the offset after the partner of the brace at `open`.
pub fn end_of_braces(text: &str, open: usize, flavor: Flavor) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), open, 0);
    loop {
        let rest = bytes.get(at..)?;
        at += match rest {
            [b'{', ..] => {
                depth += 1;
                1
            }
            [b'}', ..] if depth == 1 => return Some(at + 1),
            [b'}', ..] => {
                depth -= 1;
                1
            }
            [b'\\', ..] => 2,
            [b'/', b'*', ..] => memchr::memmem::find(rest, b"*/").map_or(1, |it| it + 2),
            [b'/', b'/', ..] if bytes[at - 1].is_ascii_whitespace() => memchr::memchr(b'\n', rest)?,
            // In Astro an expression holds elements, whose text may have an apostrophe.
            [b'\'', ..] if flavor == Flavor::Astro && is_word_byte(bytes[at - 1]) => 1,
            [quote @ (b'"' | b'\'' | b'`'), ..] => string_length(rest, *quote).unwrap_or(1),
            [] => return None,
            _ => 1,
        };
    }
}

fn string_length(rest: &[u8], quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\n' if quote != b'`' => return None,
            byte if byte == quote => return Some(at + 1),
            byte => at += 1 + usize::from(byte == b'\\'),
        }
    }
}
