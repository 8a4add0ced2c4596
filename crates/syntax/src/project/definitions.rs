//! Finds where a name is defined. The search index picks the files; their outlines decide.

use std::collections::BTreeSet;
use std::sync::Arc;

use vfs::RelPath;

use super::{Project, ProjectError};
use crate::screen::{identifiers, may_define};
use crate::{Name, Origin, Outline, Symbol, nearest};

/// How many look-alike lines are read, and how many look-alike names are tried.
const MAX_SIMILAR_LINES: usize = 20_000;
const MAX_SIMILAR_NAMES: usize = 12;

/// A symbol, with the text that it was found in.
#[derive(Clone)]
pub struct Definition {
    pub path: RelPath,
    pub text: Arc<str>,
    pub outline: Arc<Outline>,
    pub symbol: Symbol,
}

#[derive(Default)]
pub struct Definitions {
    /// Source first, then tests, vendored and generated files; then by path and line.
    pub found: Vec<Definition>,
    /// Files that may define the name, but could not be parsed.
    pub unparsed: Vec<RelPath>,
    /// The word is so common that only its first half million lines were considered.
    pub is_partial: bool,
    /// When no line looked like a definition: how many files that hold the name were not parsed.
    pub unread_files: usize,
}

impl Project<'_> {
    /// Every definition of `name`, or its declarations when it has none.
    ///
    /// Leading qualifiers may name folders, files or crates: `vfs::Version::of`, `os.path.join`.
    pub fn definitions(&self, name: &str) -> Result<Definitions, ProjectError> {
        let name = Name::new(name);
        let word = identifiers(name.last).last().unwrap_or(name.last);
        if word.is_empty() || word.contains('\n') {
            return Ok(Definitions::default());
        }
        let shortlist = self.shortlist(word)?;
        let mut all = self.definitions_in(&shortlist.likely, &name)?;
        let defines = |it: &Definition| it.symbol.kind.is_definition();
        if !all.found.iter().any(defines) {
            let second = self.definitions_in(&shortlist.unlikely, &name)?;
            all.found.extend(second.found);
            all.unparsed.extend(second.unparsed);
            all.unread_files = shortlist.passed_over;
        }
        all.is_partial = shortlist.is_partial;
        if all.found.iter().any(defines) {
            all.found.retain(defines);
        }
        all.found
            .sort_by_cached_key(|it| (Origin::of(it.path.as_path()), it.path.clone()));
        Ok(all)
    }

    fn definitions_in(&self, files: &[RelPath], name: &Name) -> Result<Definitions, ProjectError> {
        let results = parallel::map(files, |path| self.definitions_in_file(path, name));
        self.check_cancelled()?;
        let mut all = Definitions::default();
        for (path, result) in files.iter().zip(results) {
            match result {
                Ok(found) => all.found.extend(found),
                Err(_) => all.unparsed.push(path.clone()),
            }
        }
        Ok(all)
    }

    fn definitions_in_file(
        &self,
        path: &RelPath,
        name: &Name,
    ) -> Result<Vec<Definition>, ProjectError> {
        let text = self.text(path)?;
        let outline = self.outline_of(path, &text)?;
        let mut name = name.clone();
        let mut symbols = outline.named(&name);
        while symbols.is_empty() && name.qualifiers.first().is_some_and(|it| leads_to(it, path)) {
            name.qualifiers.remove(0);
            symbols = outline.named(&name);
        }
        if symbols.is_empty() {
            return Ok(Vec::new());
        }
        let text: Arc<str> = text.into();
        let definition = |symbol: &Symbol| Definition {
            path: path.clone(),
            text: text.clone(),
            outline: outline.clone(),
            symbol: symbol.clone(),
        };
        Ok(symbols.into_iter().map(definition).collect())
    }

    /// Up to `limit` defined names that are spelt like `name`, the closest first.
    pub fn nearest_names(&self, name: &str, limit: usize) -> Result<Vec<String>, ProjectError> {
        let wanted = Name::new(name).last;
        let Some(pattern) = either_half(wanted) else {
            return Ok(Vec::new());
        };
        let mut words = BTreeSet::from([wanted.to_owned()]);
        for (path, lines) in self.search.lines(&pattern, MAX_SIMILAR_LINES)? {
            for line in &lines {
                let all = identifiers(line).map(|word| (word, word));
                let defined =
                    |word: &&str| !words.contains(*word) && may_define(path.as_path(), line, word);
                let alike: Vec<_> = nearest(wanted, all.filter(|(word, _)| defined(word)));
                words.extend(alike.into_iter().map(str::to_owned));
            }
        }
        let mut names = Vec::new();
        words.remove(wanted);
        let ranked = nearest(
            wanted,
            words.iter().map(|word| (word.as_str(), word.as_str())),
        );
        // The name itself may be right, and its qualifier wrong.
        for word in std::iter::once(wanted)
            .chain(ranked)
            .take(MAX_SIMILAR_NAMES)
        {
            for found in self.definitions(word)?.found {
                let name = found.outline.qualified_name(&found.symbol);
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            if names.len() >= limit {
                break;
            }
        }
        names.truncate(limit);
        Ok(names)
    }
}

/// Whether `qualifier` can be a module or package on the way to `path`.
fn leads_to(qualifier: &str, path: &RelPath) -> bool {
    let path = path.to_string().replace('-', "_");
    matches!(qualifier, "crate" | "self" | "super")
        || path.split(['/', '.']).any(|it| it == qualifier)
}

/// A pattern for the start or the end of `name`. One slip of the fingers leaves one of them whole.
fn either_half(name: &str) -> Option<String> {
    let letters: Vec<_> = name
        .chars()
        .filter(|c| c.is_alphanumeric() || *c == '_')
        .collect();
    let half = Some(letters.len().checked_sub(1)? / 2).filter(|&half| half > 0)?;
    let start = String::from_iter(&letters[..half]);
    let end = String::from_iter(&letters[letters.len() - half..]);
    Some(format!(r"(?i)(?-u:\b){start}|{end}(?-u:\b)"))
}
