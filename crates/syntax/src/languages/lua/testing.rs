//! Tells Busted's tests by their blocks, and runs them with `busted`.

use itertools::Itertools;
use vfs::RelPath;

use crate::resolve::Files;
use crate::testing::{TestCommand, TestRules, TestSite, grouped, nearest, role_of_block, titles};

pub const TESTS: TestRules = TestRules {
    is_test_file: |path| path.as_bytes().ends_with(b"_spec.lua"),
    role: role_of_block,
    commands,
};

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let command = |(home, tests): (RelPath, Vec<TestSite>)| {
        // The tests of a Neovim plugin need the editor, which its Makefile starts.
        let makefile = files.manifest(&home, "Makefile").unwrap_or_default();
        if makefile.contains("nvim") && makefile.lines().any(|it| it.starts_with("test:")) {
            return TestCommand::new(&home, ["make", "test"]);
        }
        let filters = titles(&tests).into_iter().flatten().unique();
        let paths = tests.iter().map(|it| it.path_from(&home)).unique();
        let filters = filters.map(|it| format!("--filter={}", pattern(it)));
        TestCommand::new(&home, ["busted"])
            .with(filters)
            .with(paths)
    };
    let home = |it: &TestSite| Some(nearest(files, it.path, &[".busted"]).unwrap_or_default());
    grouped(tests, home).into_iter().map(command).collect()
}

/// Returns a pattern of Lua that matches `title`. Busted would split it at a comma.
fn pattern(title: &str) -> String {
    title.replace(|c: char| c.is_ascii_punctuation() && c != '_', ".")
}
