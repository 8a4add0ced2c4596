//! Gives all spellings of a name one form.
//!
//! Many filesystems ignore letter case and Unicode normalisation, and a file made on one system is
//! often checked out on another. So denials and protected paths ignore both, on every system.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

pub(crate) fn text(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // HFS+ skips these invisible characters when it compares names.
    let is_skipped = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let letters = text.nfd().filter(|c| !is_skipped(c));
    letters
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc()
        .collect()
}

/// Returns the form that all spellings of `path` share.
pub fn path(path: &Path) -> PathBuf {
    if path.as_os_str().is_ascii() {
        return path.as_os_str().to_ascii_lowercase().into();
    }
    let mut folded = Vec::with_capacity(path.as_os_str().len());
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        folded.extend(text(chunk.valid()).bytes());
        folded.extend(chunk.invalid());
    }
    OsString::from_vec(folded).into()
}

/// Lists each of the folded `names` in `root`, and each existing path that is another spelling of one.
pub(crate) fn spellings<'a>(root: &Path, names: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let names: Vec<_> = names.collect();
    let mut found: Vec<_> = names.iter().map(|name| root.join(name)).collect();
    let mut folders = vec![(root.to_owned(), PathBuf::new())];
    while let Some((folder, folded)) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = folded.join(path(entry.file_name().as_ref()));
            if names.contains(&name.as_path()) {
                found.extend(Some(entry.path()).filter(|it| !found.contains(it)));
            } else if names.iter().any(|it| it.starts_with(&name)) {
                folders.push((entry.path(), name));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn case_normalisation_and_invisible_characters_make_no_difference() {
        for (one, other) in [
            ("CAF\u{c9}", "cafe\u{301}"),
            ("\u{212a}ey", "key"),
            ("\u{17f}ecret", "SECRET"),
            (".g\u{200c}it", ".GIT"),
        ] {
            assert_eq!(text(one), text(other));
        }
        assert_ne!(text("caf\u{e9}"), text("cafe"));
    }
}
