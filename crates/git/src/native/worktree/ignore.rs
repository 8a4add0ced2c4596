//! The ignore rules that apply in one folder.

use std::iter;
use std::path::PathBuf;
use std::sync::Arc;

use gix_glob::pattern::Case;
use gix_ignore::Search;

use crate::paths;

/// A linked list of ignore files. The nearest comes first, and overrides the others.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<IgnoreFile>>);

struct IgnoreFile {
    folder: Vec<u8>,
    patterns: Search,
    outer: Ignores,
}

impl Ignores {
    /// Returns these rules, overridden by the `text` of an ignore file in `folder`.
    pub fn with(&self, folder: &[u8], text: &[u8]) -> Self {
        let mut patterns = Search::default();
        patterns
            .add_patterns_buffer(text, PathBuf::new(), None, Default::default())
            .expect("only resolving a root can fail, and none is given");
        Self(Some(Arc::new(IgnoreFile {
            folder: folder.to_vec(),
            patterns,
            outer: self.clone(),
        })))
    }

    /// Tests the path alone. The caller must check whether a folder above it is ignored.
    pub fn matches(&self, path: &[u8], is_folder: bool) -> bool {
        self.matches_in(Case::Sensitive, path, is_folder)
    }

    pub(super) fn matches_in(&self, case: Case, path: &[u8], is_folder: bool) -> bool {
        let mut files = iter::successors(self.0.as_deref(), |file| file.outer.0.as_deref());
        let found = files.find_map(|file| {
            let (patterns, path) = (&file.patterns, paths::strip(path, &file.folder)?);
            patterns.pattern_matching_relative_path(path.into(), Some(is_folder), case)
        });
        found.is_some_and(|found| !found.pattern.is_negative())
    }
}
