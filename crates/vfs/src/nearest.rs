//! Guesses what a mistyped path meant.

use bstr::ByteSlice;

use crate::{RelPath, View};

const MAX_SUGGESTIONS: usize = 3;
const MAX_EDITS: usize = 2;

/// Returns files of the same or nearly the same name, with the closest whole path first. If there
/// are none, it returns files of the same extension whose name and folder have all its words.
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
    let rank = |path: &RelPath, in_name: usize| {
        let in_path = strsim::levenshtein(&whole, &lowered(path.as_bytes()));
        (in_name * 4 + in_path, path.clone())
    };
    let files = || view.files().map(|(path, _)| path);
    let mut ranked =
        Vec::from_iter(files().filter_map(|it| Some(rank(it, name_distance(it.file_name())?))));
    let extension = &name.as_bytes()[wanted_stem.len()..];
    if ranked.is_empty() && !extension.is_empty() && words(wanted_stem).next().is_some() {
        let has_the_words = |path: &&RelPath| {
            let Some(path) = path.as_bytes().strip_suffix(extension) else {
                return false;
            };
            let own = || path.rsplit_str("/").take(2).flat_map(words);
            words(wanted_stem).all(|word| own().any(|it| it.eq_ignore_ascii_case(word)))
        };
        ranked.extend(files().filter(has_the_words).map(|it| rank(it, 0)));
    }
    ranked.sort();
    ranked.truncate(MAX_SUGGESTIONS);
    ranked.into_iter().map(|(_, path)| path).collect()
}

fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(u8::is_ascii_punctuation)
        .filter(|word| !word.is_empty())
}
