//! The table of languages, and the one place that tells which language a file is in.

mod c;
mod go;
mod go_testing;
mod java;
mod jvm;
mod markdown;
mod python;
mod rust;
mod script;

use std::path::Path;

use itertools::Itertools;
use vfs::RelPath;

use crate::language::{CodeRules, FileType, Language};
use crate::prefilter::{Occurrence, word_offsets};

/// Every language, in the order in which messages and the manual list them.
pub static LANGUAGES: &[&Language] = &[
    &rust::RUST,
    &python::PYTHON,
    &c::C,
    &c::CPP,
    &script::TYPESCRIPT,
    &script::JAVASCRIPT,
    &go::GO,
    &java::JAVA,
    &markdown::MARKDOWN,
];

/// The extensions of well-known programming languages that have no row.
const UNPARSED_EXTENSIONS: &[&str] = &[
    "astro", "bash", "clj", "cljs", "coffee", "cr", "cs", "dart", "el", "elm", "erl", "ex", "exs",
    "f90", "fs", "gd", "groovy", "hs", "jl", "kt", "kts", "lisp", "lua", "m", "ml", "mm", "nim",
    "php", "pl", "pm", "proto", "ps1", "pyx", "r", "rb", "rkt", "scala", "scm", "sh", "sol", "sql",
    "svelte", "swift", "tcl", "tf", "vb", "vue", "zig", "zsh",
];

/// Returns whether the file is source code, in a language whose symbols and syntax are unknown.
pub fn is_unparsed_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    UNPARSED_EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

/// Recognises a file by its extension. Case counts only where the table lists both cases.
pub(crate) fn recognise(path: &Path) -> Option<(&'static Language, &'static FileType)> {
    let find = |extension: &str| {
        LANGUAGES.iter().find_map(|&language| {
            let mut file_types = language.file_types.iter();
            Some((
                language,
                file_types.find(|it| it.extensions.contains(&extension))?,
            ))
        })
    };
    let extension = path.extension()?.to_str()?;
    find(extension).or_else(|| find(&extension.to_ascii_lowercase()))
}

/// Yields the rules of each set of languages that can import each other.
pub(crate) fn code_rules() -> impl Iterator<Item = &'static CodeRules> {
    let all = LANGUAGES.iter().filter_map(|it| it.code_rules());
    all.unique_by(|it| std::ptr::from_ref(*it))
}

impl Language {
    pub fn of(path: &Path) -> Option<&'static Language> {
        Some(recognise(path)?.0)
    }
}

impl CodeRules {
    /// Returns `None` for a file that is not code in a known language.
    pub fn of(path: &RelPath) -> Option<&'static CodeRules> {
        Language::of(path.as_path())?.code_rules()
    }
}

/// Applies the prefilter to a whole source file in any language. Returns `None` if it lacks `name`.
pub fn seems_to_define(path: &Path, text: &str, name: &str) -> Option<bool> {
    let has_name = |text: &&str| word_offsets(text, name).next().is_some();
    let is_parsed = Language::of(path).is_some();
    let defines = |line| match is_parsed {
        true => may_define(path, line, name),
        false => Occurrence::all(line, name).any(|it| it.looks_defined()),
    };
    has_name(&text).then(|| text.lines().filter(has_name).any(defines))
}

/// The prefilter for definitions. Returns false when `line`, of the file `path`, only uses `name`.
pub fn may_define(path: &Path, line: &str, name: &str) -> bool {
    Language::of(path).is_some_and(|language| {
        Occurrence::all(line, name)
            .any(|it| it.follows_any(language.definition_keywords) || (language.may_define)(&it))
    })
}
