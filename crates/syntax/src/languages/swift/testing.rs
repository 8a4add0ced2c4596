//! Tells the tests of XCTest and Swift Testing, and runs those of a package with `swift test`.

use itertools::Itertools;
use vfs::RelPath;

use crate::prefilter::identifiers;
use crate::resolve::Files;
use crate::symbol::Kind;
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, any_of, grouped, nearest};

pub const TESTS: TestRules = TestRules {
    is_test_file: |path| path.as_bytes().ends_with(b"Tests.swift"),
    role,
    commands,
};

fn role(site: &TestSite) -> Option<TestRole> {
    let symbol = site.symbol.filter(|it| it.kind.is_callable())?;
    let mut attributes = site.header().split('@').skip(1);
    let parameters = site.text.get(symbol.name_offset + symbol.name.len()..)?;
    match site.name() {
        _ if attributes.any(|it| identifiers(it).next() == Some("Test")) => Some(TestRole::Test),
        _ if symbol.kind != Kind::Method || !site.text.contains("import XCTest") => None,
        "setUp" | "setUpWithError" | "tearDown" | "tearDownWithError" => Some(TestRole::Setup),
        name => {
            (name.starts_with("test") && parameters.starts_with("()")).then_some(TestRole::Test)
        }
    }
}

/// An Xcode project gets no command, since that needs a scheme and a device.
fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let selectors = |test: &TestSite| match (test.symbol, test.classes("/")) {
        (Some(it), classes) if it.kind.is_callable() => {
            vec![classes.iter().chain([&it.name]).join("/")]
        }
        (_, classes) => classes,
    };
    let command = |(package, tests): (RelPath, Vec<TestSite>)| {
        let (command, each) = (
            TestCommand::new(&package, ["swift", "test"]),
            tests.iter().map(selectors).collect_vec(),
        );
        let filter = any_of(each.iter().flatten().map(String::as_str)).replace(r"\/", "/");
        command.with(
            ["--filter", &filter]
                .into_iter()
                .filter(|_| !each.iter().any(Vec::is_empty)),
        )
    };
    let package = |it: &TestSite| nearest(files, it.path, &["Package.swift"]);
    grouped(tests, package).into_iter().map(command).collect()
}
