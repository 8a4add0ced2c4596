//! After any sequence of destructive commands, undoing them in reverse gives back every state.

use mcp_cli_checkpoint::{Error, Limits, Scope, Source};
use vfs::watch::Backend;

use crate::{Fixture, WORK, assert_same};

const PATHS: [&str; 12] = [
    "a",
    "b",
    "c",
    "src",
    "src/d",
    "src/deep",
    "new.txt",
    ".env",
    "link",
    "tool",
    "empty",
    "'odd name'",
];

/// `P` and `Q` stand for paths, and `N` for a number.
const COMMANDS: [&str; 36] = [
    "git checkout other -- .",
    "git restore .",
    "git restore --staged --worktree P",
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git reset",
    "git clean -fd",
    "git clean -fdx",
    "git stash; git stash drop",
    "git stash -u",
    "git stash pop",
    "git stash clear",
    "git add -A",
    "git add P",
    "git commit -qm N",
    "git commit -qa --amend -m N",
    "git checkout -f other",
    "git checkout -b topic/N",
    "git merge other",
    "git branch -D other",
    "git tag -d v1",
    "git pack-refs --all",
    "git rm -rf P",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    "rm -rf .git",
    "rm -rf .git; git init -q",
    "rm -rf *",
    "rm -rf P",
    "mv P Q",
    "echo N > P",
    "> P",
    "sed -i d P",
    "chmod 750 P",
    "rm -rf P; mkdir -p P/x; echo N > P/x/y",
    "rm -rf P; ln -s Q P",
    "rm .gitignore",
];

#[test]
fn undoing_in_reverse_gives_back_bytes_modes_index_and_refs() {
    let seeds = std::env::var("MCP_CLI_TEST_SEEDS").map_or(12, |it| it.parse().unwrap());
    (0..seeds).for_each(check);
}

fn check(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let backend = if seed % 4 == 3 {
        Backend::None
    } else {
        Backend::Native
    };
    let mut fixture = Fixture::with(WORK, Limits::default(), backend);
    let (mut steps, mut context) = (Vec::new(), format!("seed {seed}"));
    for _ in 0..10 {
        let mut path = || PATHS[rng.usize(..PATHS.len())];
        let (first, second) = (path(), path());
        let command = COMMANDS[rng.usize(..COMMANDS.len())]
            .replace('P', first)
            .replace('Q', second);
        let command = command.replace('N', &rng.u16(..).to_string());
        context += &format!("\n{command}");
        steps.push((fixture.state(), fixture.run(&command).0));
        if rng.u8(..8) == 0 {
            fixture.restart();
        }
    }
    for (before, job) in steps.into_iter().rev() {
        let (after, context) = (fixture.state(), format!("{context}\nundoing job {job}"));
        let transaction = match fixture.undo(job) {
            Err(Error::NoRecord) => None,
            other => other.expect(&context).transaction,
        };
        assert_same(&fixture.state(), &before, &context);
        if let Some(id) = transaction.filter(|_| rng.u8(..3) == 0) {
            let redone = fixture
                .restore(Source::Transaction(id), Scope::All)
                .expect(&context);
            assert_same(
                &fixture.state(),
                &after,
                &format!("{context}, and undoing that"),
            );
            fixture
                .restore(Source::Transaction(redone.transaction.unwrap()), Scope::All)
                .expect(&context);
            assert_same(&fixture.state(), &before, &format!("{context} again"));
        }
    }
}
