//! The table of languages, and its copy in the manual.

use std::fs;
use std::path::Path;

use mcp_cli_syntax::{Direction, LANGUAGES, Language};

use crate::fixture::Fixture;
use crate::outline::{outline, samples};

fn extensions(language: &Language) -> impl Iterator<Item = &'static str> + use<> {
    let file_types = language.file_types.iter();
    file_types.flat_map(|it| it.extensions).copied()
}

#[test]
fn the_manual_lists_every_language_with_its_extensions() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../doc/code.md");
    let page = fs::read_to_string(path).unwrap();
    let (_, table) = page.split_once("| Language | Extensions |").unwrap();
    let rows = table.lines().skip(2).take_while(|it| it.starts_with('|'));
    let listed: Vec<Vec<_>> = rows
        .map(|row| row.split('|').skip(1).take(2).map(str::trim).collect())
        .collect();
    let expected: Vec<_> = LANGUAGES
        .iter()
        .map(|it| [it.name.into(), Vec::from_iter(extensions(it)).join(" ")])
        .collect();
    assert_eq!(listed, expected, "the table in doc/code.md is stale");
}

#[test]
fn every_extension_belongs_to_one_language_whose_queries_compile() {
    let fixture = Fixture::new("");
    for language in LANGUAGES {
        for extension in extensions(language) {
            let path = format!("a.{extension}");
            assert_eq!(Language::of(Path::new(&path)).unwrap().name, language.name);
            assert_eq!(outline(&path, "").symbols(), []);
            fixture.write(&path, "");
            let project = fixture.project();
            let imports = project.dependencies(&path.as_str().into(), Direction::Forward, 1);
            assert_eq!(imports.is_ok(), language.is_code(), "{path}");
        }
    }
}

#[test]
fn every_language_has_a_sample() {
    let sampled: Vec<_> = samples()
        .iter()
        .map(|(path, _)| Language::of(path).unwrap().name)
        .collect();
    for Language { name, .. } in LANGUAGES {
        assert!(sampled.contains(name), "{name} has no sample");
    }
}
