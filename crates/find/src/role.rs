//! The part that a file plays in its project, and what its path says about it.

use syntax::{Language, Origin};
use vfs::RelPath;

const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs", "documentation", "man"];
const DOCUMENT_NAMES: &[&str] = &[
    "readme",
    "changelog",
    "changes",
    "news",
    "history",
    "authors",
    "license",
    "copying",
];
const SETTINGS_EXTENSIONS: &[&str] = &[
    "",
    "bazel",
    "cfg",
    "cmake",
    "conf",
    "csproj",
    "gradle",
    "ini",
    "json",
    "jsonc",
    "mk",
    "plist",
    "properties",
    "props",
    "sln",
    "targets",
    "toml",
    "xml",
    "yaml",
    "yml",
];
const DATA_EXTENSIONS: &[&str] = &[
    "csv", "ipynb", "jsonl", "log", "patch", "po", "pot", "svg", "tsv",
];
const LAYOUT_FOLDERS: &[&str] = &[
    "__tests__",
    "lib",
    "main",
    "spec",
    "src",
    "test",
    "testing",
    "tests",
];
/// A file with such a stem goes by its folder's name.
const FOLDER_MODULES: &[&str] = &["__init__", "mod", "index", "lib", "main"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    Test,
    Document,
    Settings,
    /// The file is vendored, generated or data.
    Other,
}

impl Role {
    pub fn of(path: &RelPath, text: &str) -> Self {
        let lower = String::from_utf8_lossy(path.as_bytes()).to_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_settings = stem.is_empty() || SETTINGS_EXTENSIONS.contains(&extension);
        let is_code = text.starts_with("#!")
            || syntax::is_unparsed_source(path.as_path())
            || !is_settings && Language::of(path.as_path()).is_some_and(Language::is_code);
        let is_in_documents = folders.split('/').any(|it| DOCUMENT_FOLDERS.contains(&it));
        let is_manual_page = matches!(extension.as_bytes(), [b'1'..=b'9']);
        match Origin::of(path.as_path()) {
            Origin::Source | Origin::Document if syntax::is_generated(text) => Self::Other,
            Origin::Test => Self::Test,
            _ if name == "cmakelists.txt" || name == "requirements.txt" => Self::Settings,
            Origin::Document => Self::Document,
            Origin::Source if is_in_documents => Self::Document,
            Origin::Source if is_code => Self::Source,
            Origin::Source if is_manual_page || DOCUMENT_NAMES.contains(&stem) => Self::Document,
            Origin::Source if is_settings => Self::Settings,
            Origin::Source if !DATA_EXTENSIONS.contains(&extension) => Self::Source,
            _ => Self::Other,
        }
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Source | Self::Test)
    }
}

/// Rust and Zig keep tests in the file that they test.
pub(crate) fn has_inline_tests(text: &str) -> bool {
    let markers = ["#[test]", "::test]", "\ntest \""];
    (markers.iter()).any(|it| memchr::memmem::find(text.as_bytes(), it.as_bytes()).is_some())
}

/// Returns a file's folders without those that only tell tests from sources, so that a test agrees
/// with the code beside it, above it or in a parallel tree.
pub(crate) fn package(path: &[u8]) -> Vec<&[u8]> {
    let folders = split_last(path).0.split(|it| *it == b'/');
    let is_layout = |folder: &[u8]| LAYOUT_FOLDERS.iter().any(|it| it.as_bytes() == folder);
    folders
        .filter(|it| !it.is_empty() && !is_layout(it))
        .collect()
}

/// Splits a path into its folders and the name that code would import it by.
pub(crate) fn folders_and_module(path: &[u8]) -> (&[u8], &[u8]) {
    let (folders, name) = split_last(path);
    let dot = name.iter().skip(1).position(|it| *it == b'.');
    let stem = dot.map_or(name, |dot| &name[..=dot]);
    match FOLDER_MODULES.iter().any(|it| it.as_bytes() == stem) && !folders.is_empty() {
        true => split_last(folders),
        false => (folders, stem),
    }
}

fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', path).map_or((&[], path), |at| (&path[..at], &path[at + 1..]))
}

/// Returns the name of the module that a test file is named after.
pub(crate) fn tested_module(path: &[u8]) -> &[u8] {
    let module = folders_and_module(path).1;
    let prefixes = ["test_", "test-", "unittest_", "spec_", "Test"];
    let suffixes = ["_test", "_tests", "-test", "_spec", "Test", "Tests"];
    (prefixes
        .iter()
        .find_map(|it| module.strip_prefix(it.as_bytes())))
    .or_else(|| {
        suffixes
            .iter()
            .find_map(|it| module.strip_suffix(it.as_bytes()))
    })
    .unwrap_or(module)
}
