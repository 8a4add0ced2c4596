//! Chooses the files that may define a word, and caches the choice until a change affects it.
//!
//! For a name such as `kfree`, prefiltering its lines costs far more than parsing the files left.

use std::sync::Arc;

use vfs::{Cursor, RelPath};

use super::context::{Project, Result, word_pattern};
use crate::engine::Candidates;
use crate::language::CodeRules;
use crate::languages::{is_unparsed_source, may_be_script};
use crate::prefilter::Occurrence;

/// This limit bounds the memory for a word such as `int`. Past it, the answer is marked partial.
const MAX_LINES: usize = 500_000;
/// When this few files contain a word, each is parsed, whatever its lines look like.
const FEW_FILES: usize = 6;
const MAX_UNLIKELY_FILES: usize = 100;
/// After more changes than this, searching again is cheaper than reading each changed file.
const MAX_CHANGES: usize = 64;

impl Project<'_> {
    pub(super) fn candidates(&self, word: &str) -> Result<Arc<Candidates>> {
        let cache = &self.syntax.candidates;
        let candidates = match cache.get(word) {
            Some((cached, since)) if self.are_current(&cached, word, since) => cached,
            _ => Arc::new(self.prefilter(word)?),
        };
        cache.insert(word.to_owned(), (candidates.clone(), self.view.cursor()));
        Ok(candidates)
    }

    /// Returns true if no file that has changed is a candidate, or now contains the word.
    fn are_current(&self, candidates: &Candidates, word: &str, since: Cursor) -> bool {
        let log = self.view.changes_since(since);
        let is_unaffected = |path: &RelPath| {
            !candidates.likely.contains(path)
                && !candidates.unlikely.contains(path)
                && !candidates.foreign.iter().any(|it| it.0 == *path)
                && (CodeRules::of(path).is_none()
                    && !is_unparsed_source(path.as_path())
                    && !may_be_script(path.as_path())
                    || self.view.get(path).is_none()
                    || self.read(path).is_ok_and(|text| !text.contains(word)))
        };
        !log.overflowed
            && log.changes.len() <= MAX_CHANGES
            && log.changes.iter().all(|(path, _)| is_unaffected(path))
    }

    fn prefilter(&self, word: &str) -> Result<Candidates> {
        let files = self.search.lines(&word_pattern(word), MAX_LINES)?;
        let mut candidates = Candidates {
            is_partial: files.iter().map(|(_, lines)| lines.len()).sum::<usize>() >= MAX_LINES,
            ..Candidates::default()
        };
        for (path, lines) in files.iter().filter(|it| is_unparsed_source(it.0.as_path())) {
            let mut occurrences = lines.iter().flat_map(|line| Occurrence::all(line, word));
            candidates
                .foreign
                .push((path.clone(), occurrences.any(|it| it.looks_defined())));
        }
        let with_language = |(path, lines)| {
            let language = self.language_of(&path).filter(|it| it.is_code())?;
            Some((path, lines, language))
        };
        let files: Vec<(RelPath, Vec<String>, _)> =
            files.into_iter().filter_map(with_language).collect();
        let is_few = files.len() <= FEW_FILES;
        for (path, lines, language) in files {
            if is_few || lines.iter().any(|it| language.line_may_define(it, word)) {
                candidates.likely.push(path);
            } else if candidates.unlikely.len() < MAX_UNLIKELY_FILES {
                candidates.unlikely.push(path);
            } else {
                candidates.unlisted += 1;
            }
        }
        Ok(candidates)
    }
}
