//! Git's ignore rules, as they stand in one folder.

use std::sync::Arc;

use gix_glob::Pattern;

use crate::paths;

/// A chain of ignore files, from the nearest, which is the strongest, outwards.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<File>>);

struct File {
    folder: Vec<u8>,
    patterns: Vec<Pattern>,
    outer: Ignores,
}

impl Ignores {
    /// These rules, overridden by an ignore file in `folder`.
    pub fn with(&self, folder: &[u8], text: &[u8]) -> Self {
        let lines = paths::rule_lines(text).filter(|line| !line.starts_with(b"#"));
        let patterns = lines
            .filter_map(|line| Pattern::from_bytes(trim_spaces(line)))
            .collect();
        Self(Some(Arc::new(File {
            folder: folder.to_vec(),
            patterns,
            outer: self.clone(),
        })))
    }

    /// Judges the path alone: the caller knows whether a folder above it is ignored.
    pub fn cover(&self, path: &[u8], is_folder: bool) -> bool {
        std::iter::successors(self.0.as_deref(), |file| file.outer.0.as_deref())
            .find_map(|file| {
                file.patterns
                    .iter()
                    .rfind(|pattern| paths::matches(pattern, &file.folder, path, is_folder))
            })
            .is_some_and(|pattern| !pattern.is_negative())
    }
}

/// Drops trailing spaces, but for one that a backslash escapes.
fn trim_spaces(line: &[u8]) -> &[u8] {
    let end = line
        .iter()
        .rposition(|&byte| byte != b' ')
        .map_or(0, |last| last + 1);
    let backslashes = line[..end]
        .iter()
        .rev()
        .take_while(|&&byte| byte == b'\\')
        .count();
    &line[..line.len().min(end + backslashes % 2)]
}
