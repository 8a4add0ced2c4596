//! Chooses the files that may define a word, and remembers the choice while it holds.
//!
//! For a name such as `kfree`, screening its lines costs far more than parsing the few files left.

use std::sync::Arc;

use vfs::{Cursor, RelPath};

use super::{Project, ProjectError, word_pattern};
use crate::language::Family;
use crate::may_define;

/// Bounds memory for a word such as `int`. Past it, the answer says that it is partial.
const MAX_LINES: usize = 500_000;
/// When this few files hold a name, each is parsed, whatever its lines look like.
const FEW_FILES: usize = 6;
const MAX_UNLIKELY_FILES: usize = 100;
/// After more changes than this, searching again is cheaper than reading each changed file.
const MAX_CHANGES: usize = 64;
const REMEMBERED_WORDS: usize = 256;

pub(super) struct Shortlist {
    pub likely: Vec<RelPath>,
    /// Some of the files that only seem to use the word.
    pub unlikely: Vec<RelPath>,
    /// How many more of those there are.
    pub passed_over: usize,
    pub is_partial: bool,
}

/// Each with the point in the change log at which it held.
pub(crate) struct Shortlists(quick_cache::sync::Cache<String, (Arc<Shortlist>, Cursor)>);

impl Default for Shortlists {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(REMEMBERED_WORDS))
    }
}

impl Project<'_> {
    pub(super) fn shortlist(&self, word: &str) -> Result<Arc<Shortlist>, ProjectError> {
        let remembered = &self.syntax.shortlists.0;
        let shortlist = match remembered.get(word) {
            Some((shortlist, since)) if self.still_holds(&shortlist, word, since) => shortlist,
            _ => Arc::new(self.screen(word)?),
        };
        remembered.insert(word.to_owned(), (shortlist.clone(), self.view.cursor()));
        Ok(shortlist)
    }

    /// Whether no file that changed is on the list, or holds the word now.
    fn still_holds(&self, shortlist: &Shortlist, word: &str, since: Cursor) -> bool {
        let log = self.view.changes_since(since);
        let is_unaffected = |path: &RelPath| {
            !shortlist.likely.contains(path)
                && !shortlist.unlikely.contains(path)
                && (!is_code(path)
                    || self.view.get(path).is_none()
                    || self.text(path).is_ok_and(|text| !text.contains(word)))
        };
        !log.overflowed
            && log.changes.len() <= MAX_CHANGES
            && log.changes.iter().all(|(path, _)| is_unaffected(path))
    }

    fn screen(&self, word: &str) -> Result<Shortlist, ProjectError> {
        let mut files = self.search.lines(&word_pattern(word), MAX_LINES)?;
        let is_partial = files.iter().map(|(_, lines)| lines.len()).sum::<usize>() >= MAX_LINES;
        files.retain(|(path, _)| is_code(path));
        let is_few = files.len() <= FEW_FILES;
        let mut shortlist = Shortlist {
            likely: Vec::new(),
            unlikely: Vec::new(),
            passed_over: 0,
            is_partial,
        };
        for (path, lines) in files {
            if is_few
                || lines
                    .iter()
                    .any(|line| may_define(path.as_path(), line, word))
            {
                shortlist.likely.push(path);
            } else if shortlist.unlikely.len() < MAX_UNLIKELY_FILES {
                shortlist.unlikely.push(path);
            } else {
                shortlist.passed_over += 1;
            }
        }
        Ok(shortlist)
    }
}

fn is_code(path: &RelPath) -> bool {
    Family::of_code(path).is_some()
}
