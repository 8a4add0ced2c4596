//! One file in memory, with the changes that a call has made to it so far.

use std::cell::OnceCell;
use std::ops::{Range, RangeInclusive};

use secrets::{Masker, NewMarker, Originals};
use vfs::text::{Encoding, NOT_TEXT, UTF8_BOM, decode, looks_binary};
use vfs::{LineTable, Location, RelPath};

use crate::limits::check_size;
use crate::store::{Change, Node};
use crate::text::lines::LineIndex;
use crate::text::{Splice, common_affixes, non_ascii};
use crate::{Error, Result};

const UNKNOWN_ENCODING: &str = "it is not UTF-8 and has no BOM, so its encoding is not certain, and only its ASCII text can be \
    changed. Use ASCII or an escape, or convert the file to UTF-8 with iconv first";

pub(crate) struct Draft {
    pub location: Location,
    /// `after` lags behind `text` until [`Draft::flush`].
    pub change: Change,
    pub text: Option<Text>,
    /// A file with several hard links has its device and inode here.
    pub shared_inode: Option<(u64, u64)>,
    pub masker: Masker,
}

impl Draft {
    pub fn path(&self) -> &RelPath {
        &self.location.path
    }

    pub fn exists(&self) -> bool {
        self.change.after.is_some()
    }

    /// Returns the file's masked text. It fails if encoding that text would not give the same bytes.
    pub fn text(&mut self) -> Result<&mut Text> {
        const LOSSY: &str =
            "it is not valid in its own encoding, so an edit would change other bytes too";
        let text = match (self.text.take(), &self.change.after) {
            (Some(text), _) => text,
            (None, Some(Node::File { bytes, .. })) if looks_binary(bytes) => {
                return Err(Error::NotText(self.path().clone(), NOT_TEXT.into()));
            }
            (None, Some(Node::File { bytes, .. })) => Text::decode(bytes, &self.masker)
                .ok_or_else(|| Error::NotText(self.path().clone(), LOSSY.into()))?,
            (None, Some(Node::Link { .. })) => return Err(Error::NotAFile(self.path().clone())),
            (None, None) => return Err(Error::Missing(self.path().clone())),
        };
        Ok(self.text.insert(text))
    }

    /// Applies splices that are in order and do not overlap.
    pub fn splice(&mut self, splices: &[Splice]) -> Result<()> {
        let path = self.path().clone();
        self.text()?.splice(&path, splices)
    }

    pub fn put(&mut self, node: Option<Node>) {
        self.change.after = node;
        self.change.moved_from = None;
        self.text = None;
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

    /// Makes this a new file that holds `text`.
    pub fn create(&mut self, text: &str) -> Result<()> {
        let originals = Originals::take(&self.masker, &mut String::new());
        originals.restore(text).map_err(new_marker(self.path()))?;
        self.put(Some(Node::file(text, None)));
        Ok(())
    }

    /// Encodes the edited text into `change.after`, with its secrets put back.
    pub fn flush(&mut self) -> Result<()> {
        if let (Some(text), Some(Node::File { bytes, .. })) = (&self.text, &mut self.change.after) {
            let restored = text.originals.restore(&text.string);
            let restored = restored.map_err(new_marker(&self.location.path))?;
            let is_safe = |new: &Vec<u8>| {
                text.encoding != Encoding::Windows1252 || !non_ascii::adds_any(bytes, new)
            };
            let encoded = text.encoding.encode(&restored).ok().filter(is_safe);
            *bytes = encoded.ok_or_else(|| {
                Error::NotText(self.location.path.clone(), UNKNOWN_ENCODING.into())
            })?;
        }
        Ok(())
    }
}

fn new_marker(path: &RelPath) -> impl Fn(NewMarker) -> Error {
    move |NewMarker(marker)| {
        let remedy = ", but that marker is not the secret that it hides. Keep the file's own markers \
                      as they are and add none: have the code read the variable, or copy the value \
                      with a command";
        Error::bad_request(&format!("this would write {marker} into "), path, remedy)
    }
}

/// A file's decoded text, with byte ranges that are adjusted after each splice.
pub(crate) struct Text {
    /// Edits apply to the text as it is shown, with markers in place of secrets.
    pub string: String,
    table: OnceCell<LineTable>,
    pub originals: Originals,
    encoding: Encoding,
    changed: Vec<Range<usize>>,
    /// Later items will search within these ranges.
    pub scopes: Vec<Range<usize>>,
    pub inexact: bool,
}

impl Text {
    fn decode(bytes: &[u8], masker: &Masker) -> Option<Text> {
        let decoded = decode(bytes);
        let mut string = decoded.text.into_owned();
        (!decoded.lossy).then(|| Text {
            originals: Originals::take(masker, &mut string),
            string,
            table: OnceCell::new(),
            encoding: decoded.encoding,
            changed: Vec::new(),
            scopes: Vec::new(),
            inexact: false,
        })
    }

