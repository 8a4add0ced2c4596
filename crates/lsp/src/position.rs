//! LSP's positions and URIs, to and from byte offsets and paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub(crate) struct Range {
    pub start: Position,
}

/// What a server counts columns in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Units {
    Utf8,
    #[default]
    Utf16,
}

impl Units {
    fn of(self, character: char) -> usize {
        match self {
            Units::Utf8 => character.len_utf8(),
            Units::Utf16 => character.len_utf16(),
        }
    }
}

/// Converts positions in one text. To LSP a lone CR ends a line; to the rest of mcp-cli it does not.
pub(crate) struct Index<'a> {
    text: &'a str,
    units: Units,
    lsp_lines: Vec<usize>,
    lines: Vec<usize>,
}

/// A place as mcp-cli counts: the line from 1, and bytes and characters before it on that line.
pub(crate) struct Spot {
    pub line: usize,
    pub bytes: usize,
    pub characters: usize,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a str, units: Units) -> Self {
        let (mut lsp_lines, mut lines) = (vec![0], vec![0]);
        for (at, end) in text.match_indices(['\n', '\r']) {
            if end == "\n" {
                lines.push(at + 1);
            }
            if !text[at..].starts_with("\r\n") {
                lsp_lines.push(at + 1);
            }
        }
        Index {
            text,
            units,
            lsp_lines,
            lines,
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.lsp_lines.partition_point(|&start| start <= offset) - 1;
        Position {
            line,
            character: self.text[self.lsp_lines[line]..offset]
                .chars()
                .map(|c| self.units.of(c))
                .sum(),
        }
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn spot(&self, position: Position) -> Spot {
        let mut offset = self
            .lsp_lines
            .get(position.line)
            .copied()
            .unwrap_or(self.text.len());
        let mut column = 0;
        for character in self.text[offset..]
            .chars()
            .take_while(|c| !matches!(c, '\n' | '\r'))
        {
            column += self.units.of(character);
            if column > position.character {
                break;
            }
            offset += character.len_utf8();
        }
        // After a final newline there is no line that could be read.
        if offset == self.text.len() && self.text.ends_with('\n') {
            offset -= 1;
        }
        let line = self.lines.partition_point(|&start| start <= offset);
        let before = &self.text[self.lines[line - 1]..offset];
        Spot {
            line,
            bytes: before.len(),
            characters: before.chars().count(),
        }
    }
}

pub(crate) fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    format!(
        "file://{}",
        percent_encode(path.as_os_str().as_bytes(), ESCAPED)
    )
}

pub(crate) fn path(uri: &str) -> Option<PathBuf> {
    let encoded = uri
        .strip_prefix("file://")
        .or_else(|| uri.strip_prefix("file:"))?;
    Some(OsString::from_vec(percent_decode_str(encoded).collect()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_counted_in_the_servers_units() {
        let text = "a\r\né😀x\rz\n";
        for (units, character) in [(Units::Utf8, 6), (Units::Utf16, 3)] {
            let index = Index::new(text, units);
            let position = index.position(text.find('x').unwrap());
            assert_eq!(position, Position { line: 1, character });
            let spot = index.spot(position);
            assert_eq!((spot.line, spot.bytes, spot.characters), (2, 6, 2));
            assert_eq!(
                index
                    .spot(Position {
                        line: 2,
                        character: 0
                    })
                    .line,
                2,
                "after a lone CR"
            );
            assert_eq!(
                index
                    .spot(Position {
                        line: 99,
                        character: 99
                    })
                    .line,
                2
            );
        }
    }

    #[test]
    fn any_path_survives_its_uri() {
        let odd = Path::new(std::ffi::OsStr::from_bytes(b"/a b/#%\xff.c"));
        assert_eq!(uri(odd), "file:///a%20b/%23%25%FF.c");
        assert_eq!(path(&uri(odd)).unwrap(), odd);
    }
}
