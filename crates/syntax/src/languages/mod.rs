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
use std::iter::repeat;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashMap;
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
    "clj", "cljs", "coffee", "cr", "el", "elm", "erl", "f90", "fish", "fs", "gd", "groovy", "hs",
    "jl", "lisp", "m", "ml", "mm", "nim", "pl", "pm", "ps1", "pyx", "r", "rkt", "sass", "scm",
    "sol", "tcl", "vb", "zsh",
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

/// Maps the extensions, the names or the interpreters of the table to their rows.
type Lookup = LazyLock<HashMap<&'static str, Recognised>>;

static BY_EXTENSION: Lookup = LazyLock::new(|| by(|it| it.extensions));
static BY_NAME: Lookup = LazyLock::new(|| by(|it| it.names));
static BY_INTERPRETER: Lookup = LazyLock::new(|| by(|it| it.interpreters));

fn by(keys: fn(&FileType) -> &'static [&'static str]) -> HashMap<&'static str, Recognised> {
    let rows = LANGUAGES
        .iter()
        .flat_map(|&it| repeat(it).zip(it.file_types));
    rows.flat_map(|row| keys(row.1).iter().map(move |&key| (key, row)))
        .collect()
}

/// Recognises a file by its extension or its name. An extension's case counts only where the table
/// lists both cases.
pub(crate) fn recognise(path: &Path) -> Option<Recognised> {
    let by_extension = |it: &str| {
        let has_capital = it.bytes().any(|byte| byte.is_ascii_uppercase());
        let in_lower_case = || BY_EXTENSION.get(it.to_ascii_lowercase().as_str());
        (BY_EXTENSION.get(it)).or_else(|| has_capital.then(in_lower_case)?)
    };
    // Questions ask this of every file of a project, and `Path`'s own methods are slow.
    let bytes = path.as_os_str().as_encoded_bytes();
    let name = bytes.rsplit(|&byte| byte == b'/').next()?;
    let dot = name.iter().rposition(|&byte| byte == b'.');
    let extension = (dot.filter(|&at| at > 0)).and_then(|at| str::from_utf8(&name[at + 1..]).ok());
    let by_name = || BY_NAME.get(str::from_utf8(name).ok()?);
    extension.and_then(by_extension).or_else(by_name).copied()
}

/// Works as [`recognise`] does, but also knows a script by the program that its `#!` line names.
pub(crate) fn recognise_text(path: &Path, text: &str) -> Option<Recognised> {
    recognise(path).or_else(|| {
        let program = interpreter(text).filter(|_| may_be_script(path))?;
        BY_INTERPRETER.get(program).copied()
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

    /// Works as [`CodeRules::of`] does, but also reads a script's `#!` line.
    pub fn of_text(path: &RelPath, text: &str) -> Option<&'static CodeRules> {
        Language::of_text(path.as_path(), text)?.code_rules()
    }

    /// Returns whether a `#!` line can say that a file follows these rules.
    pub fn has_scripts(&self) -> bool {
        (LANGUAGES.iter()).any(|it| it.code_rules() == Some(self) && it.has_scripts())
    }
}

/// Applies the prefilter to a whole source file in any language. Returns `None` if it lacks `name`.
pub fn seems_to_define(path: &Path, text: &str, name: &str) -> Option<bool> {
    let has_name = |text: &&str| word_offsets(text, name).next().is_some();
    let language = Language::of_text(path, text);
    let defines = |line| match language {
        Some(language) => language.line_may_define(line, name),
        None => Occurrence::all(line, name).any(|it| it.looks_defined()),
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
