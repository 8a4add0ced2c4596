//! Tells the tests of xUnit, NUnit and MSTest by their attributes, and runs them with `dotnet test`.

use itertools::Itertools;
use vfs::RelPath;

use super::resolve::project_of;
use crate::prefilter::identifiers;
use crate::resolve::Files;
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, grouped, relative};

/// Projects derive attributes of their own, such as `SkippableFact`.
const TEST_ENDINGS: [&str; 6] = [
    "Fact",
    "Theory",
    "Test",
    "TestCase",
    "TestCaseSource",
    "TestMethod",
];
const SETUP_ENDINGS: [&str; 4] = ["SetUp", "TearDown", "Initialize", "Cleanup"];

pub const TESTS: TestRules = TestRules {
    is_test_file: |path| {
        [&b"Tests.cs"[..], b"Test.cs"]
            .iter()
            .any(|it| path.as_bytes().ends_with(it))
    },
    role,
    commands,
};

fn role(site: &TestSite) -> Option<TestRole> {
    let symbol = site.symbol.filter(|it| it.kind.is_callable())?;
    let attributes = site.header().split(['[', ',']).skip(1).filter_map(|it| {
        let name = it.split(['(', ']']).next()?;
        Some(identifiers(name).last()?.trim_end_matches("Attribute"))
    });
    let attributes = attributes
        .filter(|_| site.header().starts_with('['))
        .collect_vec();
    let has = |endings: &[&str]| {
        attributes
            .iter()
            .any(|it| endings.iter().any(|end| it.ends_with(end)))
    };
    // xUnit makes an instance of the class for each test.
    let is_constructor = site.outline.owner(symbol) == Some(&symbol.name);
    let has_facts = || site.text.contains("[Fact") || site.text.contains("[Theory");
    match has(&TEST_ENDINGS) {
        true => Some(TestRole::Test),
        false => (has(&SETUP_ENDINGS) || is_constructor && has_facts()).then_some(TestRole::Setup),
    }
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let project = |it: &TestSite| {
        files
            .inside(&project_of(files, it.path)?, ".csproj")
            .into_iter()
            .next()
    };
    let conditions = |test: &TestSite| {
        let method = test
            .symbol
            .filter(|it| it.kind.is_callable())
            .map_or("", |it| &it.name);
        let classes = test.classes("+").into_iter();
        classes
            .map(|class| format!("FullyQualifiedName~{class}.{method}"))
            .collect_vec()
    };
    let root = RelPath::default();
    let command = |(project, tests): (RelPath, Vec<TestSite>)| {
        let filter = tests.iter().flat_map(conditions).unique().join("|");
        let command = TestCommand::new(&root, ["dotnet", "test", &relative(&project, &root)]);
        command.with(
            ["--filter", &filter]
                .into_iter()
                .filter(|_| !filter.is_empty()),
        )
    };
    grouped(tests, project).into_iter().map(command).collect()
}
