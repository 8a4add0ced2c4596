//! Finds where a name is used as an identifier, outside comments and strings.
//!
//! Types play no part, so two methods of one name share their references.

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result};
use crate::language::{CodeRules, Language};
use crate::lines::Lines;
use crate::origin::Origin;
use crate::outline::Outline;
use crate::prefilter::word_offsets;
use crate::symbol::{Kind, Symbol};

/// Files are read in batches of this many, until there are enough references.
const BATCH_FILES: usize = 32;

/// A line that uses a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub path: RelPath,
    pub line: usize,
    pub text: String,
    /// The qualified name of the symbol that encloses the line.
    pub within: Option<String>,
}

#[derive(Debug, Default)]
pub struct References {
    /// The references are sorted by their file's [`Origin`], then by path and line.
    pub found: Vec<Reference>,
    /// The number of files that contain the word, but were not read because enough had been found.
    pub unread_files: usize,
    /// The files that contain the word, but could not be parsed.
    pub unparsed: Vec<RelPath>,
}

impl Project<'_> {
    /// Returns more than `wanted` uses of the identifier `name`, or all that there are. Definitions
    /// and declarations are left out. With `like`, only files that could import that file count.
    pub fn references(
        &self,
        name: &str,
        like: Option<&RelPath>,
        wanted: usize,
    ) -> Result<References> {
        let mut all = References::default();
        if name.is_empty() || name.contains('\n') {
            return Ok(all);
        }
        let language = like.and_then(|path| Language::of(path.as_path()));
        let counts = |rules| language.is_none_or(|it| it.code_rules() == Some(rules));
        let mut files = self.files_containing(&[name])?;
        files.retain(|path| CodeRules::of(path).is_some_and(counts));
        files.sort_by_cached_key(Origin::sort_key);
        let mut batches = files.chunks(BATCH_FILES);
        while all.found.len() <= wanted
            && let Some(batch) = batches.next()
        {
            let found = self.find_in_each(batch, &mut all.unparsed, |it| self.uses_in(it, name));
            all.found.extend(found?);
        }
        all.unread_files = batches.map(<[_]>::len).sum();
        Ok(all)
    }

    fn uses_in(&self, path: &RelPath, name: &str) -> Result<Vec<Reference>> {
        let file = self.parse(path, self.read(path)?)?;
        let (text, lines) = (&*file.text, Lines::new(&file.text));
        let non_code = self.syntax.non_code.analyse(path, text)?;
        let introduces = |it: &&Symbol| it.name == name && it.kind != Kind::Impl;
        let symbols = file.outline.symbols().iter().filter(introduces);
        let defined_at: Vec<_> = symbols.map(|it| it.name_offset).collect();
        let formats = CodeRules::of(path).is_some_and(|rules| rules.format_arguments);
        let is_code = |at: usize| {
            !non_code.contains(at)
                || formats && is_format_argument(&text[..at], &text[at + name.len()..])
        };
        let uses = word_offsets(text, name).filter(|at| is_code(*at) && !defined_at.contains(at));
        let reference = |line| Reference::at(path, &lines, Some(&file.outline), line);
        Ok(uses
            .map(|at| lines.line_at(at))
            .dedup()
            .map(reference)
            .collect())
    }
}

/// Tells from the text around a name whether it is used as in `"{name}"` or `"{name:?}"`.
fn is_format_argument(before: &str, after: &str) -> bool {
    let braces = before.len() - before.trim_end_matches('{').len();
    braces % 2 == 1 && after.starts_with(['}', ':']) && !after.starts_with("::")
}

impl Reference {
    pub fn at(path: &RelPath, lines: &Lines, outline: Option<&Outline>, line: usize) -> Self {
        Self {
            path: path.clone(),
            line,
            text: lines.get(line).to_owned(),
            within: outline.and_then(|it| Some(it.qualified_name(it.enclosing(line)?))),
        }
    }
}
