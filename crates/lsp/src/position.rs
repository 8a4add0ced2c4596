//! Converts LSP's positions and URIs to and from byte offsets and paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, TextDocumentIdentifier, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use syntax::Lines;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The encoding whose code units a server counts columns in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
        }
    }
}

/// Converts positions in one text. In LSP a lone CR ends a line, but in the rest of mcp-cli it does not.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    encoding: Encoding,
    lsp_starts: Vec<usize>,
    lines: Lines<'a>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let ends = text.match_indices(['\n', '\r']).map(|(at, _)| at);
        let starts = ends
            .filter(|&at| !text[at..].starts_with("\r\n"))
            .map(|at| at + 1);
        Self {
            text,
            encoding,
            lsp_starts: std::iter::once(0).chain(starts).collect(),
            lines: Lines::new(text),
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.lsp_starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.lsp_starts[line]..offset].chars();
        Position::new(line as u32, before.map(|c| self.encoding.width(c)).sum())
    }

    /// A position past the end of its line, or of the text, is taken for that end.
    pub fn offset(&self, position: Position) -> usize {
        let start = self.lsp_starts.get(position.line as usize);
        let (mut offset, mut column) = (start.copied().unwrap_or(self.text.len()), 0);
        for character in self.text[offset..].chars() {
            column += self.encoding.width(character);
            if column > position.character || matches!(character, '\n' | '\r') {
                break;
            }
            offset += character.len_utf8();
        }
        offset
    }

    /// Returns the line of a position, counted from 1, and the text before it on that line.
    pub fn locate(&self, position: Position) -> (usize, &'a str) {
        let mut offset = self.offset(position);
        // After a final newline there is no line that could be read.
        if offset == self.text.len() && self.text.ends_with('\n') {
            offset -= 1;
        }
        let line = self.lines.line_at(offset);
        (line, &self.text[self.lines.start_of(line)..offset])
    }
}

pub(crate) fn uri(path: &Path) -> Uri {
    let encoded = percent_encode(path.as_os_str().as_bytes(), ESCAPED);
    Uri(format!("file://{encoded}"))
}

pub(crate) fn document_id(path: &Path) -> TextDocumentIdentifier {
    TextDocumentIdentifier::new(uri(path))
}

pub(crate) fn path(Uri(uri): &Uri) -> Option<PathBuf> {
    let encoded = uri.strip_prefix("file://").or(uri.strip_prefix("file:"))?;
    Some(OsString::from_vec(percent_decode_str(encoded).collect()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_counted_in_the_servers_units() {
        let text = "a\r\né😀x\rz\n";
        for (encoding, character) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let index = LineIndex::new(text, encoding);
            let position = index.position(text.find('x').unwrap());
            assert_eq!(position, Position::new(1, character));
            assert_eq!(index.locate(position), (2, "é😀"));
            assert_eq!(index.locate(Position::new(2, 0)).0, 2, "after a lone CR");
            assert_eq!(index.locate(Position::new(99, 99)).0, 2);
        }
    }

    #[test]
    fn any_path_survives_its_uri() {
        let odd = Path::new(std::ffi::OsStr::from_bytes(b"/a b/#%\xff.c"));
        assert_eq!(uri(odd).0, "file:///a%20b/%23%25%FF.c");
        assert_eq!(path(&uri(odd)).unwrap(), odd);
    }
}
