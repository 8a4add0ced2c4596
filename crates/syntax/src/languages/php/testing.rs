//! Tells the tests of PHPUnit and Pest, and runs them with the project's own copy of either.

use vfs::RelPath;

use crate::prefilter::identifiers;
use crate::resolve::Files;
use crate::symbol::Kind;
use crate::testing::{
    TestCommand, TestRole, TestRules, TestSite, any_of, by_file, functions, nearest,
};

const SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role,
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    path.as_bytes().ends_with(b"Test.php")
}

fn role(site: &TestSite) -> Option<TestRole> {
    let symbol = site.symbol?;
    let above = site
        .text
        .get(..symbol.bytes.start)?
        .trim_end()
        .strip_suffix("*/");
    let comment = above
        .and_then(|it| it.rsplit("/**").next())
        .unwrap_or_default();
    let is_marked = comment.split_whitespace().any(|it| it == "@test")
        || identifiers(site.header()).any(|it| it == "Test");
    match (symbol.kind, site.name()) {
        (Kind::Test, _) => Some(TestRole::Test),
        (kind, _) if kind != Kind::Method || !is_test_file(site.path) => None,
        (_, "setUp" | "tearDown" | "setUpBeforeClass") => Some(TestRole::Setup),
        (_, name) => (name.starts_with("test") || is_marked).then_some(TestRole::Test),
    }
}

/// Before version 10, PHPUnit takes only one file.
fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let command = |tests: Vec<TestSite>| {
        let package = nearest(files, tests[0].path, &["composer.json"]);
        let home = nearest(files, tests[0].path, &SETTINGS)
            .or(package)
            .unwrap_or_default();
        let program = match files.manifest(&home, "composer.json") {
            Some(text) if text.contains("\"pestphp/pest\"") => "vendor/bin/pest",
            Some(_) => "vendor/bin/phpunit",
            None => "phpunit",
        };
        let filter =
            functions(&tests).map(|it| ["--filter".into(), format!(r"/::({})\b/", any_of(it))]);
        let command = TestCommand::new(&home, [program]).with(filter.into_iter().flatten());
        command.with([tests[0].path_from(&home)])
    };
    by_file(tests).map(command).collect()
}
