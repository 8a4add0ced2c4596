//! Reads a file of any size in pieces of whole lines, with one piece in memory at a time.
//!
//! The file is read up to the length that it had when it was opened. A piece that is read again
//! must have the same hash, so lines from two versions of the file are never mixed.

use std::borrow::Cow;
use std::fs::File;
use std::io;

use encoding_rs::{UTF_16BE, UTF_16LE};
use memchr::{memchr, memchr_iter, memrchr};
use secrets::Masker;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::contents::read_up_to;
use crate::text::{self, Encoding, UTF8_BOM};
use crate::{Cancel, LineTable, Version};

const PIECE_BYTES: usize = 256 << 10;
/// A longer line comes in parts.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// Two parts of a line share at least this many bytes of text.
pub const OVERLAP_BYTES: usize = 24 << 10;

pub struct PagedFile {
    file: File,
    size: u64,
    /// This is what the BOM says, until [`PagedFile::summarize`] has seen every byte.
    encoding: Encoding,
    masker: Masker,
    cancel: Cancel,
    buffer: Vec<u8>,
    /// Holds the start and the hash of each piece so far.
    passed: Vec<(Position, u64)>,
    next: Position,
    /// The piece at this index of `passed` was the last to be excerpted. Its text is masked.
    loaded: Option<(usize, Vec<u8>, LineTable)>,
}

#[derive(Clone, Copy)]
struct Position {
    offset: u64,
    line: usize,
    is_mid_line: bool,
}

/// Some whole lines, or else a part of one line.
pub struct Piece<'a> {
    /// The bytes lack any BOM, are transcoded from UTF-16, and are not masked.
    pub bytes: Cow<'a, [u8]>,
    /// Lines count from 1.
    pub first_line: usize,
    pub starts_mid_line: bool,
    pub ends_mid_line: bool,
    /// These are the file's bytes up to the next piece.
    raw: &'a [u8],
    next: Position,
}

impl Piece<'_> {
    pub fn is_part(&self) -> bool {
        self.starts_mid_line || self.ends_mid_line
    }
}

/// What only a pass over the whole file can tell.
#[derive(Clone, Copy)]
pub struct Summary {
    pub lines: usize,
    pub encoding: Encoding,
    pub version: Version,
}

impl PagedFile {
    pub(crate) fn new(file: File, size: u64, masker: Masker, cancel: Cancel) -> io::Result<Self> {
        let mut head = [0; 4];
        let length = read_up_to(&file, &mut head, 0)?;
        let head = &head[..length];
        let has_bom = text::is_utf16(head) || head.starts_with(UTF8_BOM);
        Ok(Self {
            file,
            size,
            encoding: match has_bom {
                true => text::decode(head).encoding,
                false => Encoding::Utf8,
            },
            masker,
            cancel,
            buffer: Vec::new(),
            passed: Vec::new(),
            next: Position {
                offset: 0,
                line: 1,
                is_mid_line: false,
            },
            loaded: None,
        })
    }

