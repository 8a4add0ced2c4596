//! Tells Go's tests by their names, and runs them with `go test`.

use itertools::Itertools;
use vfs::RelPath;

use crate::resolve::Files;
use crate::symbol::Kind;
use crate::testing::{
    TestCommand, TestRole, TestRules, TestSite, any_of, grouped, nearest, relative,
};

/// With more tests than this, their packages are run whole.
const MAX_NAMES: usize = 12;
/// These words of a build constraint are set by the toolchain, not with `-tags`.
const OWN_TAGS: &str = "aix amd64 android arm arm64 cgo darwin dragonfly freebsd gc gccgo ignore \
    illumos ios js linux netbsd openbsd plan9 race solaris unix wasm windows";

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role,
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    path.as_bytes().ends_with(b"_test.go")
}

fn role(site: &TestSite) -> Option<TestRole> {
    let (name, kind) = (site.name(), site.symbol?.kind);
    let follows = |prefix| {
        (name.strip_prefix(prefix)).is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    match name {
        _ if !is_test_file(site.path) || !kind.is_callable() => None,
        "TestMain" | "init" | "SetupTest" | "SetupSuite" => Some(TestRole::Setup),
        _ => (["Test", "Fuzz", "Example"].into_iter().any(follows)).then_some(TestRole::Test),
    }
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let module = |it: &TestSite| nearest(files, it.path, &["go.mod"]);
    let command = |(folder, tests): (RelPath, Vec<TestSite>)| {
        let package = |it: &TestSite| match relative(&it.path.parent(), &folder).as_str() {
            "" => ".".to_owned(),
            path => format!("./{}", path.trim_start_matches("./")),
        };
        let mut command = TestCommand::new(&folder, ["go", "test"]);
        let tags = tests.iter().flat_map(|it| tags(it.text)).unique().join(",");
        if !tags.is_empty() {
            command = command.with(["-tags", &tags]);
        }
        command = command.with(tests.iter().map(package).unique());
        let names = tests.iter().map(functions).collect_vec();
        match names.concat() {
            all if all.len() > MAX_NAMES || names.iter().any(Vec::is_empty) => command,
            all => command.with(["-run", &format!("^({})$", any_of(all))]),
        }
    };
    grouped(tests, module).into_iter().map(command).collect()
}

/// Returns the test functions that run a site. A suite's method is run by one of its file's.
fn functions<'a>(site: &TestSite<'a>) -> Vec<&'a str> {
    if site.symbol.is_some_and(|it| it.kind == Kind::Function) {
        return vec![site.name()];
    }
    let functions = (site.outline.symbols().iter()).filter(|it| it.kind == Kind::Function);
    let tests = functions.filter(|it| role(&site.at(it)) == Some(TestRole::Test));
    tests.map(|it| it.name.as_str()).collect()
}

/// Yields the tags that a file's build constraint asks for.
fn tags(text: &str) -> impl Iterator<Item = &str> {
    let mut head = text.lines().take_while(|it| !it.starts_with("package "));
    let constraint = head.find_map(|it| it.strip_prefix("//go:build "));
    let words = constraint
        .unwrap_or_default()
        .split([' ', '(', ')', '&', '|']);
    words.filter(|it| {
        it.starts_with(char::is_alphabetic)
            && !it.starts_with("go1")
            && !OWN_TAGS.split(' ').contains(it)
    })
}
