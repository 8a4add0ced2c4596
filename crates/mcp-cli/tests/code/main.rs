//! Symbols, folding and imports, through a real daemon.

mod completeness;
mod languages;
mod methods;
mod parse_ahead;
mod symbols;
mod test_commands;
mod tool;

use testkit::Project;

const PARSER: &str = "\
use crate::text::trim;

/// Reads tokens.
pub struct Parser;

impl Parser {
    /// The next token.
    #[inline]
    pub fn next(&self) -> u8 {
        let trimmed = trim(\"next\");
        trimmed.len() as u8
    }
}
";

fn project() -> Project {
    Project::with_files(&[
        ("Cargo.toml", "[package]\nname = \"app\"\n"),
        (
            "src/lib.rs",
            "mod parser;\nmod text;\nmod gone;\nuse std::fmt;\n",
        ),
        ("src/parser.rs", PARSER),
        (
            "src/text.rs",
            "use crate::parser::Parser;\n\npub fn trim(text: &str) -> &str {\n    // trim\n    text\n}\n",
        ),
        ("tests/walk.py", "def next():\n    return 1\n"),
        ("script.pl", "def next\n  trim\nend\n"),
    ])
}