    /// Returns the piece after the last one that any method has reached.
    pub fn next_piece(&mut self) -> io::Result<Option<Piece<'_>>> {
        if self.cancel.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let start = self.next;
        let piece = read_piece(
            &self.file,
            self.size,
            self.encoding,
            start,
            &mut self.buffer,
        )?;
        if let Some(piece) = &piece {
            self.passed.push((start, xxh3_64(piece.raw)));
            self.next = piece.next;
        }
        Ok(piece)
    }

    /// Reads the whole file, and must be the first call. Returns `None` if it starts like a binary.
    pub fn summarize(&mut self) -> io::Result<Option<Summary>> {
        let (mut hasher, mut is_utf8, mut ends_line) = (Xxh3::new(), true, true);
        let mut is_first = true;
        while let Some(piece) = self.next_piece()? {
            let head = &piece.bytes[..piece.bytes.len().min(8192)];
            if std::mem::take(&mut is_first) && head.contains(&0) {
                return Ok(None);
            }
            hasher.update(piece.raw);
            is_utf8 = is_utf8
                && encoding_rs::Encoding::utf8_valid_up_to(&piece.bytes) == piece.bytes.len();
            ends_line = piece.bytes.last().is_none_or(|&last| last == b'\n');
        }
        if self.encoding == Encoding::Utf8 && !is_utf8 {
            self.encoding = Encoding::Windows1252;
        }
        Ok(Some(Summary {
            lines: self.next.line - usize::from(ends_line),
            encoding: self.encoding,
            version: Version(hasher.digest128()),
        }))
    }

    /// Returns `line`, or the number of the last line if the file ends before it.
    pub fn clamp(&mut self, line: usize) -> io::Result<usize> {
        while self.next.line <= line && self.next_piece()?.is_some() {}
        let last = self.next.line;
        let has_last = line >= last && !self.excerpt(last, last, 0)?.is_empty();
        Ok(line.min(last - usize::from(!has_last)))
    }

    /// Returns the masked lines `first` to `last`, with their line ends. It stops once it has more
    /// than `max_bytes`, and before a line that is longer than [`MAX_LINE_BYTES`].
    pub fn excerpt(&mut self, first: usize, last: usize, max_bytes: usize) -> io::Result<String> {
        let (mut bytes, mut line) = (Vec::new(), first);
        while line <= last && bytes.len() <= max_bytes {
            let Some((text, table, first_line)) = self.load(line)? else {
                break;
            };
            let start = table.start(text, line - first_line);
            let fitting = table.index_at(text, start.saturating_add(max_bytes - bytes.len()));
            let end = fitting.min(last - first_line) + 1;
            if start == text.len() {
                break;
            }
            bytes.extend_from_slice(&text[start..table.start(text, end)]);
            line = first_line + end;
        }
        Ok(match (self.encoding, str::from_utf8(&bytes)) {
            (Encoding::Windows1252, _) | (Encoding::Utf8, Err(_)) => {
                text::from_windows_1252(&bytes)
            }
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    /// Returns one masked line without its line end, if it can be had.
    pub fn line(&mut self, number: usize) -> Option<String> {
        let text = self.excerpt(number, number, 0).ok()?;
        text.lines().next().map(str::to_owned)
    }

    /// Frees the memory that the last piece took.
    pub fn release(&mut self) {
        (self.buffer, self.loaded) = Default::default();
    }

    /// Returns the piece that holds all of `line`, and the number of its first line.
    fn load(&mut self, line: usize) -> io::Result<Option<(&[u8], &LineTable, usize)>> {
        while self.next.line <= line && self.next_piece()?.is_some() {}
        let after = self.passed.partition_point(|(start, _)| start.line <= line);
        let Some(index) = after.checked_sub(1) else {
            return Ok(None);
        };
        let (start, hash) = self.passed[index];
        if start.is_mid_line {
            return Ok(None);
        }
        if self.loaded.as_ref().is_none_or(|it| it.0 != index) {
            let piece = read_piece(
                &self.file,
                self.size,
                self.encoding,
                start,
                &mut self.buffer,
            )?;
            let piece = piece.filter(|it| xxh3_64(it.raw) == hash);
            let changed = || io::Error::other("it was rewritten during the read; try again");
            let text = self
                .masker
                .bytes(&piece.ok_or_else(changed)?.bytes)
                .into_owned();
            let table = LineTable::new(&text);
            self.loaded = Some((index, text, table));
        }
        Ok(self
            .loaded
            .as_ref()
            .map(|it| (&it.1[..], &it.2, start.line)))
    }
}

/// Reads the piece at `start`. The last part of a line ends with that line.
fn read_piece<'a>(
    file: &File,
    size: u64,
    encoding: Encoding,
    start: Position,
    buffer: &'a mut Vec<u8>,
) -> io::Result<Option<Piece<'a>>> {
    let left = usize::try_from(size - start.offset).unwrap_or(usize::MAX);
    let (mut wanted, mut filled) = (PIECE_BYTES, 0);
    let (end, ends_mid_line) = loop {
        buffer.resize(buffer.len().max(wanted.min(left)), 0);
        let space = &mut buffer[filled..wanted.min(left)];
        filled += read_up_to(file, space, start.offset + filled as u64)?;
        match line_end(&buffer[..filled], encoding, start.is_mid_line) {
            Some(end) if start.is_mid_line || filled == wanted => break (end, false),
            _ if filled < wanted => break (filled, false),
            _ if start.is_mid_line || wanted >= MAX_LINE_BYTES => {
                break (boundary(buffer, filled - 2, encoding), true);
            }
            _ => wanted *= 2,
        }
    };
    if end == 0 {
        return Ok(None);
    }
    let advance = match ends_mid_line {
        // UTF-16 may shrink to a half, and a boundary may lie a few bytes off.
        true => boundary(buffer, end - 2 * OVERLAP_BYTES - 8, encoding),
        false => end,
    };
    let is_first = start.offset == 0;
    let bytes = match utf16(encoding) {
        Some(utf16) => {
            let units = &buffer[if is_first { 2.min(end) } else { 0 }..end];
            let text = utf16.decode_without_bom_handling(units).0;
            Cow::Owned(text.into_owned().into_bytes())
        }
        None => {
            let bytes = &buffer[..end];
            let after_bom = bytes.strip_prefix(UTF8_BOM).filter(|_| is_first);
            Cow::Borrowed(after_bom.unwrap_or(bytes))
        }
    };
    Ok(Some(Piece {
        next: Position {
            offset: start.offset + advance as u64,
            line: start.line + memchr_iter(b'\n', &bytes).count(),
            is_mid_line: ends_mid_line,
        },
        bytes,
        first_line: start.line,
        starts_mid_line: start.is_mid_line,
        ends_mid_line,
        raw: &buffer[..advance],
    }))
}

