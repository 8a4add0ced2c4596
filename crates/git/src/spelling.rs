//! The other spellings of a path, which git accepts in a clone that was made on a Mac.

use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use unicode_normalization::UnicodeNormalization;

use crate::layout::Layout;
use crate::paths;

/// Returns the form that all the spellings which a filesystem may take for one name share. Git
/// itself ignores only the case of ASCII letters.
pub fn folded(path: &[u8]) -> Vec<u8> {
    let folded = policy::fold_path(paths::os(path));
    folded.into_os_string().into_vec()
}

/// Returns the name that git gives a path under `core.precomposeUnicode`, if that is another.
pub fn precomposed(layout: &Layout, path: &[u8]) -> Option<Vec<u8>> {
    let composed = compose(str::from_utf8(path).ok().filter(|it| !it.is_ascii())?).into_bytes();
    // A clone that was copied to another system keeps the setting, though names differ there.
    let inode = |path| Some(layout.on_disk(path).symlink_metadata().ok()?.ino());
    let is_same_file = || cfg!(target_os = "macos") || inode(&composed) == inode(path);
    (composed != path && is_same_file()).then(|| composed.clone())
}

pub fn is_decomposed(path: &[u8]) -> bool {
    !path.is_ascii() && str::from_utf8(path).is_ok_and(|text| compose(text) != text)
}

/// Gives NFC, except in the ranges that Apple's converter leaves alone.
fn compose(text: &str) -> String {
    let is_kept = |c| matches!(c, '\u{2000}'..='\u{2fff}' | '\u{f900}'..='\u{faff}' | '\u{2f800}'..='\u{2faff}');
    let mut composed = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_kept) {
        let head = piece.strip_suffix(is_kept).unwrap_or(piece);
        composed.extend(head.nfc());
        composed.push_str(&piece[head.len()..]);
    }
    composed
}

#[cfg(test)]
mod tests {
    #[test]
    fn accents_are_composed_and_the_ohm_sign_is_kept() {
        assert_eq!(
            super::compose("e\u{301}\u{2126}/o\u{308}"),
            "\u{e9}\u{2126}/\u{f6}"
        );
    }
}
