//! One path as a call has left it so far, in memory.

use std::ops::{Range, RangeInclusive};

use vfs::text::{Encoding, UTF8_BOM, decode};
use vfs::{Location, RelPath};

use crate::error::Message;
use crate::store::{Change, Node};
use crate::text::Splice;
use crate::text::lines::Lines;
use crate::{Error, MAX_FILE_BYTES, Result};

pub(crate) struct Draft {
    pub location: Location,
    /// `after` lags behind `text` until [`Draft::flush`].
    pub change: Change,
    pub text: Option<Text>,
    /// Device and inode, for a file with several hard links.
    pub shared_inode: Option<(u64, u64)>,
}

impl Draft {
    pub fn path(&self) -> &RelPath {
        &self.location.path
    }

    pub fn exists(&self) -> bool {
        self.change.after.is_some()
    }

    /// The file's text, provided that writing it back would give the same bytes.
    pub fn text(&mut self) -> Result<&mut Text> {
        let path = &self.location.path;
        let text = match (self.text.take(), &self.change.after) {
            (Some(text), _) => text,
            (None, Some(Node::File { bytes, .. })) => Text::decode(bytes).ok_or_else(|| Error::NotText {
                path: path.clone(),
                problem: "it is not valid in its own encoding, so an edit would change other bytes too".into(),
            })?,
            (None, Some(Node::Link { .. })) => return Err(Error::NotAFile { path: path.clone() }),
            (None, None) => return Err(Error::Missing { path: path.clone() }),
        };
        Ok(self.text.insert(text))
    }

    pub fn put(&mut self, node: Option<Node>) {
        self.change.after = node;
        self.change.moved_from = None;
        self.text = None;
    }

    pub fn create(&mut self, content: &str) {
        self.put(Some(Node::File {
            bytes: content.into(),
            mode: None,
        }));
    }

    /// Sets or clears the execute bits, as git would.
    pub fn set_executable(&mut self, executable: bool) {
        if let Some(Node::File { mode, .. }) = &mut self.change.after {
            *mode = match (*mode, executable) {
                (None, false) => None,
                (None, true) => Some(0o755),
                (Some(mode), true) => Some(mode | (mode & 0o444) >> 2),
                (Some(mode), false) => Some(mode & !0o111),
            };
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        let (Some(text), Some(Node::File { bytes, .. })) = (&self.text, &mut self.change.after)
        else {
            return Ok(());
        };
        *bytes = text
            .encoding
            .encode(&text.string)
            .map_err(|error| Error::NotText {
                path: self.location.path.clone(),
                problem: format!("{error}; write it as an escape, or convert the file first"),
            })?;
        Ok(())
    }
}

/// Decoded text, with ranges that follow it through each splice.
pub(crate) struct Text {
    pub string: String,
    encoding: Encoding,
    landed: Vec<Range<usize>>,
    /// The parts that later items will search.
    pub scopes: Vec<Range<usize>>,
    pub inexact: bool,
}

impl Text {
    fn decode(bytes: &[u8]) -> Option<Text> {
        let decoded = decode(bytes);
        (!decoded.lossy).then(|| Text {
            string: decoded.text.into_owned(),
            encoding: decoded.encoding,
            landed: Vec::new(),
            scopes: Vec::new(),
            inexact: false,
        })
    }

    /// Whether the file starts with a BOM that `string` leaves out.
    pub fn hides_bom(&self) -> bool {
        matches!(
            self.encoding,
            Encoding::Utf8Bom | Encoding::Utf16Le | Encoding::Utf16Be
        )
    }

    /// Makes a UTF-8 BOM part of the text, as it is to `git diff`.
    pub fn expose_bom(&mut self) {
        if self.encoding == Encoding::Utf8Bom {
            self.encoding = Encoding::Utf8;
            self.string.insert(0, '\u{feff}');
            let shift = UTF8_BOM.len();
            self.landed
                .iter_mut()
                .for_each(|mark| *mark = mark.start + shift..mark.end + shift);
        }
    }

    /// Applies splices that are in order and do not overlap.
    pub fn splice(&mut self, path: &RelPath, splices: &[Splice]) -> Result<()> {
        let mut out = String::with_capacity(self.string.len());
        let mut placed = Vec::with_capacity(splices.len());
        let mut copied = 0;
        for Splice { range, new } in splices {
            out.push_str(&self.string[copied..range.start]);
            placed.push(out.len()..out.len() + new.len());
            out.push_str(new);
            copied = range.end;
            check_size(path, out.len() as u64)?;
        }
        out.push_str(&self.string[copied..]);

        // An offset inside a splice moves to the edge of the new text that keeps the mark widest.
        let follow = |offset: usize, edge: fn(&Range<usize>) -> usize| match splices
            .partition_point(|splice| splice.range.start < offset)
            .checked_sub(1)
        {
            None => offset,
            Some(at) if offset < splices[at].range.end => edge(&placed[at]),
            Some(at) => placed[at].end + (offset - splices[at].range.end),
        };
        for mark in self.landed.iter_mut().chain(&mut self.scopes) {
            *mark = follow(mark.start, |new| new.start)..follow(mark.end, |new| new.end);
        }
        for (splice, placed) in splices.iter().zip(placed) {
            let (head, tail) = shared_edges(
                self.string[splice.range.clone()].as_bytes(),
                splice.new.as_bytes(),
            );
            // Lines added after a line's last character start on the next line.
            let added = &splice.new.as_bytes()[head..splice.new.len() - tail];
            let skip = [&b"\n"[..], b"\r\n"]
                .iter()
                .find(|end| added.starts_with(end))
                .map_or(0, |end| end.len());
            self.landed
                .push(placed.start + head + skip..placed.end - tail);
        }
        self.string = out;
        Ok(())
    }

    /// The lines that splices changed, counted from 1, with neighbours merged.
    pub fn landed_lines(&self) -> Vec<RangeInclusive<usize>> {
        let lines = Lines::new(&self.string);
        let mut covered: Vec<_> = self
            .landed
            .iter()
            .map(|mark| lines.covering(mark))
            .collect();
        covered.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for range in covered {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        merged
            .into_iter()
            .map(|range| range.start + 1..=range.end)
            .collect()
    }
}

/// How many bytes `a` and `b` share at the start, and then at the end.
pub(crate) fn shared_edges(a: &[u8], b: &[u8]) -> (usize, usize) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..]
        .iter()
        .rev()
        .zip(b[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    (head, tail)
}

pub(crate) fn check_size(path: &RelPath, bytes: u64) -> Result<()> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let limit = MAX_FILE_BYTES >> 20;
    Err(Error::TooLarge(Message::naming(
        "",
        path,
        format!(
            " is or would be over {limit} MiB, the most that an edit takes; change it with a command"
        ),
    )))
}
