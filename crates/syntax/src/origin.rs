//! Ranks files by how likely a reader is to want them, from their paths alone.

use std::path::Path;

use vfs::RelPath;

use crate::language::{Content, Language};

const VENDORED_FOLDERS: &[&str] = &[
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "third-party",
    "thirdparty",
    "node_modules",
    "site-packages",
    "deps",
    "Pods",
];
const GENERATED_FOLDERS: &[&str] = &["generated", "__generated__", "dist"];
const GENERATED_ENDINGS: &[&str] = &[
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".lockfile",
    ".lock.json",
    ".lock.hcl",
    "npm-shrinkwrap.json",
    "Package.resolved",
    "go.sum",
    "go.work.sum",
    ".min.js",
    ".min.css",
    ".map",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2_grpc.py",
    ".snap",
    ".g.dart",
    ".freezed.dart",
    ".pb.dart",
    ".pb.swift",
    "_pb.rb",
    ".g.cs",
    ".Designer.cs",
];
const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "Tests",
    "androidTest",
    "commonTest",
    "jvmTest",
    "testing",
    "__tests__",
    "testdata",
    "fixtures",
    "spec",
    "selftests",
    "e2e",
    "benches",
    "examples",
];
const TEST_STEM_ENDINGS: &[&str] = &[
    "_test",
    "_tests",
    "-test",
    ".test",
    ".spec",
    "_spec",
    "Test",
    "Tests",
    "_unittest",
];
const DOCUMENT_ENDINGS: &[&str] = &[".rst", ".txt", ".adoc"];

/// The part that a file plays in its project. The variants are ordered from most to least wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Source,
    Test,
    Document,
    Vendored,
    Generated,
}

impl Origin {
    pub fn of(path: &Path) -> Self {
        let text = path.to_string_lossy();
        let (folders, name) = text.rsplit_once('/').unwrap_or(("", &text));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_in = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
        let ends = |text: &str, endings: &[&str]| endings.iter().any(|it| text.ends_with(it));
        let is_document = |language: &Language| matches!(language.content, Content::Document);
        if is_in(GENERATED_FOLDERS) || ends(name, GENERATED_ENDINGS) || ends(stem, &["generated"]) {
            Self::Generated
        } else if is_in(VENDORED_FOLDERS) {
            Self::Vendored
        } else if is_in(TEST_FOLDERS)
            || folders.split('/').any(|it| it.ends_with(".Tests"))
            || name.ends_with(".bats")
            || ends(stem, TEST_STEM_ENDINGS)
            || stem.starts_with("test_")
            || matches!(stem, "test" | "tests" | "conftest")
        {
            Self::Test
        } else if ends(name, DOCUMENT_ENDINGS) || Language::of(path).is_some_and(is_document) {
            Self::Document
        } else {
            Self::Source
        }
    }

    pub(crate) fn sort_key(path: &RelPath) -> (Self, RelPath) {
        (Self::of(path.as_path()), path.clone())
    }
}
