//! Writes the shell command that runs some tests.

use std::collections::HashSet;

use policy::shell_word;
use syntax::{Project, ReachingTest, TestCommand};
use vfs::Vfs;

/// How long a command may get.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// With more tests than this, the command names their files.
    pub tests: usize,
    pub files: usize,
}

pub struct TestRun {
    /// One line for a POSIX shell in the caller's folder.
    pub command: String,
    /// The command covers this many of the tests, from the nearest on.
    pub tests: usize,
    /// It also runs the other tests in their files.
    pub runs_whole_files: bool,
}

impl TestRun {
    /// Returns `None` if no runner is known for any of `tests`.
    pub(super) fn of(
        project: &Project,
        vfs: &Vfs,
        tests: &[ReachingTest],
        limits: Limits,
    ) -> Option<Self> {
        let mut files = HashSet::new();
        let fits = |test: &&ReachingTest| {
            files.insert(test.path.clone());
            files.len() <= limits.files
        };
        let tests = &tests[..tests.iter().take_while(fits).count()];
        let runs_whole_files = tests.len() > limits.tests;
        let commands = project.test_commands(tests, runs_whole_files);
        let by_folder = Vec::from_iter(commands.chunk_by(|a, b| a.folder == b.folder));
        let lines = by_folder.iter().map(|commands| {
            let line = Vec::from_iter(commands.iter().map(quoted)).join(" && ");
            let folder = vfs.show(&commands[0].folder);
            let folder = folder.as_path().to_string_lossy();
            let dash = if folder.starts_with('-') { "./" } else { "" };
            match &*folder {
                "" | "." => line,
                _ if by_folder.len() == 1 => format!("cd {dash}{} && {line}", shell_word(&folder)),
                _ => format!("(cd {dash}{} && {line})", shell_word(&folder)),
            }
        });
        let command = Vec::from_iter(lines).join(" && ");
        (!command.is_empty()).then_some(Self {
            command,
            tests: tests.len(),
            runs_whole_files,
        })
    }
}

fn quoted(command: &TestCommand) -> String {
    // After the first word, `=` means nothing to a shell.
    let word = |word: &String| match word.split_once('=') {
        Some((name, value)) if !name.is_empty() => {
            format!("{}={}", shell_word(name), shell_word(value))
        }
        _ => shell_word(word).into_owned(),
    };
    Vec::from_iter(command.words.iter().map(word)).join(" ")
}
