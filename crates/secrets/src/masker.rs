//! Replaces known values by their markers.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::finder::Finder;
use crate::marker::MARKER_START;
use crate::record::{Known, Record, Salt};

/// Fewer bytes than this of a value give nothing away, and often occur by chance.
const MIN_PART_BYTES: usize = 4;

/// Says whether a record's value, which has just been matched, is public.
pub(crate) type Judge = Box<dyn Fn(&Record, &[u8]) -> bool + Send + Sync>;

/// The values that were known at one moment. It is cheap to clone, and the default masks nothing.
#[derive(Clone, Default)]
pub struct Masker(Option<Arc<Values>>);

struct Values {
    serial: u64,
    finder: Finder,
    markers: HashSet<String>,
    longest: usize,
    judge: Judge,
}

impl Masker {
    pub(crate) fn new(records: &[Known], salt: Salt, judge: Judge) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let secret = || {
            records
                .iter()
                .filter(|it| it.0.is_public.get() != Some(&true))
        };
        let Some(longest) = secret().map(|it| it.0.length).max() else {
            return Self::default();
        };
        Self(Some(Arc::new(Values {
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            markers: secret().map(|it| it.0.marker.clone()).collect(),
            finder: Finder::new(secret().cloned().collect(), salt),
            longest,
            judge,
        })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Identifies this set of values, for keys of caches.
    pub fn serial(&self) -> u64 {
        self.0.as_ref().map_or(0, |it| it.serial)
    }

    /// Returns the length of the longest value.
    pub fn longest(&self) -> usize {
        self.0.as_ref().map_or(0, |it| it.longest)
    }

    /// Whether `marker` is one that represents a value.
    pub fn is_own_marker(&self, marker: &str) -> bool {
        self.0
            .as_ref()
            .is_some_and(|it| it.markers.contains(marker))
    }

    /// Returns where values occur, in order and without overlaps, each with its marker.
    pub fn find(&self, bytes: &[u8]) -> Vec<(Range<usize>, &str)> {
        let Some(values) = &self.0 else {
            return Vec::new();
        };
        let mut all = values.finder.find(bytes);
        all.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let mut found: Vec<(Range<usize>, &str)> = Vec::new();
        for (range, index) in all {
            let record = &values.finder.values[index].0;
            let overlaps = found.last().is_some_and(|last| range.start < last.0.end);
            if !overlaps && values.hides(record, bytes, range.clone()) {
                found.push((range, &record.marker));
            }
        }
        found
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let found = self.find(bytes);
        if found.is_empty() {
            return Cow::Borrowed(bytes);
        }
        let (mut masked, mut copied) = (Vec::with_capacity(bytes.len()), 0);
        for (range, marker) in found {
            masked.extend_from_slice(&bytes[copied..range.start]);
            masked.extend_from_slice(marker.as_bytes());
            copied = range.end;
        }
        masked.extend_from_slice(&bytes[copied..]);
        Cow::Owned(masked)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
        }
    }

    pub fn mask_bytes(&self, bytes: &mut Vec<u8>) {
        if let Cow::Owned(masked) = self.bytes(bytes) {
            *bytes = masked;
        }
    }

    pub fn mask_text(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = masked;
        }
    }

    /// Masks without moving any byte, by cutting each marker or padding it with `*`.
    pub fn overwrite(&self, bytes: &mut [u8]) {
        for (range, marker) in self.find(bytes) {
            let padded = marker.bytes().chain(std::iter::repeat(b'*'));
            bytes[range]
                .iter_mut()
                .zip(padded)
                .for_each(|(byte, new)| *byte = new);
        }
    }

