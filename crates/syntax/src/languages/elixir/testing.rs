//! Tells ExUnit's tests by their blocks, and runs them with `mix test`.

use itertools::Itertools;
use vfs::RelPath;

use crate::resolve::Files;
use crate::testing::{TestCommand, TestRules, TestSite, grouped, nearest, role_of_block};

pub const TESTS: TestRules = TestRules {
    is_test_file: |path| path.as_bytes().ends_with(b"_test.exs"),
    role: role_of_block,
    commands,
};

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let command = |(project, tests): (RelPath, Vec<TestSite>)| {
        let paths = tests
            .iter()
            .map(|it| it.path_from(&project))
            .unique()
            .collect_vec();
        let lines = tests
            .iter()
            .map(|it| Some(format!(":{}", it.symbol?.name_line)));
        let command = TestCommand::new(&project, ["mix", "test"]);
        // Before Elixir 1.16, only a single file can have lines.
        match (&paths[..], lines.collect::<Option<String>>()) {
            ([path], Some(lines)) => command.with([format!("{path}{lines}")]),
            _ => command.with(paths),
        }
    };
    let project = |it: &TestSite| nearest(files, it.path, &["mix.exs"]);
    grouped(tests, project).into_iter().map(command).collect()
}
