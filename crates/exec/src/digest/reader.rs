//! The interface of the parsers, each of which knows the output of one family of tools.

use super::findings::Findings;

pub(super) trait Reader {
    /// Records what the line means, or returns false if it is not this reader's kind of output.
    /// The reader that took the line before is asked first.
    fn read(&mut self, line: &str, found: &mut Findings) -> bool;

    fn finish(&mut self, _found: &mut Findings) {}
}

pub(super) fn starts_with_any(line: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| line.starts_with(prefix))
}