    /// Returns how much of a stream's unmasked bytes can be masked now, whatever follows them.
    /// The length never splits a value or a UTF-8 character.
    pub fn settled(&self, bytes: &[u8]) -> usize {
        let last_line = memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        let mut end = bytes.len().saturating_sub(self.longest()).max(last_line);
        while end > last_line && bytes.get(end).is_some_and(|byte| byte & 0xc0 == 0x80) {
            end -= 1;
        }
        let found = self.find(&bytes[last_line..]).into_iter();
        let mut across = found.filter(|(range, _)| range.contains(&(end - last_line)));
        across
            .next()
            .map_or(end, |(range, _)| last_line + range.start)
    }

    /// Drops the start of a value from the end of masked text that was cut, or is unfinished.
    pub fn trim_cut_end<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let part = self.longest_part(bytes.len(), |value, length| {
            bytes.ends_with(&value[..length])
        });
        &bytes[..bytes.len() - part]
    }

    /// Drops the end of a value from the start of text that was cut.
    pub fn trim_cut_start<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let is_there = |value: &[u8], length| bytes.starts_with(&value[value.len() - length..]);
        &bytes[self.longest_part(bytes.len(), is_there)..]
    }

    fn longest_part(&self, limit: usize, is_there: impl Fn(&[u8], usize) -> bool) -> usize {
        let values = self.0.iter().flat_map(|it| &it.finder.values);
        let secret = values.filter(|it| it.0.is_public.get() != Some(&true));
        let parts = secret.filter_map(|(_, value)| {
            let value = value.as_ref()?;
            let mut lengths = MIN_PART_BYTES..value.len().min(limit + 1);
            lengths.rfind(|&length| is_there(value.as_bytes(), length))
        });
        parts.max().unwrap_or(0)
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Masker({})", self.serial())
    }
}

impl Values {
    /// A value may be another's name. It is left alone in that marker, so masking twice is safe.
    fn hides(&self, record: &Record, bytes: &[u8], range: Range<usize>) -> bool {
        let is_name = |byte: &&u8| crate::marker::is_name_char(char::from(**byte));
        let name = bytes[..range.start]
            .iter()
            .rev()
            .take(100)
            .take_while(is_name)
            .count();
        let is_in_marker = bytes[..range.start - name].ends_with(MARKER_START.as_bytes());
        !is_in_marker && !(self.judge)(record, &bytes[range])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masker() -> Masker {
        crate::Store::masker_of(&[
            ("A_KEY", "made-up-0001"),
            ("B_KEY", "made-up-0001-longer"),
            ("C_KEY", "LONG_A_KEY"),
            ("LONG_A_KEY", "é-made-up"),
        ])
    }

    #[test]
    fn the_longest_value_wins_and_masking_twice_changes_nothing() {
        let masker = masker();
        let masked = masker.text("made-up-0001-longer made-up-0001 é-made-up");
        assert_eq!(masked, "[masked:B_KEY] [masked:A_KEY] [masked:LONG_A_KEY]");
        assert_eq!(masker.text(&masked), masked);
    }

    #[test]
    fn a_stream_is_masked_alike_wherever_it_is_split() {
        let (masker, text) = (
            masker(),
            "€€made-up-0001-longer€made-up-0001é-made-up\nmade-up-0001".repeat(3),
        );
        for size in 1..text.len() {
            let (mut pending, mut masked) = (Vec::new(), Vec::new());
            for chunk in text.as_bytes().chunks(size) {
                pending.extend(chunk);
                let settled: Vec<_> = pending.drain(..masker.settled(&pending)).collect();
                masked.extend(&*masker.bytes(&settled));
            }
            masked.extend(&*masker.bytes(&pending));
            assert_eq!(String::from_utf8(masked).unwrap(), masker.text(&text));
        }
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_value() {
        assert_eq!(masker().trim_cut_end(b"key made-up-0"), b"key ");
        assert_eq!(masker().trim_cut_end(b"a custom"), b"a custom");
        assert_eq!(masker().trim_cut_start(b"up-0001 next"), b" next");
        let mut bytes = *b"made-up-0001 made-up-0001-longer";
        masker().overwrite(&mut bytes);
        assert_eq!(&bytes, b"[masked:A_KE [masked:B_KEY]*****");
    }
}
