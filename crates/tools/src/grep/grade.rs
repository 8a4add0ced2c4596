//! Judges a file by its path and the lines of its hits, without opening it.

use ignore::types::Types;
use search::{Grade, Ranking};
use syntax::{Language, Origin};
use vfs::RelPath;

use super::import_lines;
use crate::listing::MAX_LINE_BYTES;

const MAX_PREFILTERED_LINE_BYTES: usize = 1000;
/// A hit's number and line end take at least this many bytes.
const MIN_ROW_BYTES: usize = 4;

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
pub(super) enum Rank {
    DefinesThePattern,
    DefinesALongerName,
    Mentions,
    OnlyImports,
}

impl Rank {
    /// A grade's rank is a guess from single lines, which only an outline can confirm.
    pub fn of(grade: &Grade) -> Self {
        use Rank::*;
        [DefinesThePattern, DefinesALongerName, Mentions, OnlyImports][usize::from(grade.keys[0])]
    }
}

/// Returns the file's [`Origin`], as a number that keeps their order.
pub(super) fn origin(grade: &Grade) -> u8 {
    grade.keys[1]
}

pub(super) struct Grader {
    /// The identifiers in the pattern.
    names: Vec<String>,
    /// Import lines matter less than others, unless the pattern asks for them.
    demotes_imports: bool,
    file_type: Option<(String, Types)>,
    /// Whether the order of the files matters at all.
    is_grading: bool,
}

impl Grader {
    pub fn new(pattern: &str, file_type: Option<(String, Types)>, is_grading: bool) -> Self {
        let names = Vec::from_iter(words(&pattern.replace(r"\b", " ")).map(str::to_owned));
        Self {
            demotes_imports: !names.iter().any(|it| import_lines::is_keyword(it)),
            names,
            file_type,
            is_grading,
        }
    }

    /// Returns the rank that a definition of `name` has.
    pub fn rank_of(&self, name: &str) -> Rank {
        match self.names.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            true => Rank::DefinesThePattern,
            false => Rank::DefinesALongerName,
        }
    }
}

impl Ranking for Grader {
    fn key(&self) -> String {
        let file_type = self.file_type.as_ref().map_or("", |(name, _)| name);
        format!("{} {file_type}", self.is_grading)
    }

    fn wants(&self, path: &RelPath) -> bool {
        let is_of = |(_, types): &(_, Types)| types.matched(path.as_path(), false).is_whitelist();
        self.file_type.as_ref().is_none_or(is_of)
    }

    fn grade(&self, path: &RelPath, hits: &mut dyn Iterator<Item = (&[u8], usize)>) -> Grade {
        let (mut grade, mut best) = (Grade::default(), Rank::OnlyImports);
        if !self.is_grading {
            return grade;
        }
        let origin = Origin::of(path.as_path());
        let code = Language::of(path.as_path()).filter(|it| it.is_code());
        for (line, column) in hits {
            let bytes = (line.trim_ascii().len().min(MAX_LINE_BYTES) + MIN_ROW_BYTES) as u32;
            grade.bytes += bytes;
            if self.demotes_imports && code.is_some() && import_lines::is_import(line) {
                grade.minor_hits += 1;
                grade.minor_bytes += bytes;
                continue;
            }
            best = best.min(Rank::Mentions);
            if let Some(language) = code
                && best != Rank::DefinesThePattern
                && line.len() <= MAX_PREFILTERED_LINE_BYTES
                && let text = String::from_utf8_lossy(line)
                && let Some(name) = subject(&text, column)
                && let rank = self.rank_of(name)
                && rank < best
                // A test that is named after the pattern is a use of it, not its definition.
                && (rank == Rank::DefinesThePattern || origin == Origin::Source)
                && language.line_may_define(&text, name)
            {
                best = rank;
            }
        }
        grade.keys = [best as u8, origin as u8];
        grade
    }
}

/// Finds the identifier that a hit at `column` is about.
pub(super) fn subject(line: &str, column: usize) -> Option<&str> {
    let start = line.get(..column)?.trim_end_matches(is_identifier).len();
    words(&line[start..]).find(|word| !KEYWORDS.contains(word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_identifier(c))
        .filter(|word| !word.is_empty())
}

fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