fn utf16(encoding: Encoding) -> Option<&'static encoding_rs::Encoding> {
    match encoding {
        Encoding::Utf16Le => Some(UTF_16LE),
        Encoding::Utf16Be => Some(UTF_16BE),
        _ => None,
    }
}

/// Returns the offset after the last line end in `raw`, or after the `first`.
fn line_end(raw: &[u8], encoding: Encoding, first: bool) -> Option<usize> {
    let newline = match encoding {
        Encoding::Utf16Le => *b"\n\0",
        Encoding::Utf16Be => *b"\0\n",
        _ if first => return memchr(b'\n', raw).map(|at| at + 1),
        _ => return memrchr(b'\n', raw).map(|at| at + 1),
    };
    let mut units = raw.chunks_exact(2);
    let index = match first {
        true => units.position(|unit| unit == newline),
        false => units.rposition(|unit| unit == newline),
    };
    index.map(|index| 2 * index + 2)
}

/// Moves an even `offset` back to where a UTF-8 character starts. UTF-16 may be cut at any unit.
fn boundary(raw: &[u8], offset: usize, encoding: Encoding) -> usize {
    let starts_character = |&at: &usize| utf16(encoding).is_some() || raw[at] & 0xC0 != 0x80;
    (offset - 3..=offset)
        .rfind(starts_character)
        .unwrap_or(offset)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::FileExt;

    use super::*;

    fn paged(bytes: &[u8]) -> PagedFile {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        PagedFile::new(file, bytes.len() as u64, Masker::default(), Cancel::new()).unwrap()
    }

    #[test]
    fn excerpts_agree_with_the_decoded_file() {
        let lines: String = (0..30_000)
            .map(|n| format!("{n} é {}\r\n", "x".repeat(n % 23)))
            .collect();
        let text = format!("{lines}{}\n{lines}end", "é".repeat(PIECE_BYTES));
        let all: Vec<_> = text.split_inclusive('\n').collect();
        for encoding in [
            Encoding::Utf8,
            Encoding::Utf8Bom,
            Encoding::Utf16Le,
            Encoding::Utf16Be,
        ] {
            let bytes = encoding.encode(&text).unwrap();
            assert_eq!(paged(&bytes).clamp(usize::MAX).unwrap(), all.len());
            let mut file = paged(&bytes);
            let summary = file.summarize().unwrap().unwrap();
            assert_eq!((summary.lines, summary.encoding), (all.len(), encoding));
            assert_eq!(summary.version, Version::of(&bytes));
            assert!(file.excerpt(1, usize::MAX, usize::MAX).unwrap() == text);
            for first in [60_002, 1, 29_999, 45_678] {
                let expected = all[first - 1..all.len().min(first + 2)].concat();
                assert!(file.excerpt(first, first + 2, usize::MAX).unwrap() == expected);
                assert_eq!(file.excerpt(first, usize::MAX, 0).unwrap(), all[first - 1]);
            }
            assert_eq!(file.line(all.len() + 1), None);
        }
    }

    #[test]
    fn a_line_that_is_too_long_is_counted_but_not_returned() {
        let text = format!("a\n{}\nb\n", "é".repeat(MAX_LINE_BYTES / 2 + PIECE_BYTES));
        let mut file = paged(text.as_bytes());
        let summary = file.summarize().unwrap().unwrap();
        assert_eq!((summary.lines, summary.encoding), (3, Encoding::Utf8));
        assert_eq!(summary.version, Version::of(text.as_bytes()));
        assert_eq!(
            [1, 2, 3].map(|it| file.line(it)),
            [Some("a".into()), None, Some("b".into())]
        );
    }

    #[test]
    fn a_rewritten_piece_is_an_error() {
        let mut file = paged(b"one\ntwo\n");
        file.summarize().unwrap();
        file.file.write_all_at(b"1\n\n", 0).unwrap();
        assert!(file.excerpt(2, 2, 0).is_err());
    }
}
