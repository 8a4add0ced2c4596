//! Puts the values back into masked text that has been edited.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::marker::markers;
use crate::masker::Masker;

/// An edit wrote this marker where it represents no value of the file.
#[derive(Debug, PartialEq, Eq)]
pub struct NewMarker(pub String);

/// What the markers in one masked text represent.
pub struct Originals {
    masker: Masker,
    /// The masked text, or nothing if it has no markers.
    masked: String,
    /// The values, by the offsets of their markers. Any other marker was in the text already.
    values: HashMap<usize, String>,
}

impl Originals {
    /// Masks `text`, and keeps what [`Self::restore`] needs.
    pub fn take(masker: &Masker, text: &mut String) -> Self {
        let (mut values, mut shift) = (HashMap::new(), 0);
        for (range, marker) in masker.find(text.as_bytes()) {
            values.insert(
                range.start.wrapping_add_signed(shift),
                text[range.clone()].to_owned(),
            );
            shift += marker.len() as isize - range.len() as isize;
        }
        if !values.is_empty() {
            masker.mask_text(text);
        }
        let has_markers = !masker.is_empty() && markers(text).next().is_some();
        Self {
            masker: masker.clone(),
            masked: if has_markers {
                text.clone()
            } else {
                String::new()
            },
            values,
        }
    }

    /// Whether the text held any value.
    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    /// Returns the text to write. A marker may stay, move or go, but not multiply.
    pub fn restore<'a>(&self, edited: &'a str) -> Result<Cow<'a, str>, NewMarker> {
        if self.masker.is_empty() {
            return Ok(edited.into());
        }
        // Where a value is at stake, a marker with a changed name is refused too.
        let counts = |marker: &str| self.has_values() || self.masker.is_own_marker(marker);
        let (old, new) = (self.masked.as_bytes(), edited.as_bytes());
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let backwards = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = backwards.take_while(|(a, b)| a == b).count();
        let is_changed =
            |place: &Range<usize>, length: usize| place.end > head && place.start < length - tail;

        // Markers in the changed part are paired with the old ones there, in order.
        let mut unpaired: HashMap<&str, Vec<Option<&String>>> = HashMap::new();
        for place in markers(&self.masked).filter(|it| is_changed(it, old.len())) {
            let value = self.values.get(&place.start);
            unpaired
                .entry(&self.masked[place])
                .or_default()
                .insert(0, value);
        }
        let is_mixed = |values: &[Option<&String>]| values.iter().any(|it| *it != values[0]);
        let mixed: Vec<_> = unpaired
            .iter()
            .filter(|it| is_mixed(it.1))
            .map(|it| (*it.0, it.1.len()))
            .collect();

        let (mut restored, mut copied) = (String::with_capacity(edited.len()), 0);
        for place in markers(edited).filter(|it| counts(&edited[it.clone()])) {
            let marker = &edited[place.clone()];
            let value = match is_changed(&place, new.len()) {
                true => (unpaired.get_mut(marker).and_then(Vec::pop))
                    .ok_or_else(|| NewMarker(marker.into()))?,
                false if place.end <= head => self.values.get(&place.start),
                false => self.values.get(&(place.start + old.len() - new.len())),
            };
            restored.extend([&edited[copied..place.start], value.map_or(marker, |it| it)]);
            copied = place.end;
        }
        // If some of a value's and a look-alike's markers have gone, nothing tells which stayed.
        match mixed
            .iter()
            .find(|(marker, total)| (1..*total).contains(&unpaired[marker].len()))
        {
            Some((marker, _)) => Err(NewMarker((*marker).into())),
            None => Ok((restored + &edited[copied..]).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    fn edit(text: &str, change: impl Fn(&str) -> String) -> Result<String, NewMarker> {
        let mut text = text.to_owned();
        let originals = Originals::take(&Store::masker_of(&[("KEY", "made-up-0001")]), &mut text);
        originals.restore(&change(&text)).map(Cow::into_owned)
    }

    #[test]
    fn a_marker_may_stay_move_or_go() {
        let text = "a = made-up-0001\nb = 1\n";
        assert_eq!(
            edit(text, |it| it.replace("b =", "c =")).unwrap(),
            "a = made-up-0001\nc = 1\n"
        );
        assert_eq!(
            edit(text, |_| "b\nc = [masked:KEY];".into()).unwrap(),
            "b\nc = made-up-0001;"
        );
        assert_eq!(
            edit(text, |it| it.replace("[masked:KEY]", "env()")).unwrap(),
            "a = env()\nb = 1\n"
        );
    }

    #[test]
    fn a_new_or_renamed_marker_is_refused() {
        let refused = |marker: &str| Err(NewMarker(marker.into()));
        assert_eq!(edit("", |_| "[masked:KEY]".into()), refused("[masked:KEY]"));
        assert_eq!(
            edit("made-up-0001\n", |it| it.repeat(2)),
            refused("[masked:KEY]")
        );
        assert_eq!(
            edit("made-up-0001", |it| it.replace("KEY", "K")),
            refused("[masked:K]")
        );
        assert_eq!(
            edit("", |_| "[masked:EXAMPLE]".into()).unwrap(),
            "[masked:EXAMPLE]"
        );
    }

    #[test]
    fn marker_text_in_the_file_stays_text() {
        let text = "a [masked:KEY]\nb made-up-0001\nc";
        assert_eq!(
            edit(text, |it| format!("x{it}x")).unwrap(),
            format!("x{text}x")
        );
        assert_eq!(
            edit(text, |it| it.replace("a [masked:KEY]\n", "")).unwrap(),
            "b made-up-0001\nc"
        );
        assert!(edit(text, |_| "x [masked:KEY] x".into()).is_err());
    }
}
