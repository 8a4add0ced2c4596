//! The table of languages, and the one place that tells which language a file is in.

mod c;
mod csharp;
mod css;
mod dart;
mod elixir;
mod go;
mod go_testing;
mod java;
mod jvm;
mod kotlin;
mod lua;
mod markdown;
mod markup;
mod packages;
mod php;
mod proto;
mod python;
mod ruby;
mod rust;
mod scala;
mod script;
mod shell;
mod sql;
mod swift;
mod terraform;
mod zig;

use std::ffi::OsStr;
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
    &kotlin::KOTLIN,
    &scala::SCALA,
    &csharp::CSHARP,
    &swift::SWIFT,
    &dart::DART,
    &ruby::RUBY,
    &php::PHP,
    &elixir::ELIXIR,
    &lua::LUA,
    &zig::ZIG,
    &shell::SHELL,
    &sql::SQL,
    &proto::PROTO,
    &terraform::TERRAFORM,
    &css::CSS,
    &markup::HTML,
    &markup::VUE,
    &markup::SVELTE,
    &markup::ASTRO,
    &markdown::MARKDOWN,
];

/// The extensions of well-known programming languages that have no row.
const UNPARSED_EXTENSIONS: &[&str] = &[
    "bats", "clj", "cljs", "coffee", "cr", "el", "elm", "erl", "f90", "fish", "fs", "gd", "groovy",
    "hs", "jl", "lisp", "m", "ml", "mm", "nim", "pl", "pm", "ps1", "pyx", "r", "rkt", "sass",
    "scm", "sol", "tcl", "vb", "zsh",
];

/// These extensions say how a script is run, but not in which language.
const SCRIPT_EXTENSIONS: [&str; 3] = ["cgi", "fcgi", "command"];
/// On a `#!` line, these start the program that follows them.
const LAUNCHERS: [&str; 4] = ["env", "busybox", "npx", "with-contenv"];

/// Returns whether the file is source code, in a language whose symbols and syntax are unknown.
pub fn is_unparsed_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    UNPARSED_EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

type Recognised = (&'static Language, &'static FileType);

fn find(is_wanted: impl Fn(&FileType) -> bool) -> Option<Recognised> {
    LANGUAGES.iter().find_map(|&language| {
        let mut file_types = language.file_types.iter();
        Some((language, file_types.find(|it| is_wanted(it))?))
    })
}

/// Recognises a file by its extension or its name. An extension's case counts only where the table
/// lists both cases.
pub(crate) fn recognise(path: &Path) -> Option<Recognised> {
    let by_extension = |extension: &str| find(|it| it.extensions.contains(&extension));
    let (name, extension) = (
        path.file_name()?,
        path.extension().and_then(|it| it.to_str()),
    );
    extension
        .and_then(|it| by_extension(it).or_else(|| by_extension(&it.to_ascii_lowercase())))
        .or_else(|| find(|it| it.names.iter().any(|it| *it == name)))
}

/// Works as [`recognise`] does, but also knows a script by the program that its `#!` line names.
pub(crate) fn recognise_text(path: &Path, text: &str) -> Option<Recognised> {
    recognise(path).or_else(|| {
        let program = interpreter(text).filter(|_| may_be_script(path))?;
        find(|it| it.interpreters.contains(&program))
    })
}

/// Returns whether only a `#!` line could tell the file's language.
pub fn may_be_script(path: &Path) -> bool {
    let is_neutral = |extension: &OsStr| SCRIPT_EXTENSIONS.iter().any(|it| *it == extension);
    path.extension().is_none_or(is_neutral) && recognise(path).is_none()
}

/// Returns the `python` of `#!/usr/bin/env -S python3.12 -u`.
fn interpreter(text: &str) -> Option<&str> {
    let line = text.trim_start_matches('\u{feff}').strip_prefix("#!")?;
    let words = line.lines().next()?.split_whitespace();
    let program = words
        .filter(|it| !it.starts_with('-') && !it.contains('='))
        .map(|it| it.rsplit('/').next().unwrap_or(it))
        .find(|it| !LAUNCHERS.contains(it))?;
    Some(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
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

    /// Works as [`Language::of`] does, but also reads a script's `#!` line.
    pub fn of_text(path: &Path, text: &str) -> Option<&'static Language> {
        Some(recognise_text(path, text)?.0)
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
    Language::of(path).is_some_and(|language| language.line_may_define(line, name))
}

impl Language {
    /// Works as [`may_define`] does, for a line in this language.
    pub fn line_may_define(&self, line: &str, name: &str) -> bool {
        // PHP defines the property `name` as `$name`.
        let variable = line.contains('$').then(|| format!("${name}"));
        (Occurrence::all(line, name))
            .chain(variable.iter().flat_map(|it| Occurrence::all(line, it)))
            .any(|it| it.follows_any(self.definition_keywords) || (self.may_define)(&it))
    }
}
