//! Tells Dart's tests by their blocks, and runs them with `dart test` or `flutter test`.

use itertools::Itertools;
use vfs::RelPath;

use crate::resolve::Files;
use crate::testing::{
    TestCommand, TestRole, TestRules, TestSite, any_of, grouped, nearest, role_of_block, titles,
};

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role: |site| {
        let declares_tests = site.name() == "main" && is_test_file(site.path);
        role_of_block(site).or(declares_tests.then_some(TestRole::Setup))
    },
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    path.as_bytes().ends_with(b"_test.dart")
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let command = |(package, tests): (RelPath, Vec<TestSite>)| {
        let manifest = files.manifest(&package, "pubspec.yaml").unwrap_or_default();
        let program = if manifest.contains("sdk: flutter") {
            "flutter"
        } else {
            "dart"
        };
        let filter = titles(&tests).map(|it| format!("--name={}", any_of(it)));
        let paths = tests.iter().map(|it| it.path_from(&package)).unique();
        TestCommand::new(&package, [program, "test"])
            .with(paths)
            .with(filter)
    };
    let package = |it: &TestSite| nearest(files, it.path, &["pubspec.yaml"]);
    grouped(tests, package).into_iter().map(command).collect()
}
