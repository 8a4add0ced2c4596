//! The `read` and `grep` tools, and the rules that all replies follow.

mod completeness;
mod encodings;
mod find;
mod following;
mod grep;
mod images;
mod next_question;
mod read;
mod rules;
mod symbols;

use testkit::Project;

const WALK: &str = "\
use crate::rules::is_ignored;

pub struct Walker;

impl Walker {
    /// Gives the next entry.
    pub fn next(&self) -> bool {
        let entry = self.read_the_next_entry();
        is_ignored(&entry)
    }

    pub fn skip(&self) {
        self.read_the_next_entry();
    }
}
";

fn project() -> Project {
    Project::with_files(&[
        ("src/walk.rs", WALK),
        (
            "src/z_rules.rs",
            "pub fn is_ignored(entry: &Entry) -> bool {\n    true\n}\n",
        ),
        (
            "a/tests/check.py",
            "def test_walk():\n    assert is_ignored(1)\n",
        ),
        (
            "a/vendor/old.go",
            "package old\nfunc next() {\n\tis_ignored()\n}\n",
        ),
        ("notes.pl", "is_ignored(\n"),
    ])
}

/// The word that follows `key` in a notice, such as the 20 of `skip=20`.
fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.rsplit_once(key)?.1.split([' ', ']', ',', '\n']).next()
}
