//! Tells the tests of RSpec, Minitest and test-unit, and runs them under Bundler or Rails.

use itertools::Itertools;
use vfs::RelPath;

use crate::resolve::Files;
use crate::symbol::Kind;
use crate::testing::{
    TestCommand, TestRole, TestRules, TestSite, any_of, by_file, functions, grouped, nearest,
};

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role,
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    let name = path.file_name();
    let has_prefix = name.starts_with(b"test_") || name.starts_with(b"spec_");
    name.ends_with(b"_spec.rb")
        || name.ends_with(b"_test.rb")
        || has_prefix && name.ends_with(b".rb") && !name.ends_with(b"_helper.rb")
}

fn role(site: &TestSite) -> Option<TestRole> {
    match (site.symbol?.kind, site.name()) {
        _ if !is_test_file(site.path) => None,
        (Kind::Test, _) => Some(TestRole::Test),
        (Kind::Method, "setup" | "teardown") => Some(TestRole::Setup),
        (Kind::Method, name) => name.starts_with("test_").then_some(TestRole::Test),
        _ => None,
    }
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let key = |test: &TestSite| {
        let home =
            nearest(files, test.path, &["Gemfile", ".rspec", "Rakefile"]).unwrap_or_default();
        let helper = files
            .manifest(&home, "spec/spec_helper.rb")
            .unwrap_or_default();
        let is_minitest = test.text.contains("minitest") || helper.contains("minitest/");
        Some((
            home,
            test.path.as_bytes().ends_with(b"_spec.rb") && !is_minitest,
        ))
    };
    let mut commands = Vec::new();
    for ((home, is_rspec), tests) in grouped(tests, key) {
        let bundler = files.find(&home, "Gemfile").map(|_| ["bundle", "exec"]);
        let start = || TestCommand::new(&home, bundler.into_iter().flatten());
        let places = tests.iter().map(|it| it.place_from(&home)).unique();
        if is_rspec {
            commands.push(start().with(["rspec"]).with(places));
        } else if files.find(&home, "bin/rails").is_some() {
            commands.push(TestCommand::new(&home, ["bin/rails", "test"]).with(places));
        } else {
            commands.extend(by_file(&tests).map(|tests| {
                let filter =
                    functions(&tests).map(|it| ["-n".into(), format!("/^({})$/", any_of(it))]);
                let command = start().with(["ruby", "-Ilib:test:spec", &tests[0].path_from(&home)]);
                command.with(filter.into_iter().flatten())
            }));
        }
    }
    commands
}