    pub fn lines(&self) -> LineIndex<'_> {
        let text = &self.string;
        let table = self.table.get_or_init(|| LineTable::new(text.as_bytes()));
        LineIndex::with_table(text, table)
    }

    /// Returns whether the file starts with a BOM that `string` leaves out.
    pub fn hides_bom(&self) -> bool {
        !matches!(self.encoding, Encoding::Utf8 | Encoding::Windows1252)
    }

    /// Makes a UTF-8 BOM part of the text, as it is to `git diff`.
    pub fn expose_bom(&mut self) {
        if self.encoding == Encoding::Utf8Bom {
            self.encoding = Encoding::Utf8;
            self.string.insert(0, '\u{feff}');
            self.table.take();
            let shift = UTF8_BOM.len();
            for range in &mut self.changed {
                *range = range.start + shift..range.end + shift;
            }
        }
    }

    fn splice(&mut self, path: &RelPath, splices: &[Splice]) -> Result<()> {
        let added: usize = splices.iter().map(|it| it.new.len()).sum();
        let mut out = String::with_capacity(self.string.len() + added);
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

        // An offset inside a splice moves to the edge of the new text that keeps its range widest.
        let follow = |offset: usize, edge: fn(&Range<usize>) -> usize| match splices
            .partition_point(|splice| splice.range.start < offset)
            .checked_sub(1)
        {
            None => offset,
            Some(at) if offset < splices[at].range.end => edge(&placed[at]),
            Some(at) => placed[at].end + (offset - splices[at].range.end),
        };
        for range in self.changed.iter_mut().chain(&mut self.scopes) {
            *range = follow(range.start, |new| new.start)..follow(range.end, |new| new.end);
        }
        for (splice, placed) in splices.iter().zip(placed) {
            let old = &self.string[splice.range.clone()];
            let (head, tail) = common_affixes(old.as_bytes(), splice.new.as_bytes());
            let added = &splice.new.as_bytes()[head..splice.new.len() - tail];
            let earlier = self.string.as_bytes();
            let (start, end) = (splice.range.start + head, splice.range.end - tail);
            // Lines added after a line's last character start on the next line.
            let skip = match (added, earlier.get(start)) {
                ([b'\n', ..], None | Some(b'\n')) => 1,
                ([b'\r', b'\n', ..], None | Some(b'\r' | b'\n')) => 2,
                _ => 0,
            };
            // The rest of a line that was split is a changed line too.
            let is_split = added.ends_with(b"\n")
                && !matches!(earlier[..end].last(), None | Some(b'\n'))
                && !matches!(earlier.get(end), None | Some(b'\r' | b'\n'));
            self.changed
                .push(placed.start + head + skip..placed.end - tail + usize::from(is_split));
        }
        self.string = out;
        self.table.take();
        Ok(())
    }

    /// Returns the lines that splices changed, counted from 1, with adjacent ranges merged.
    pub fn changed_lines(&self) -> Vec<RangeInclusive<usize>> {
        let lines = self.lines();
        let mut covered: Vec<_> = self.changed.iter().map(|it| lines.covering(it)).collect();
        covered.sort_by_key(|range| range.start);
        covered.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        covered.iter().map(|it| it.start + 1..=it.end).collect()
    }
}
