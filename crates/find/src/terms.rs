//! Turns text into terms. Questions, files and paths all pass through here, so they always agree.

use std::ops::Range;

use crate::stem::stem;

/// A longer identifier is data, such as a hash or base64.
const MAX_IDENTIFIER_BYTES: usize = 64;
/// Scripts from here on are written without spaces, and are indexed by pairs of characters.
const FIRST_UNSPACED: char = '\u{2E80}';

/// The hash of a stem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(pub u32);

/// A place other than a file's text in which a term can occur.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// The term is the whole of a defined name.
    Name = 1,
    FileName,
    Folder,
}

impl Term {
    /// Ignores case and separators, so `keep_alive`, `keepAlive` and `keepalive` are one term.
    pub fn of(name: &[u8]) -> Self {
        let (mut letters, mut length) = ([0; MAX_IDENTIFIER_BYTES], 0);
        for &byte in name.iter().take(MAX_IDENTIFIER_BYTES) {
            letters[length] = byte.to_ascii_lowercase();
            length += usize::from(!matches!(byte, b'_' | b'-'));
        }
        let fnv = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
        let hash = stem(&mut letters[..length]).iter().fold(0x811C_9DC5, fnv);
        Self(mix(hash))
    }

    pub fn within(self, field: Field) -> Self {
        Self(mix(self.0 ^ field as u32))
    }
}

fn mix(hash: u32) -> u32 {
    let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
    hash ^ (hash >> 13)
}

pub(crate) struct Token {
    pub term: Term,
    pub bytes: Range<usize>,
    /// The token is an identifier of several words, each of which came just before it.
    pub is_compound: bool,
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0);
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Yields the range of each run of letters, digits and underscores.
pub(crate) fn identifiers(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|it| is_identifier_byte(*it))?;
        let length = text[start..].iter().position(|it| !is_identifier_byte(*it));
        end = length.map_or(text.len(), |length| start + length);
        Some(start..end)
    })
}

/// Calls `emit` with each word of `text`, and with each identifier that has several.
pub(crate) fn tokenize(text: &[u8], mut emit: impl FnMut(Token)) {
    for range in identifiers(text) {
        match text[range.clone()].is_ascii() {
            true => split_ascii(text, range, &mut emit),
            false => split_unicode(text, range, &mut emit),
        }
    }
}

fn split_ascii(text: &[u8], range: Range<usize>, emit: &mut impl FnMut(Token)) {
    let token = |bytes: Range<usize>, is_compound| Token {
        term: Term::of(&text[bytes.clone()]),
        bytes,
        is_compound,
    };
    if !(2..=MAX_IDENTIFIER_BYTES).contains(&range.len()) {
        return;
    }
    if text[range.start].is_ascii_digit() {
        // Of numbers, only those as long as a status, an error code or a port are worth a term.
        if (3..=5).contains(&range.len()) && text[range.clone()].iter().all(u8::is_ascii_digit) {
            emit(token(range, false));
        }
        return;
    }
    let (mut start, mut words) = (range.start, 0);
    while start < range.end {
        if text[start] == b'_' {
            start += 1;
            continue;
        }
        let length = word_length(&text[start..range.end]);
        if length >= 2 + usize::from(text[start].is_ascii_digit()) {
            emit(token(start..start + length, false));
        }
        (start, words) = (start + length, words + 1);
    }
    if words > 1 {
        emit(token(range, true));
    }
}

/// Measures the first word of an identifier, which does not start with an underscore.
fn word_length(name: &[u8]) -> usize {
    let run = |from: usize, test: fn(&u8) -> bool| {
        from + name[from..].iter().take_while(|it| test(it)).count()
    };
    if name[0].is_ascii_digit() {
        return run(0, u8::is_ascii_digit);
    }
    let capitals = run(0, u8::is_ascii_uppercase);
    let end = run(capitals, u8::is_ascii_lowercase);
    // In `HTTPServer` the last capital starts the next word, but `URLs` is one word.
    match capitals > 1 && !matches!(name[capitals..end], [] | [b's']) {
        true => capitals - 1,
        false => end,
    }
}

fn split_unicode(text: &[u8], range: Range<usize>, emit: &mut impl FnMut(Token)) {
    #[derive(PartialEq)]
    enum Script {
        Spaced,
        Unspaced,
        Separator,
    }
    let script = |(_, c): &(usize, char)| match *c {
        c if !c.is_alphanumeric() && c != '_' => Script::Separator,
        FIRST_UNSPACED.. => Script::Unspaced,
        _ => Script::Spaced,
    };
    let run = String::from_utf8_lossy(&text[range.clone()]);
    if run.len() != range.len() {
        return;
    }
    let bytes_of = |chars: &[(usize, char)]| {
        let (last, c) = chars[chars.len() - 1];
        range.start + chars[0].0..range.start + last + c.len_utf8()
    };
    let word = |chars: &[(usize, char)]| {
        let lower: String = chars.iter().flat_map(|it| it.1.to_lowercase()).collect();
        Token {
            term: Term::of(lower.as_bytes()),
            bytes: bytes_of(chars),
            is_compound: false,
        }
    };
    let chars: Vec<_> = run.char_indices().collect();
    for chars in chars.chunk_by(|a, b| script(a) == script(b)) {
        match script(&chars[0]) {
            Script::Separator => {}
            Script::Unspaced => (chars.windows(chars.len().min(2))).for_each(|it| emit(word(it))),
            Script::Spaced if chars.iter().all(|it| it.1.is_ascii()) => {
                split_ascii(text, bytes_of(chars), emit);
            }
            Script::Spaced => chars
                .split(|it| it.1 == '_')
                .flat_map(|it| it.chunk_by(|a, b| !(a.1.is_lowercase() && b.1.is_uppercase())))
                .for_each(|it| emit(word(it))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str) -> String {
        let mut found = Vec::new();
        tokenize(text.as_bytes(), |token| found.push(&text[token.bytes]));
        found.join(" ")
    }

    #[test]
    fn identifiers_are_split_and_also_kept_whole() {
        assert_eq!(tokens("HTTPServer.x"), "HTTP Server HTTPServer");
        assert_eq!(tokens("__init__(getURLs)"), "init get URLs getURLs");
        assert_eq!(tokens("sha256 0xFF 404 7"), "sha 256 sha256 404");
        assert_eq!(Term::of(b"KEEP_ALIVE"), Term::of(b"keepAlive"));
    }

    #[test]
    fn other_scripts_have_words_too() {
        assert_eq!(tokens("größeÄndern—a_id"), "größe Ändern id a_id");
        assert_eq!(tokens("连接超时retry"), "连接 接超 超时 retry");
    }
}
