//! Finds where a name is used: as an identifier, outside comments and strings.
//!
//! Types play no part, so two methods of one name share their references.

use std::ops::Range;

use vfs::RelPath;

use super::{Project, ProjectError};
use crate::language::Family;
use crate::screen::occurrences;
use crate::{Kind, Language, Lines, Origin, Outline, Symbol};

/// Files are read in batches of this many, until there are enough references.
const BATCH_FILES: usize = 32;

/// A line that uses a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub path: RelPath,
    pub line: usize,
    pub text: String,
    /// The qualified name of the symbol that holds the line.
    pub within: Option<String>,
}

#[derive(Debug, Default)]
pub struct References {
    /// Source first, then tests, vendored and generated files; then by path and line.
    pub found: Vec<Reference>,
    /// How many more files hold the word, but were not needed to reach the number wanted.
    pub unread_files: usize,
    /// Files that hold the word, but could not be parsed.
    pub unparsed: Vec<RelPath>,
}

impl Project<'_> {
    /// More than `wanted` uses of the identifier `name`, or all that there are. Its definitions
    /// and declarations are left out. With `like`, only files that can import that one count.
    pub fn references(
        &self,
        name: &str,
        like: Option<&RelPath>,
        wanted: usize,
    ) -> Result<References, ProjectError> {
        if name.is_empty() || name.contains('\n') {
            return Ok(References::default());
        }
        let family = like
            .and_then(|path| Language::of(path.as_path()))
            .map(|it| it.family);
        let counts =
            |it: &Language| it.is_code() && family.is_none_or(|family| family == it.family);
        let mut files = self.files_holding([name].into_iter())?;
        files.retain(|path| Language::of(path.as_path()).is_some_and(counts));
        files.sort_by_cached_key(|path| (Origin::of(path.as_path()), path.clone()));
        let mut all = References {
            unread_files: files.len(),
            ..Default::default()
        };
        for batch in files.chunks(BATCH_FILES) {
            let results = parallel::map(batch, |path| self.references_in(path, name));
            self.check_cancelled()?;
            for (path, result) in batch.iter().zip(results) {
                match result {
                    Ok(found) => all.found.extend(found),
                    Err(_) => all.unparsed.push(path.clone()),
                }
            }
            all.unread_files -= batch.len();
            if all.found.len() > wanted {
                break;
            }
        }
        Ok(all)
    }

    fn references_in(&self, path: &RelPath, name: &str) -> Result<Vec<Reference>, ProjectError> {
        let text = self.text(path)?;
        let outline = self.outline_of(path, &text)?;
        let prose = self.analysis(&self.syntax.prose, path, &text)?;
        let introduces = |it: &&Symbol| it.name == name && it.kind != Kind::Impl;
        let defined: Vec<_> = outline
            .symbols()
            .iter()
            .filter(introduces)
            .map(|it| it.name_offset)
            .collect();
        let lines = Lines::new(&text);
        let is_rust = Family::of_code(path) == Some(Family::Rust);
        let is_code = |at: usize| {
            !prose.contains(at) || is_rust && is_format_argument(&text, at..at + name.len())
        };
        let mut numbers: Vec<_> = occurrences(&text, name)
            .filter(|offset| is_code(*offset) && !defined.contains(offset))
            .map(|offset| lines.line_at(offset))
            .collect();
        numbers.dedup();
        Ok(numbers
            .into_iter()
            .map(|line| Reference::at(path, &lines, Some(&outline), line))
            .collect())
    }
}

/// Rust's `"{name}"` and `"{name:?}"` use a name from inside a string.
fn is_format_argument(text: &str, name: Range<usize>) -> bool {
    let (before, after) = (&text[..name.start], &text[name.end..]);
    let braces = before.len() - before.trim_end_matches('{').len();
    braces % 2 == 1 && after.starts_with(['}', ':']) && !after.starts_with("::")
}

impl Reference {
    pub fn at(path: &RelPath, lines: &Lines, outline: Option<&Outline>, line: usize) -> Self {
        let within = outline.and_then(|it| Some(it.qualified_name(it.enclosing(line)?)));
        Self {
            path: path.clone(),
            line,
            text: lines.get(line).to_owned(),
            within,
        }
    }
}
