//! Orders files: those where a hit is a definition, then source, tests, vendored and generated files.
//!
//! The order depends only on the files' contents, so `skip` pages through it.

use std::collections::HashMap;

use search::Line;
use syntax::{Language, Origin, Outline, may_define};
use workspace::{Request, Result};

use super::searched::Searched;

/// These bound the work spent on finding definitions. Past them, only the first files are looked at.
const MAX_PREFILTERED_HITS: usize = 40_000;
const PREFILTERED_FILES_OTHERWISE: usize = 64;
const MAX_PREFILTERED_HITS_A_FILE: usize = 2000;
const MAX_PREFILTERED_LINE_BYTES: usize = 1000;
const MAX_PARSED_FILES: usize = 32;

/// A pattern such as `fn parse` is about the word after these.
const KEYWORDS: &[&str] = &[
    "async",
    "class",
    "const",
    "def",
    "define",
    "enum",
    "export",
    "fn",
    "func",
    "function",
    "interface",
    "let",
    "mod",
    "pub",
    "static",
    "struct",
    "trait",
    "type",
    "union",
    "var",
];

/// The best rank comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    DefinesThePattern,
    DefinesALongerName,
    Mentions,
}

pub(super) fn sort<S: Searched>(
    request: &Request,
    searched: &S,
    files: &mut [&S::File],
    pattern: &str,
) -> Result<()> {
    let origin = |file: &S::File| Origin::of(S::path(file).as_path());
    files.sort_by_cached_key(|file| origin(file));
    if files.len() == 1 {
        return Ok(());
    }
    let total: usize = files.iter().map(|file| S::count(file)).sum();
    let prefiltered = if total <= MAX_PREFILTERED_HITS {
        files.len()
    } else {
        PREFILTERED_FILES_OTHERWISE
    };
    let is_code =
        |file: &&S::File| Language::of(S::path(file).as_path()).is_some_and(Language::is_code);
    let code: Vec<_> = files
        .iter()
        .copied()
        .filter(is_code)
        .take(prefiltered)
        .collect();
    let likely = searched.map_hits(&code, MAX_PREFILTERED_HITS_A_FILE, |path, mut hits| {
        hits.retain(|hit| {
            hit.text.len() <= MAX_PREFILTERED_LINE_BYTES
                && subject(hit).is_some_and(|word| may_define(path.as_path(), &hit.text, word))
        });
        Some((hits.iter().map(|hit| rank(hit, pattern)).min()?, hits))
    })?;
    let likely = code.into_iter().zip(likely);
    let mut likely: Vec<_> = likely
        .filter_map(|(file, found)| Some((file, found?)))
        .collect();
    likely.sort_by_key(|(_, (rank, _))| *rank);
    likely.truncate(MAX_PARSED_FILES);
    let confirmed = parallel::map(&likely, |(file, (_, hits))| {
        let outline = request.outline_for_labels(&searched.open(file)?)?;
        let definitions = hits.iter().filter(|hit| is_definition(&outline, hit));
        Some((
            S::path(file).clone(),
            definitions.map(|hit| rank(hit, pattern)).min()?,
        ))
    });
    let ranks: HashMap<_, _> = confirmed.into_iter().flatten().collect();
    files.sort_by_cached_key(|file| match ranks.get(S::path(file)) {
        // A test that is named after the pattern is a use of it, not its definition.
        Some(Rank::DefinesALongerName) if origin(file) != Origin::Source => Rank::Mentions,
        rank => rank.copied().unwrap_or(Rank::Mentions),
    });
    Ok(())
}

/// Whether the hit is on the name of a symbol, where that is defined.
pub(super) fn is_definition(outline: &Outline, hit: &Line) -> bool {
    let line = hit.number as usize;
    outline.holders(line).any(|symbol| {
        symbol.name_line == line
            && symbol.kind.is_definition()
            && subject(hit) == Some(&symbol.name)
    })
}

fn rank(hit: &Line, pattern: &str) -> Rank {
    let is_named = |word: &str| {
        words(&pattern.replace(r"\b", " ")).any(|part| part.eq_ignore_ascii_case(word))
    };
    if subject(hit).is_some_and(is_named) {
        Rank::DefinesThePattern
    } else {
        Rank::DefinesALongerName
    }
}

/// Finds the identifier that a hit is about.
fn subject(hit: &Line) -> Option<&str> {
    let start = hit
        .text
        .get(..hit.column)?
        .trim_end_matches(is_identifier)
        .len();
    words(&hit.text[start..]).find(|word| !KEYWORDS.contains(word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_identifier(c))
        .filter(|word| !word.is_empty())
}

fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
