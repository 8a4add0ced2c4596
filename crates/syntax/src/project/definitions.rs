//! Finds where a name is defined. The search index picks the files, and their outlines decide.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Definition, ParsedFile, Project, Result};
use crate::language::{CodeRules, Language};
use crate::languages::may_define;
use crate::lines::Lines;
use crate::name::{Name, nearest, prefer};
use crate::origin::Origin;
use crate::outline::Outline;
use crate::prefilter::identifiers;
use crate::symbol::Symbol;

/// For a misspelt name, this many similar lines are read, and this many similar names are tried.
const MAX_SIMILAR_LINES: usize = 20_000;
const MAX_SIMILAR_NAMES: usize = 12;

#[derive(Default)]
pub struct Definitions {
    /// The definitions are sorted by their file's [`Origin`], then by path and line.
    pub found: Vec<Definition>,
    /// The files that may define the name, but could not be parsed, wholly or in part.
    pub unparsed: Vec<RelPath>,
    /// The source files in other languages that may define the name.
    pub foreign: Vec<RelPath>,
    /// The word is so common that only its first half million lines were considered.
    pub is_partial: bool,
    /// If no likely file had a definition, this counts the files with the name that went unparsed.
    pub unread_files: usize,
}

impl Project<'_> {
    /// Returns every definition of `name`, or its declarations when it has no definition.
    ///
    /// Leading qualifiers may name folders, files or crates: `vfs::Version::of`, `os.path.join`.
    pub fn definitions(&self, name: &str) -> Result<Definitions> {
        self.definitions_among(name, None)
    }

    /// Works as [`Self::definitions`] does. With `rules`, it parses only the files that follow them.
    pub(super) fn definitions_among(
        &self,
        name: &str,
        rules: Option<&CodeRules>,
    ) -> Result<Definitions> {
        let name = Name::new(name);
        let word = name.word();
        let mut all = Definitions::default();
        if word.is_empty() || word.contains('\n') {
            return Ok(all);
        }
        let candidates = self.candidates(word)?;
        let [likely, unlikely] = [&candidates.likely, &candidates.unlikely].map(|files| {
            let is_wanted = |it: &&RelPath| rules.is_none() || self.rules_of(it) == rules;
            Vec::from_iter(files.iter().filter(is_wanted).cloned())
        });
        let find = |path: &RelPath| self.definitions_in(path, &name);
        let defines = |it: &Definition| it.symbol.kind.is_definition();
        let mut found = self.find_in_each(&likely, &mut all.unparsed, find)?;
        if !found.iter().any(defines) {
            found.extend(self.find_in_each(&unlikely, &mut all.unparsed, find)?);
            all.unread_files = candidates.unlisted;
        }
        let settled: HashSet<_> = found
            .iter()
            .map(|it| &it.path)
            .chain(&all.unparsed)
            .collect();
        let may_hide = |it: &&RelPath| !settled.contains(it) && self.may_hide_definition(it, word);
        let doubtful = Vec::from_iter(likely.iter().filter(may_hide).cloned());
        all.unparsed.extend(doubtful);
        let foreign = candidates
            .foreign
            .iter()
            .filter(|(_, looks_defined)| *looks_defined || found.is_empty());
        all.foreign = foreign.map(|(path, _)| path.clone()).collect();
        found.sort_by_cached_key(|it| Origin::sort_key(&it.path));
        all.found = prefer(found, defines);
        all.is_partial = candidates.is_partial;
        Ok(all)
    }

    /// Returns whether a line that the grammar could not parse may define `word`.
    fn may_hide_definition(&self, path: &RelPath, word: &str) -> bool {
        let outline = self
            .analyse(&self.syntax.outlines, path)
            .unwrap_or_default();
        !outline.unparsed().is_empty()
            && self.read(path).is_ok_and(|text| {
                let (lines, mut numbers) = (
                    Lines::new(&text),
                    outline.unparsed().iter().cloned().flatten(),
                );
                let language = Language::of_text(path.as_path(), &text);
                numbers.any(|line| {
                    language.is_some_and(|it| it.line_may_define(lines.get(line), word))
                })
            })
    }

    fn definitions_in(&self, path: &RelPath, name: &Name) -> Result<Vec<Definition>> {
        // Only a file that defines the name needs its text.
        let outline = self.analyse(&self.syntax.outlines, path)?;
        if named_in(&outline, path, name.clone()).is_empty() {
            return Ok(Vec::new());
        }
        let file = self.parse(path, self.read(path)?)?;
        let symbols = named_in(&file.outline, path, name.clone());
        Ok(symbols.iter().map(|it| file.definition(it)).collect())
    }

    /// Returns up to `limit` defined names that are spelt like `name`, the closest first.
    pub fn nearest_names(&self, name: &str, limit: usize) -> Result<Vec<String>> {
        let wanted = Name::new(name).last;
        let Some(pattern) = either_half(wanted) else {
            return Ok(Vec::new());
        };
        let mut words = BTreeSet::new();
        let matches = self.search.lines(&pattern, MAX_SIMILAR_LINES)?;
        for (path, lines) in &matches {
            for line in lines {
                let new = identifiers(line).filter(|it| *it != wanted && !words.contains(it));
                let defined = new.filter(|word| may_define(path.as_path(), line, word));
                words.extend(nearest(wanted, defined, |word| word));
            }
        }
        // The name itself is tried first, since only its qualifier may be wrong.
        let words = std::iter::once(wanted).chain(nearest(wanted, words, |word| word));
        let lookups = words.take(MAX_SIMILAR_NAMES).map(|it| self.definitions(it));
        lookups.process_results(|results| {
            let found = results.flat_map(|it| it.found);
            let names = found.map(|it| it.outline.qualified_name(&it.symbol));
            names.unique().take(limit).collect()
        })
    }
}

impl Definition {
    /// Finds `name` as [`Project::definitions`] does, in a text that `path` has or once had.
    pub fn in_text(path: &RelPath, text: Arc<str>, outline: Arc<Outline>, name: &str) -> Vec<Self> {
        let file = ParsedFile {
            path: path.clone(),
            text,
            outline,
        };
        let symbols = named_in(&file.outline, path, Name::new(name));
        symbols.iter().map(|it| file.definition(it)).collect()
    }
}

/// Looks `name` up in a file's outline, dropping the leading qualifiers that name the file itself.
fn named_in<'a>(outline: &'a Outline, path: &RelPath, mut name: Name) -> Vec<&'a Symbol> {
    let mut symbols = outline.named(&name);
    while symbols.is_empty() && name.qualifiers.first().is_some_and(|it| leads_to(it, path)) {
        name.qualifiers.remove(0);
        symbols = outline.named(&name);
    }
    symbols
}

/// Returns whether `qualifier` can be a module or package on the way to `path`.
fn leads_to(qualifier: &str, path: &RelPath) -> bool {
    let path = path.to_string().replace('-', "_");
    matches!(qualifier, "crate" | "self" | "super")
        || path.split(['/', '.']).any(|it| it == qualifier)
}

/// Returns a pattern for the start or the end of `name`. A single typo leaves one of them intact.
fn either_half(name: &str) -> Option<String> {
    let is_letter = |c: &char| c.is_alphanumeric() || *c == '_';
    let letters: Vec<_> = name.chars().filter(is_letter).collect();
    let half = Some(letters.len().checked_sub(1)? / 2).filter(|&half| half > 0)?;
    let start = String::from_iter(&letters[..half]);
    let end = String::from_iter(&letters[letters.len() - half..]);
    Some(format!(r"(?i)(?-u:\b){start}|{end}(?-u:\b)"))
}
