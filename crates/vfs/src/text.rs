//! Converts bytes to text and back. Line ends are never changed.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use secrets::Masker;

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
/// Gives the possible causes when [`looks_binary`] holds for a file of no known format.
pub const NOT_TEXT: &str =
    "it is binary, or its encoding is UTF-32 or UTF-16 with no BOM, which iconv converts";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Bytes that are not UTF-8 and have no BOM are shown so, because any byte survives a round
    /// trip. Their real encoding is unknown.
    Windows1252,
}

#[derive(Debug)]
pub struct Decoded<'a> {
    /// The text lacks the BOM.
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
    /// Malformed sequences were replaced, so encoding `text` would not give the same bytes.
    pub lossy: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} cannot be written in Windows-1252")]
pub struct Unencodable(pub char);

pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (encoding, (text, lossy)) = match bytes {
        [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8Bom, UTF_8.decode_with_bom_removal(bytes)),
        [0xFF, 0xFE, ..] if is_utf16(bytes) => {
            (Encoding::Utf16Le, UTF_16LE.decode_with_bom_removal(bytes))
        }
        [0xFE, 0xFF, ..] => (Encoding::Utf16Be, UTF_16BE.decode_with_bom_removal(bytes)),
        _ => match UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
            Some(text) => (Encoding::Utf8, (text, false)),
            None => (
                Encoding::Windows1252,
                (from_windows_1252(bytes).into(), false),
            ),
        },
    };
    Decoded {
        text,
        encoding,
        lossy,
    }
}

impl Encoding {
    /// Returns the bytes of `text`, with the BOM if this encoding has one.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        let marked_units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        Ok(match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf8Bom => [UTF8_BOM, text.as_bytes()].concat(),
            Self::Utf16Le => marked_units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked_units().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => {
                let (bytes, _, failed) = WINDOWS_1252.encode(text);
                let unmappable = |c: &char| WINDOWS_1252.encode(c.encode_utf8(&mut [0; 4])).2;
                if failed && let Some(c) = text.chars().find(unmappable) {
                    return Err(Unencodable(c));
                }
                bytes.into_owned()
            }
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf8Bom => "UTF-8 with BOM",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
            Self::Windows1252 => "Windows-1252",
        }
    }
}

/// Decodes all or part of a file that is not UTF-8.
pub fn from_windows_1252(bytes: &[u8]) -> String {
    WINDOWS_1252.decode_without_bom_handling(bytes).0.into()
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    // UTF-32LE's BOM starts with UTF-16LE's.
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) && !bytes.starts_with(b"\xFF\xFE\0\0")
}

/// Returns whether showing the bytes as text would be useless. Source code with a stray NUL is text.
pub fn looks_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(8192)];
    if is_utf16(head) || memchr::memchr(0, head).is_none() {
        return false;
    }
    let controls = head
        .iter()
        .filter(|&&b| b < 7 || (14..27).contains(&b) || (28..32).contains(&b))
        .count();
    controls > 2 && controls * 50 > head.len()
}

/// Masks the secrets in a file's bytes, and keeps its encoding.
pub fn mask(masker: &Masker, bytes: &mut Vec<u8>) {
    if masker.is_empty() || !is_utf16(bytes) {
        return masker.mask_bytes(bytes);
    }
    let Decoded { text, encoding, .. } = decode(bytes);
    if let Cow::Owned(masked) = masker.text(&text) {
        *bytes = encoding.encode(&masked).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_round_trips() {
        let all_bytes: Vec<u8> = (0..=255).collect();
        for bytes in [
            &b"caf\xC3\xA9\r\n"[..],
            b"\xEF\xBB\xBFa",
            b"\xFF\xFEa\0",
            b"\xFE\xFF\0a",
            &all_bytes,
        ] {
            let decoded = decode(bytes);
            assert!(!decoded.lossy);
            assert_eq!(decoded.encoding.encode(&decoded.text).unwrap(), bytes);
        }
    }

    #[test]
    fn a_character_outside_the_encoding_is_named() {
        assert_eq!(Encoding::Windows1252.encode("é→").unwrap_err().0, '→');
    }
}
