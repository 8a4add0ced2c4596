//! Tells the tests of C and C++ by their macros and names, and runs them with CTest, Meson or Make.

use itertools::Itertools;
use vfs::RelPath;

use crate::origin::Origin;
use crate::prefilter::identifiers;
use crate::resolve::{Files, folders_above};
use crate::symbol::Kind;
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, any_of, grouped};

/// These CMake functions register each test with CTest under its own name.
const DISCOVERERS: [&str; 2] = ["_discover_tests", "gtest_add_tests"];

pub const TESTS: TestRules = TestRules {
    is_test_file: |_| false,
    role,
    commands,
};

fn is_made_by_macro(site: &TestSite) -> bool {
    let first = identifiers(site.header()).find(|it| *it != "static");
    site.header().contains('(') && first.is_some_and(|it| it.contains("TEST") || it == "Test")
}

fn role(site: &TestSite) -> Option<TestRole> {
    let (symbol, name) = (site.symbol?, site.name());
    let parameters = site.text.get(symbol.name_offset + name.len()..)?;
    let is_named = name.starts_with("test") || name.ends_with("_test") || name == "main";
    let is_in_tests = || Origin::of(site.path.as_path()) == Origin::Test;
    let is_test = match symbol.kind {
        Kind::Test => true,
        kind if !kind.is_callable() => false,
        _ if name == "SetUp" && is_in_tests() => return Some(TestRole::Setup),
        _ => {
            is_made_by_macro(site)
                || parameters.starts_with("(struct kunit *test)")
                || is_named && is_in_tests() && !site.path.as_bytes().starts_with(b"examples/")
        }
    };
    is_test.then_some(TestRole::Test)
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let outermost = |test: &TestSite, name| {
        let folders = folders_above(test.path).filter(|it| files.find(it, name).is_some());
        Some((folders.last()?, name))
    };
    let build = |test: &TestSite| {
        let mut names = ["CMakeLists.txt", "meson.build", "Makefile"].into_iter();
        names.find_map(|name| outermost(test, name))
    };
    let mut commands = Vec::new();
    for ((top, name), tests) in grouped(tests, build) {
        match name {
            "CMakeLists.txt" => commands.extend(cmake(files, &top, &tests)),
            "meson.build" => {
                commands.push(TestCommand::new(&top, ["meson", "test", "-C", "build"]))
            }
            _ => {
                let text = files.manifest(&top, name).unwrap_or_default();
                let has_rule =
                    |it: &&str| text.lines().any(|line| line.split(':').next() == Some(it));
                let rule = ["test", "check"].into_iter().find(has_rule);
                commands.extend(rule.map(|it| TestCommand::new(&top, ["make", it])));
            }
        }
    }
    commands
}

/// CTest builds nothing, so the build comes first.
fn cmake(files: &Files, top: &RelPath, tests: &[TestSite]) -> Vec<TestCommand> {
    let is_configured = files.manifest(top, "build/CMakeCache.txt").is_some();
    let configure = (!is_configured).then(|| TestCommand::new(top, ["cmake", "-B", "build"]));
    let build = TestCommand::new(top, ["cmake", "--build", "build"]);
    let mut run = TestCommand::new(top, ["ctest", "--test-dir", "build", "--output-on-failure"]);
    let registered_name = |test: &TestSite| {
        let mut lists =
            folders_above(test.path).filter_map(|it| files.manifest(&it, "CMakeLists.txt"));
        let is_discovered = lists.any(|text| DISCOVERERS.iter().any(|it| text.contains(it)));
        let symbol = test
            .symbol
            .filter(|_| is_discovered && is_made_by_macro(test))?;
        Some(symbol.scope.iter().chain([&symbol.name]).join("."))
    };
    if let Some(names) = tests
        .iter()
        .map(registered_name)
        .collect::<Option<Vec<_>>>()
    {
        run = run.with(["-R", &any_of(names.iter().map(String::as_str))]);
    }
    configure.into_iter().chain([build, run]).collect()
}
