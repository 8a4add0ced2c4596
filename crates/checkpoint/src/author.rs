//! Recognises the output of builds and other programs. Only hashes of commands are stored.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use vfs::RelPath;
use xxhash_rust::xxh3::xxh3_64;

/// What these write comes from their arguments or from other files, and cannot be made again.
const UTILITIES: [&str; 19] = [
    "git", "echo", "printf", "cat", "tee", "cp", "mv", "rm", "ln", "sed", "awk", "perl", "find",
    "tar", "unzip", "patch", "rsync", "dd", "for",
];
/// For these, the next word names the program.
const LAUNCHERS: [&str; 9] = [
    "sh", "bash", "python", "python3", "node", "ruby", "npx", "env", "time",
];

const BUILD_PRODUCTS: [&str; 19] = [
    "o",
    "a",
    "so",
    "d",
    "lo",
    "la",
    "ko",
    "obj",
    "cmd",
    "dylib",
    "class",
    "pyc",
    "pyo",
    "gcda",
    "gcno",
    "profraw",
    "tsbuildinfo",
    "coverage",
    "eslintcache",
];

/// The command that last wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Author {
    command: u64,
    /// This is set only if the program created the file, and nothing else has written it since.
    program: Option<u64>,
}

impl Author {
    pub fn of(command: &str) -> Self {
        Self {
            command: xxh3_64(command.as_bytes()),
            program: program(command).map(|name| xxh3_64(name.as_bytes())),
        }
    }

    /// Returns this author for a file that holds more than its output.
    pub fn as_editor(self) -> Self {
        Self {
            program: None,
            ..self
        }
    }

    pub fn is_same_command(self, other: Self) -> bool {
        self.command == other.command
    }

    pub fn is_same_program(self, other: Self) -> bool {
        self.program.is_some() && self.program == other.program
    }

    pub fn is_program(self) -> bool {
        self.program.is_some()
    }
}

pub(crate) fn extension(path: &RelPath) -> &[u8] {
    path.file_name()
        .rsplit_once_str(".")
        .map_or(&[], |(_, end)| end)
}

pub(crate) fn is_build_product(path: &RelPath) -> bool {
    BUILD_PRODUCTS
        .iter()
        .any(|it| it.as_bytes() == extension(path))
}

fn program(command: &str) -> Option<&str> {
    let mut steps = command.split(['&', ';', '\n']).map(str::trim);
    let step = steps.find(|step| !step.is_empty() && !step.starts_with("cd "))?;
    let mut words = step.split_whitespace();
    let name =
        words.find(|word| !LAUNCHERS.contains(word) && !word.contains('=') && *word != "-m")?;
    let is_plain = name.starts_with(|first: char| first.is_alphanumeric() || "./".contains(first));
    (is_plain && !UTILITIES.contains(&name)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::program;

    #[test]
    fn the_program_is_found_behind_what_launches_it() {
        assert_eq!(
            program("cd app && CI=1 python -m pytest -x > out"),
            Some("pytest")
        );
        for command in ["cat > a.py <<EOF", "python -c 'x'", "git stash pop", "> a"] {
            assert_eq!(program(command), None);
        }
    }
}
