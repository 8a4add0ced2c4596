//! Runs Zig's `test` blocks, with the build's `test` step or else with `zig test`.

use vfs::RelPath;

use crate::resolve::Files;
use crate::testing::{
    TestCommand, TestRules, TestSite, by_file, grouped, nearest, role_of_block, titles,
};

pub const TESTS: TestRules = TestRules {
    is_test_file: |_| false,
    role: role_of_block,
    commands,
};

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    // Only the build knows the modules that a file imports by name.
    let build = |test: &TestSite| {
        let has_step = |it: &RelPath| {
            files
                .manifest(it, "build.zig")
                .is_some_and(|it| it.contains("step(\"test\""))
        };
        Some(nearest(files, test.path, &["build.zig"]).filter(has_step))
    };
    let root = RelPath::default();
    let alone = |tests: Vec<TestSite>| {
        let filters = titles(&tests).into_iter().flatten();
        let command = TestCommand::new(&root, ["zig", "test", &tests[0].path_from(&root)]);
        command.with(filters.flat_map(|it| ["--test-filter", it]))
    };
    let commands = |(build, tests): (Option<RelPath>, Vec<TestSite>)| match build {
        Some(folder) => vec![TestCommand::new(&folder, ["zig", "build", "test"])],
        None => by_file(&tests).map(alone).collect(),
    };
    grouped(tests, build)
        .into_iter()
        .flat_map(commands)
        .collect()
}
