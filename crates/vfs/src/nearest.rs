//! Guesses what a mistyped path meant.

use bstr::ByteSlice;

use crate::{RelPath, View};

const MAX_SUGGESTIONS: usize = 3;
const MAX_EDITS: usize = 2;

/// Returns files of the same or nearly the same name, with the closest whole path first.
pub(crate) fn paths(view: &View, missing: &RelPath) -> Vec<RelPath> {
    let lowered = |bytes: &[u8]| bytes.to_str_lossy().to_lowercase();
    let name = lowered(missing.file_name());
    let stem = |name: &[u8]| {
        name.rfind_byte(b'.')
            .filter(|&dot| dot > 0)
            .unwrap_or(name.len())
    };
    let wanted_stem = &name.as_bytes()[..stem(name.as_bytes())];
    let allowed = MAX_EDITS.min(name.len() / 4);
    let name_distance = |other: &[u8]| {
        let close_in_length = other.len().abs_diff(name.len()) <= allowed;
        let edits = close_in_length
            .then(|| strsim::osa_distance(&name, &lowered(other)))
            .filter(|&edits| edits <= allowed);
        edits.or_else(|| {
            other[..stem(other)]
                .eq_ignore_ascii_case(wanted_stem)
                .then_some(MAX_EDITS)
        })
    };
    let whole = lowered(missing.as_bytes());
    let rank = |path: &RelPath| {
        let in_name = name_distance(path.file_name())?;
        let in_path = strsim::levenshtein(&whole, &lowered(path.as_bytes()));
        Some((in_name * 4 + in_path, path.clone()))
    };
    let mut ranked: Vec<_> = view.files().filter_map(|(path, _)| rank(path)).collect();
    ranked.sort();
    ranked.truncate(MAX_SUGGESTIONS);
    ranked.into_iter().map(|(_, path)| path).collect()
}
